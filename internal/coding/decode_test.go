package coding

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"
)

// encode applies codings in order. "raw" is deflate with no zlib wrapper.
func encode(data []byte, codings ...string) []byte {
	for _, name := range codings {
		var out bytes.Buffer
		var w io.WriteCloser
		switch name {
		case "gzip":
			w = gzip.NewWriter(&out)
		case "deflate":
			w = zlib.NewWriter(&out)
		case "raw":
			w, _ = flate.NewWriter(&out, flate.BestSpeed)
		case "br":
			w = brotli.NewWriterLevel(&out, 1)
		case "zstd":
			w, _ = zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
		}
		_, _ = w.Write(data)
		_ = w.Close()
		data = out.Bytes()
	}
	return data
}

func encodedAs(values ...string) http.Header { return http.Header{"Content-Encoding": values} }

var offered = strings.Split(AcceptEncoding, ", ")

func TestStackedCodingsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.Byte()).Draw(t, "body")
		codings := rapid.SliceOfN(rapid.SampledFrom(offered), 0, maxLayers).Draw(t, "codings")
		header := encodedAs(codings...)
		if rapid.Bool().Draw(t, "on one line") {
			header = encodedAs(strings.ToUpper(strings.Join(codings, " , ")))
		}
		if got, err := Bytes(header, encode(want, codings...), 1<<20); !bytes.Equal(got, want) || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestWhatServersSend(t *testing.T) {
	page := []byte("page")
	for _, c := range []struct {
		name, coding string
		body         []byte
		want         string
		err          error
	}{
		{"bare deflate", "deflate", encode(page, "raw"), "page", nil},
		{"old name", "x-gzip", encode(page, "gzip"), "page", nil},
		{"none", "none, identity", page, "page", nil},
		{"a charset", "UTF-8", page, "page", nil},
		{"plain, labelled gzip", "gzip", page, "page", nil},
		{"two members", "gzip", append(encode(page, "gzip"), encode(page, "gzip")...), "pagepage", nil},
		{"text after the stream", "gzip", append(encode(page, "gzip"), "<!-- cached -->"...), "page", nil},
		{"empty", "br, deflate", nil, "", nil},
		{"not offered", "compress", page, "", ErrUnsupported},
		{"too many layers", "gzip,gzip,gzip,gzip", page, "", ErrUnsupported},
	} {
		if got, err := Bytes(encodedAs(c.coding), c.body, 100); string(got) != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", c.name, got, err, c.want, c.err)
		}
	}
}

func TestCutStreamFails(t *testing.T) {
	for _, name := range offered {
		whole := encode([]byte("a page that is long enough to cut in many places"), name)
		for n := 2; n < len(whole); n++ {
			if got, err := Bytes(encodedAs(name), whole[:n], 100); err == nil {
				t.Errorf("%s cut at %d of %d gave %q", name, n, len(whole), got)
			}
		}
	}
}

func TestLimit(t *testing.T) {
	const limit = 100_000
	for _, codings := range [][]string{nil, {"gzip"}, {"deflate"}, {"br"}, {"zstd"}, {"gzip", "br"}} {
		for size, want := range map[int]error{limit: nil, limit + 1: ErrTooLarge, 20 * limit: ErrTooLarge} {
			if _, err := Bytes(encodedAs(codings...), encode(make([]byte, size), codings...), limit); !errors.Is(err, want) {
				t.Errorf("%d bytes in %v: %v, want %v", size, codings, err, want)
			}
		}
	}
	// The outer layer is the bomb, and the inner one gives nothing.
	bomb := encode(bytes.Repeat(encode(nil, "gzip"), limit), "gzip")
	if _, err := Bytes(encodedAs("gzip, gzip"), bomb, limit); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a bomb between layers: %v", err)
	}
}

func BenchmarkGzipPage(b *testing.B) {
	header, body := encodedAs("gzip"), encode(bytes.Repeat([]byte("<p>some text</p>"), 2000), "gzip")
	for b.Loop() {
		_, _ = Bytes(header, body, 1<<20)
	}
}
