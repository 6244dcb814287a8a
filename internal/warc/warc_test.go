package warc_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"trawl/internal/clustertest"
	"trawl/internal/embedded"
	"trawl/internal/store"
	"trawl/internal/warc"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type crawl struct {
	store.CrawlRef
	store store.Store
	pages *webtable.Table
}

func newCrawl(t testing.TB) crawl {
	s := must(embedded.Open(embedded.Config{Dir: "data", FS: vfs.NewMem()}))
	t.Cleanup(func() { s.Close() })
	return crawl{store.CrawlRef{ID: uuid.New(), Name: "test"}, s, webtable.New(s, webtable.Options{})}
}

func (c crawl) fetch(t *testing.T, iteration int, url string, r webtable.Response) {
	r.URL, r.Iteration, r.FetchedAt = weburl.Stored(url), iteration, epoch.Add(time.Duration(iteration)*time.Hour)
	times := must(c.pages.Save(t.Context(), c.CrawlRef, []webtable.Prepared{must(c.pages.Prepare(t.Context(), c.CrawlRef, r))}))
	run := store.Run{Crawl: c.ID, Iteration: iteration}
	must(c.store.Change(t.Context(), run, []store.ID{run.ID(url)}, func(_ int, r *store.Record) bool {
		r.URL, r.State, r.Fetched = url, store.Processed, times[0]
		return true
	}))
}

// load imports a file, and describes each page as "path status body" or "path: problem".
func (c crawl) load(t *testing.T, file []byte) (pages []string, err error) {
	for p, err := range warc.Import(t.Context(), bytes.NewReader(file), c.pages, c.CrawlRef, 1) {
		if err != nil {
			return pages, err
		}
		if p.Problem != "" {
			pages = append(pages, p.URL.Path()+": "+p.Problem)
			continue
		}
		v := must(c.pages.At(t.Context(), c.CrawlRef, p.URL, p.Fetched))
		pages = append(pages, fmt.Sprintf("%s %d %s", p.URL.Path(), v.Status, must(c.pages.Read(t.Context(), c.CrawlRef, v.Body, 1<<30))))
	}
	return pages, nil
}

func gzipped(s string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, s))
	w.Close()
	return b.Bytes()
}

var large = strings.Repeat("large", 500_000)

// twoIterations has an unchanged page, a changed one, a 304, a redirect, a large file and a rendered page.
func twoIterations(t *testing.T) crawl {
	c := newCrawl(t)
	coded := http.Header{"Content-Encoding": {"gzip"}, "Transfer-Encoding": {"chunked"}, "Content-Length": {"1"}, "X-Odd": {"a\r\nWARC/1.1"}}
	for i := 1; i <= 2; i++ {
		c.fetch(t, i, "https://a.example/same", webtable.Response{Status: 200, Header: coded, Body: gzipped("same")})
		c.fetch(t, i, "https://a.example/changed", webtable.Response{Status: 200, Body: fmt.Append(nil, i), Rendered: []byte("<html>")})
	}
	c.fetch(t, 1, "https://a.example/large", webtable.Response{Status: 200, Body: []byte(large)})
	c.fetch(t, 2, "https://a.example/large", webtable.Response{Status: 304})
	c.fetch(t, 1, "https://a.example/moved", webtable.Response{Status: 301, Header: http.Header{"Location": {"/same"}}})
	return c
}

func (c crawl) export(t *testing.T, o warc.Options) ([]byte, warc.Totals) {
	var b bytes.Buffer
	totals := must(warc.Export(t.Context(), &b, c.store, c.pages, c.CrawlRef, o))
	return b.Bytes(), totals
}

func TestEveryExportStandsAlone(t *testing.T) {
	c := twoIterations(t)
	same, big := "/same 200 "+string(gzipped("same")), "/large 200 "+large
	for _, test := range []struct {
		options warc.Options
		totals  warc.Totals
		pages   []string
	}{
		{warc.Options{Iterations: []int{2, 1}, Gzip: true}, warc.Totals{Responses: 5, Revisits: 2}, []string{"/changed 200 1", "/changed 200 2", big, big, "/moved 301 ", same, same}},
		{warc.Options{Iterations: []int{2}}, warc.Totals{Responses: 3}, []string{"/changed 200 2", big, same}},
		{warc.Options{Iterations: []int{1, 2}, Since: epoch.Add(90 * time.Minute)}, warc.Totals{Responses: 3}, []string{"/changed 200 2", big, same}},
	} {
		file, totals := c.export(t, test.options)
		if totals != test.totals {
			t.Errorf("%+v: totals are %+v, want %+v", test.options, totals, test.totals)
		}
		into := newCrawl(t)
		for range 2 {
			pages := must(into.load(t, file))
			if slices.Sort(pages); !slices.Equal(pages, test.pages) {
				t.Errorf("%+v: imported %.30q", test.options, pages)
			}
			if stats := must(into.pages.Stats(t.Context(), store.Crawl{CrawlRef: into.CrawlRef})); stats[0].Cells != int64(len(pages)) {
				t.Errorf("%+v: %d versions of %d pages", test.options, stats[0].Cells, len(pages))
			}
		}
	}
}

