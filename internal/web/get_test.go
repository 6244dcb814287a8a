package web

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/spec"
)

func TestURLIsSentAsWritten(t *testing.T) {
	s, n := serve(t, Settings{}, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, " ", r.RequestURI)
	})
	for _, uri := range []string{"/", "/a%2Fb/%7e|[c]?t=1&t=1&%zz", "/a?", "//a/b"} {
		if _, got := get(t, s, to("http://my_shop.test:81"+uri)); got != "my_shop.test:81 "+uri {
			t.Errorf("sent %q for %q", got, uri)
		}
	}
	if len(n.dialed) != 1 {
		t.Errorf("dialled %q, want one connection", n.dialed)
	}
}

func TestRedirectAndCodingAreLeftAlone(t *testing.T) {
	s, _ := serve(t, Settings{Contact: "ops@example.test"}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusFound)
		fmt.Fprint(w, gzipped(r.UserAgent()))
	})
	resp, body := get(t, s, to("http://a.test/"))
	if resp.Status != http.StatusFound || resp.Header.Get("Location") != "/elsewhere" || body != gzipped("trawl/1.2 (web crawler; +ops@example.test)") {
		t.Errorf("got %+v", resp)
	}
}

func TestConditional(t *testing.T) {
	modified := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	s, _ := serve(t, Settings{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		http.ServeContent(w, r, "", modified, strings.NewReader("page"))
	})
	for validators, want := range map[[2]string]int{{`"v1"`}: 304, {`"v0"`}: 200, {1: modified.Format(http.TimeFormat)}: 304} {
		r := to("http://a.test/")
		r.ETag, r.LastModified = validators[0], validators[1]
		if resp, _ := get(t, s, r); resp.Status != want {
			t.Errorf("%q: status %d, want %d", validators, resp.Status, want)
		}
	}
}

func TestFraming(t *testing.T) {
	const ok, zipped = "HTTP/1.1 200 OK\r\n", "Content-Encoding: gzip\r\n"
	whole := gzipped("page")
	for _, c := range []struct{ name, response, body, failure string }{
		{"ends with the connection", ok + "\r\npage", "page", ""},
		{"whole gzip, overstated length", ok + zipped + "Content-Length: 900\r\n\r\n" + whole, whole, ""},
		{"whole gzip, no length", ok + zipped + "\r\n" + whole, whole, ""},
		{"cut error page", "HTTP/1.1 429 Slow\r\nContent-Length: 900\r\n\r\nwait", "", ""},
		{"cut", ok + "Content-Length: 900\r\n\r\npage", "", "cut short after 4 bytes"},
		{"cut, falsely labelled", ok + zipped + "Content-Length: 900\r\n\r\npage", "", "cut short"},
		{"cut chunks", ok + "Transfer-Encoding: chunked\r\n\r\n4\r\npage\r\n", "", "cut short"},
		{"cut gzip", ok + zipped + "Content-Length: 900\r\n\r\n" + whole[:20], "", "cut short"},
		{"cut gzip, no length", ok + zipped + "\r\n" + whole[:20], "", "cut short"},
		{"nothing", "", "", "closed the connection"},
		{"endless header", ok + "A: " + strings.Repeat("a", maxHeaderBytes), "", "headers exceeded"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, _ := serve(t, Settings{}, raw(c.response))
			if c.failure != "" {
				_ = wantFailure(t, s, to("http://a.test/"), Transient, c.failure)
				return
			}
			resp, body := get(t, s, to("http://a.test/"))
			if length := resp.Header.Get("Content-Length"); body != c.body || length != "" && length != strconv.Itoa(len(body)) {
				t.Errorf("got %q with length %q", body, length)
			}
		})
	}
}

// zeros serves as many bytes as the path says, announcing them if there is a query.
func zeros(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.URL.Path[1:])
	if r.URL.RawQuery != "" {
		w.Header().Set("Content-Length", r.URL.Path[1:])
	}
	_ = http.NewResponseController(w).Flush()
	for chunk := make([]byte, 32<<10); size > 0; size -= len(chunk) {
		if _, err := w.Write(chunk[:min(size, len(chunk))]); err != nil {
			return
		}
	}
}

