package fetcher

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/browser"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

type renderFunc func(browser.Page) []byte

func (f renderFunc) Render(_ context.Context, p browser.Page) ([]byte, error) { return f(p), nil }

func TestRenderedDOMIsKeptBesideThePage(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, ".txt") {
				_, _ = io.WriteString(rw, "<html>shell")
			}
		})
		w.start(Config{Render: renderFunc(func(p browser.Page) []byte { return []byte(p.URL.Path()) })})
		c := w.crawl("c", fast+"render: {match: /app}")
		c.queue("http://a.test/app", "http://a.test/app.txt", "http://a.test/plain")
		wait(0)
		for path, size := range map[string]int64{"/app": 4, "/app.txt": 0, "/plain": 0} {
			v, err := w.pages.At(t.Context(), c.Crawl.CrawlRef, weburl.Stored("http://a.test"+path), time.Time{})
			if err != nil || v.Rendered.Size != size {
				t.Errorf("%s has a DOM of %d bytes, want %d (%v)", path, v.Rendered.Size, size, err)
			}
		}
	})
}

var plainGet = web.Call{Method: http.MethodGet}

func serveShells(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, "<html>shell") }

func TestPagesAndTheirRequestsShareOnePace(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(serveShells)
		w.start(Config{Slots: 1, Render: renderFunc(func(p browser.Page) []byte {
			for _, u := range []string{"http://a.test/data", "http://cdn.test/app.js"} {
				if _, err := p.Load(t.Context(), weburl.Stored(u), plainGet); err != nil {
					t.Error(err)
				}
			}
			return p.Body
		})})
		c := w.crawl("c", seeds+"politeness: {rate: 1/s}\nrender: {match: /}")
		c.queue(numbered("http://a.test/", 10)...)
		wait(time.Minute)
		times := w.asked("")
		if len(times) != 31 || c.counts().Crawled != 10 {
			t.Fatalf("%d requests gave %+v; want robots.txt, and 3 for each page", len(times), c.counts())
		}
		if took := times[30].Sub(times[1]); took < 28*time.Second {
			t.Errorf("30 requests took %v, at 1 a second", took)
		}
	})
}

func TestFetchingWaitsForTheBrowser(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(serveShells)
		free := make(chan struct{})
		w.start(Config{Render: renderFunc(func(p browser.Page) []byte { <-free; return p.Body })})
		c := w.crawl("c", seeds+"politeness: {rate: 5/s}\nrender: {match: /}")
		c.queue(numbered("http://a.test/page", 50)...)
		wait(time.Minute)
		if n := len(w.asked("http://a.test/page")); n > rendersPerLane+1 {
			t.Errorf("%d pages were fetched for a browser that took none", n)
		}
		close(free)
		if wait(time.Minute); c.counts().Crawled != 50 {
			t.Errorf("counts: %+v", c.counts())
		}
	})
}

func TestAPageGetsNoMoreThanItsOwnRequestHad(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(rw, "<html>"+r.Header.Get("X-Key"))
		})
		seen := make(chan string, 4)
		w.start(Config{Render: renderFunc(func(p browser.Page) []byte {
			for _, host := range []string{"a.test", "private.test"} {
				r, err := p.Load(t.Context(), weburl.Stored("http://"+host+"/data"), plainGet)
				if err != nil {
					r = &browser.Resource{Body: []byte("refused")}
				}
				seen <- fmt.Sprintf("%s; ", r.Body)
			}
			return p.Body
		})})
		c := w.crawl("c", "seeds: [http://a.test/, http://private.test/]\nrequest: {headers: {X-Key: k}}\nrender: {match: /}")
		for page, want := range map[string]string{"http://a.test/": "<html>k; <html>k; ", "http://stranger.test/": "<html>; refused; "} {
			c.queue(page)
			if got := <-seen + <-seen; got != want {
				t.Errorf("%s loaded %q, want %q", page, got, want)
			}
		}
	})
}