func TestHeadersAgreeWithTheBody(t *testing.T) {
	file, _ := twoIterations(t).export(t, warc.Options{Iterations: []int{1}})
	want := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nX-Odd: a  WARC/1.1\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n", len(gzipped("same")), gzipped("same"))
	for _, want := range []string{want, "\r\nWARC-Target-URI: https://a.example/same\r\n"} {
		if !bytes.Contains(file, []byte(want)) {
			t.Errorf("the file lacks %q", want)
		}
	}
}

func TestWarcioAcceptsAnExport(t *testing.T) {
	warcio, c := clustertest.Program(t, "warcio"), twoIterations(t)
	for name, compressed := range map[string]bool{"a.warc": false, "a.warc.gz": true} {
		file, _ := c.export(t, warc.Options{Iterations: []int{1, 2}, Gzip: compressed})
		path := filepath.Join(t.TempDir(), name)
		must(0, os.WriteFile(path, file, 0o600))
		out, err := exec.CommandContext(t.Context(), warcio, "check", "-v", path).CombinedOutput()
		if err != nil || bytes.Count(out, []byte("digest pass")) != 7 {
			t.Errorf("warcio check %s: %v\n%s", name, err, out)
		}
	}
}

func TestImportFromWget(t *testing.T) {
	wget := clustertest.Program(t, "wget")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		must(io.WriteString(w, "in "))
		if r.URL.Path == "/chunked" {
			w.(http.Flusher).Flush()
		}
		must(io.WriteString(w, "full"))
	}))
	defer site.Close()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), wget, "--no-config", "--no-proxy", "--no-hsts", "--warc-file=site", site.URL+"/plain", site.URL+"/chunked")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("wget: %v\n%s", err, out)
	}
	pages := must(newCrawl(t).load(t, must(os.ReadFile(filepath.Join(dir, "site.warc.gz")))))
	if want := []string{"/plain 200 in full", "/chunked 200 in full"}; !slices.Equal(pages, want) {
		t.Errorf("imported %q, want %q", pages, want)
	}
}

func record(kind, path, fields, block string) string {
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: <http://a.example%s>\r\nWARC-Date: 2020-01-01T00:00:00Z\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, path, fields, len(block), block)
}

var oddities = record("request", "/a", "", "GET /a HTTP/1.1\r\n\r\n") +
	record("response", "/a", "", "HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\ncontent-length: 99\n\none") +
	record("response", "/a", "", "HTTP/1.0 200 OK\r\n\r\ntwo") +
	record("revisit", "/b", "WARC-Refers-To-Target-URI: http://a.example/a\r\nWARC-Refers-To-Date: 2020-01-01T00:00:00Z\r\n", "") +
	record("revisit", "/c", "", "") +
	record("resource", "/d", "Content-Type: text/plain\r\n", "bare") +
	record("response", "/e", "WARC-Truncated: length\r\n", "HTTP/1.1 200 OK\r\n\r\npa") +
	record("response", "/f", "", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nab") +
	record("response", "/g", "", "<html>") +
	record("response", "/a", "", "HTTP/1.1 304 Not Modified\r\n\r\n")

func TestImportOddRecords(t *testing.T) {
	want := []string{
		"/a 200 one", "/a 200 two", "/b 200 two",
		"/c: it repeats a capture that is not stored: import the earlier archive first",
		"/d 200 bare",
		"/e: the record holds only a part of it",
		"/f: its body cannot be read: unexpected EOF",
		`/g: its HTTP response cannot be read: it starts with "<html", not "HTTP/"`,
		"/a 200 two",
	}
	if pages := must(newCrawl(t).load(t, []byte(oddities))); !slices.Equal(pages, want) {
		t.Errorf("imported\n%s", strings.Join(pages, "\n"))
	}
}

func TestImportDamagedFile(t *testing.T) {
	good := record("response", "/a", "", "HTTP/1.1 200 OK\r\n\r\nwhole")
	zipped := gzipped(good)
	for name, test := range map[string]struct {
		file  string
		pages int
	}{
		"empty":           {"", 0},
		"other format":    {"name,price\n", 0},
		"cut in a body":   {good + good[:len(good)-6], 1},
		"cut in a header": {good + good[:30], 1},
		"cut gzip":        {string(zipped) + string(zipped[:30]), 1},
		"no length":       {good + "WARC/1.1\r\nWARC-Type: response\r\n\r\n", 1},
		"endless header":  {"WARC/1.1\r\nA: " + large, 0},
	} {
		if pages, err := newCrawl(t).load(t, []byte(test.file)); !errors.Is(err, warc.ErrFormat) || len(pages) != test.pages {
			t.Errorf("%s: got %q and %v", name, pages, err)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add([]byte(oddities))
	f.Add(gzipped(oddities))
	c := newCrawl(f)
	f.Fuzz(func(t *testing.T, file []byte) {
		c.ID = uuid.New()
		if _, err := c.load(t, file); err != nil && !errors.Is(err, warc.ErrFormat) {
			t.Errorf("an error that does not blame the file: %v", err)
		}
	})
}