func TestBodyLimit(t *testing.T) {
	for _, limit := range []int64{1000, maxInMemory, maxInMemory + 1000} {
		s, _ := serve(t, Settings{Request: spec.Request{MaxBody: limit}}, zeros)
		for _, query := range []string{"", "?announced"} {
			resp, _ := get(t, s, to(fmt.Sprint("http://a.test/", limit, query)))
			if _, inMemory := resp.Body.Bytes(); resp.Body.Len() != limit || inMemory != (limit <= maxInMemory) {
				t.Errorf("%d%s: %d bytes, in memory: %v", limit, query, resp.Body.Len(), inMemory)
			}
			if err := wantFailure(t, s, to(fmt.Sprint("http://a.test/", limit+1, query)), Permanent, "limit"); !errors.Is(err, ErrTooLarge) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestLargeBodyTakesLittleMemoryAndLeavesNoFile(t *testing.T) {
	const size = 64 << 20
	s, _ := serve(t, Settings{Request: spec.Request{MaxBody: size}}, zeros)
	s.client.config.TempDir = t.TempDir()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	resp, err := s.Get(t.Context(), to(fmt.Sprint("http://a.test/", size)))
	runtime.ReadMemStats(&after)
	if err != nil || resp.Body.Len() != size || after.TotalAlloc-before.TotalAlloc > size/3 {
		t.Fatalf("allocated %d bytes: %v", after.TotalAlloc-before.TotalAlloc, err)
	}
	err = resp.Body.Close()
	if left, _ := os.ReadDir(s.client.config.TempDir); err != nil || len(left) > 0 {
		t.Errorf("left %v: %v", left, err)
	}
}

// drip pauses before each of n bytes, the header going with the first.
func drip(pause time.Duration, n int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for range n {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(pause):
				fmt.Fprint(w, "x")
				_ = http.NewResponseController(w).Flush()
			}
		}
	}
}

func TestSlowServers(t *testing.T) {
	for _, c := range []struct {
		name                 string
		pause, timeout, ends time.Duration
		reason               string
	}{
		{"no header", time.Hour, time.Minute, time.Minute, "timed out after 1m0s"},
		{"a byte a second", time.Second, time.Minute, time.Minute, "timed out after 1m0s"},
		{"a byte a second, for long", time.Second, 5 * time.Minute, 5 * time.Minute, "timed out after 5m0s"},
		{"stalled download", 10 * time.Minute, time.Hour, 10*time.Minute + maxStall, "paused"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, _ := serve(t, Settings{Request: spec.Request{Timeout: c.timeout}}, drip(c.pause, 1e6))
				start := time.Now()
				_ = wantFailure(t, s, to("http://a.test/"), Timeout, c.reason)
				if took := time.Since(start); took != c.ends {
					t.Errorf("ended after %v, want %v", took, c.ends)
				}
			})
		})
	}
}

func TestLatencyAndCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := serve(t, Settings{}, drip(time.Second, 5))
		if resp, _ := get(t, s, to("http://a.test/")); resp.Latency != time.Second {
			t.Errorf("latency %v", resp.Latency)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(2*time.Second, cancel)
		if _, err := s.Get(ctx, to("http://a.test/")); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto, " ", r.RequestURI)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	for _, uri := range []string{"/a|b?c", "//a"} {
		r := to(server.URL + uri)
		r.AllowPrivate = true
		if _, got := get(t, newSession(t, Config{RootCAs: roots}, Settings{}), r); got != "HTTP/2.0 "+uri {
			t.Errorf("got %q", got)
		}
		_ = wantFailure(t, newSession(t, Config{RootCAs: x509.NewCertPool()}, Settings{}), r, Permanent, "bad TLS certificate")
	}

	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	r := to(strings.Replace(plain.URL, "http", "https", 1) + "/")
	r.AllowPrivate = true
	_ = wantFailure(t, newSession(t, Config{}, Settings{}), r, Permanent, "try http://")
}

func BenchmarkGet(b *testing.B) {
	page := make([]byte, 32<<10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		_, _ = w.Write(page)
	}))
	defer server.Close()
	b.Run("session", func(b *testing.B) {
		s, r := newSession(b, Config{}, Settings{}), own(server.URL+"/")
		r.AllowPrivate = true
		for b.Loop() {
			if _, err := s.Get(b.Context(), r); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("standard client", func(b *testing.B) {
		for b.Loop() {
			req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL, nil)
			resp, err := server.Client().Do(req)
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.ReadFull(resp.Body, make([]byte, resp.ContentLength))
			_ = resp.Body.Close()
		}
	})
}
