package fetcher

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

const (
	seeds = "seeds: [http://a.test/]\n"
	fast  = seeds + "politeness: {rate: unlimited, connections: 8}\n"
)

// wantRecord checks a record's state, status and part of its reason.
func wantRecord(t *testing.T, r store.Record, state store.State, status int, reason string) {
	t.Helper()
	if r.State != state || r.Status != status || !strings.Contains(r.Reason, reason) {
		t.Errorf("%s is %v, status %d, %q; want %v, status %d, %q", r.URL, r.State, r.Status, r.Reason, state, status, reason)
	}
}

// wantLetters checks that there are n dead letters, all alike.
func wantLetters(t *testing.T, w *world, n int, permanent bool, reason string) {
	t.Helper()
	letters := w.deadLetters()
	if len(letters) != n {
		t.Fatalf("got %d dead letters, want %d: %+v", len(letters), n, letters[:min(3, len(letters))])
	}
	for _, l := range letters {
		if l.Permanent != permanent || l.State != store.Queued || !strings.Contains(l.Reason, reason) {
			t.Fatalf("got letter %+v; want permanent=%v, %q", l, permanent, reason)
		}
	}
}

func TestEachStatusHasItsFate(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
				rw.Header().Set("Location", "/elsewhere")
				rw.WriteHeader(status)
			}
		})
		w.start(Config{})
		c := w.crawl("c", fast)
		fates := map[int]store.State{
			200: store.Crawled, 204: store.Crawled, 301: store.Crawled, 308: store.Crawled,
			400: store.Skipped, 401: store.Skipped, 403: store.Skipped, 404: store.Skipped, 410: store.Skipped,
		}
		for status := range fates {
			c.queue(fmt.Sprint("http://a.test/", status))
		}
		c.queue("http://a.test/304", "http://a.test/408", "http://a.test/500", "http://a.test/502")
		wait(time.Second)
		for status, state := range fates {
			wantRecord(t, c.record(fmt.Sprint("http://a.test/", status)), state, status, "")
		}
		wantLetters(t, w, 4, false, "HTTP ")
		if n := len(w.asked("http://a.test/elsewhere")); n > 0 {
			t.Errorf("followed a redirect %d times", n)
		}
		if lanes := w.lanes(); len(lanes) > 0 {
			t.Errorf("lanes are left: %+v", lanes)
		}
	})
}

func TestPagesAreStoredAndAnnounced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		bodies := map[string][]byte{"/small": []byte("<p>small"), "/large": bytes.Repeat([]byte("large "), 500_000)}
		w.serve(func(rw http.ResponseWriter, r *http.Request) { _, _ = rw.Write(bodies[r.URL.Path]) })
		w.collectRawPages()
		w.start(Config{})
		c := w.crawl("c", fast)
		c.queue("http://a.test/small", "http://a.test/large")
		wait(0) // a healthy host with no ceiling causes no wait at all

		if len(w.raw) != 2 {
			t.Fatalf("got %d raw pages, want 2", len(w.raw))
		}
		for _, m := range w.raw {
			path := weburl.Stored(m.URL).Path()
			versions, err := w.pages.Named(t.Context(), c.Crawl.CrawlRef, []store.Record{c.record(m.URL)})
			must(t, err)
			body, err := w.pages.Read(t.Context(), c.Crawl.CrawlRef, versions[0].Body, 1<<30)
			must(t, err)
			if (m.Inline != nil) != (path == "/small") || !bytes.Equal(body, bodies[path]) {
				t.Errorf("%s: stored %d bytes, inline %v", path, len(body), m.Inline != nil)
			}
			if m.Inline != nil {
				if body, _ := webtable.Decompress(m.Inline.Body, 100); !bytes.Equal(body, bodies[path]) {
					t.Errorf("inline body is %q", body)
				}
			}
		}
	})
}

func TestUnchangedPageNamesItsStoredBody(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			rw.Header().Set("Etag", `"v1"`)
			http.ServeContent(rw, r, "", time.Time{}, strings.NewReader("first"))
		})
		w.start(Config{})
		c := w.crawl("c", fast)
		c.queue("http://a.test/p")
		wait(time.Second)
		c.end(store.Finished)
		c = w.iterate("c")
		c.queue("http://a.test/p")
		wait(0)

		r := c.record("http://a.test/p")
		wantRecord(t, r, store.Crawled, http.StatusNotModified, "")
		versions, err := w.pages.Named(t.Context(), c.Crawl.CrawlRef, []store.Record{r})
		must(t, err)
		if body, err := w.pages.Read(t.Context(), c.Crawl.CrawlRef, versions[0].Body, 100); string(body) != "first" || !r.Fetched.Equal(store.Now()) {
			t.Errorf("got %q, %v, fetched at %v", body, err, r.Fetched)
		}
	})
}

func TestDuplicatesCauseNoSecondRequest(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			time.Sleep(300 * time.Millisecond)
			if strings.HasSuffix(r.URL.Path, "7") {
				rw.WriteHeader(http.StatusInternalServerError)
			}
		})
		w.start(Config{})
		c := w.crawl("c", fast)
		records := c.queue(numbered("http://a.test/p", 100)...)
		for range 5 { // while they are parked, in flight, buried and done
			c.issue(records)
			wait(100 * time.Millisecond)
		}
		wait(10 * time.Second)
		if n := len(w.asked("http://a.test/p")); n != 100 {
			t.Errorf("made %d requests for 100 URLs", n)
		}
		wantLetters(t, w, 10, false, "HTTP 500")

		c.issue(records) // as the sweeper does once it finds that dead letters were lost
		wait(10 * time.Second)
		if n := len(w.asked("http://a.test/p")); n != 110 {
			t.Errorf("made %d requests, want 10 more for those still queued", n)
		}
	})
}

func TestResponseRules(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		busy := 3
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			status := r.URL.Path[1:]
			if status == "busy" {
				if busy--; busy < 0 {
					status = "ok"
				}
			}
			rw.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(rw, `{"status": %q}`, status)
		})
		w.start(Config{})
		c := w.crawl("c", seeds+`responses:
  - {json: $.status, is: gone, then: skip}
  - {json: $.status, is: busy, then: throttle}
  - {json: $.status, not: ok, then: retry}`)
		c.queue("http://a.test/ok", "http://a.test/gone", "http://a.test/odd", "http://a.test/busy")
		wait(time.Minute)
		wantRecord(t, c.record("http://a.test/ok"), store.Crawled, 200, "")
		wantRecord(t, c.record("http://a.test/gone"), store.Skipped, 200, "gone")
		wantRecord(t, c.record("http://a.test/busy"), store.Crawled, 200, "")
		wantLetters(t, w, 1, false, "odd")
	})
}

func TestMethodAndBody(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		got := map[string]string{}
		w.serve(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got[r.URL.Path] = r.Method + " " + string(body)
		})
		w.start(Config{})
		c := w.crawl("c", "sequence: {url: 'http://a.test/{id}', from: 1}\nrequest: {method: POST, body: 'id={id}'}")
		id := map[string]string{spec.CarriedID: "42"}
		c.queueAs(store.Record{Kind: store.Sequence, Carried: id}, "http://a.test/42")
		c.queueAs(store.Record{Kind: store.Sitemap}, "http://a.test/map")
		for _, status := range []int{303, 307} {
			hop := c.queueAs(store.Record{Status: status, NotBefore: time.Now()}, fmt.Sprint("http://unknown.test/", status))
			c.queueAs(store.Record{Kind: store.Sequence, Carried: id, Via: []store.ID{hop[0].ID}}, fmt.Sprint("http://a.test/after", status))
		}
		wait(5 * time.Second)
		want := map[string]string{"/robots.txt": "GET ", "/42": "POST id=42", "/map": "GET ", "/after303": "GET ", "/after307": "POST id=42"}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestLimitsSkipWithAReason(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/robots.txt" {
				_, _ = rw.Write(make([]byte, 2000))
			}
		})
		_, stop := w.start(Config{})
		c := w.crawl("c", fast+"scope: {max_pages_per_host: 3}\nrequest: {max_body: 1KB}")
		c.queue("http://a.test/1", "http://a.test/2")
		wait(time.Second)
		stop() // the count outlives a fetcher
		w.start(Config{})
		c.queue("http://a.test/3", "http://a.test/4")
		wait(time.Second)
		wantRecord(t, c.record("http://a.test/3"), store.Skipped, 0, "max_body")
		wantRecord(t, c.record("http://a.test/4"), store.Skipped, 0, "scope.max_pages_per_host")
	})
}

func TestMissingVariableIsNamed(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{Getenv: func(string) string { return "" }})
		w.crawl("c", seeds+`identities: [{name: first, query: {key: "${KEY_1}"}}]`).queue("http://a.test/")
		wait(0)
		wantLetters(t, w, 1, true, "${KEY_1}")
	})
}

func TestPrivateAddresses(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{AllowHosts: []string{"private-allowed.test"}})
		for i, robots := range []string{"true", "false"} {
			c := w.crawl(fmt.Sprint("c", i), "seeds: [http://private-named.test/]\npoliteness: {robots: "+robots+"}")
			c.queue("http://private-named.test/", "http://private-allowed.test/", "http://private.test/")
			wait(5 * time.Second)
			wantRecord(t, c.record("http://private-named.test/"), store.Crawled, 200, "")
			wantRecord(t, c.record("http://private-allowed.test/"), store.Crawled, 200, "")
			wantRecord(t, c.record("http://private.test/"), store.Skipped, 0, "--allow-host private.test")
		}
		if n := len(w.asked("http://private.test")); n > 0 {
			t.Errorf("the private host got %d requests", n)
		}
	})
}

func TestAllowList(t *testing.T) {
	list, err := parseAllowList([]string{"Wiki.test", " db.test:8080", "web.test:80", "127.0.1.0/24", "127.0.0.9", "::1", "[fd00::2]:81"})
	must(t, err)
	for url, want := range map[string]bool{
		"https://wiki.test:9/": true, "http://a.wiki.test/": false,
		"https://db.test:8080/": true, "http://db.test/": false,
		"http://web.test/": true, "https://web.test/": false,
		"http://127.0.1.7:1/": true, "http://127.0.2.7/": false, "http://127.0.0.9:5/": true,
		"http://[::1]:5/": true, "http://[fd00::2]:81/": true, "http://[fd00::2]/": false,
	} {
		if got := list.allows(weburl.Stored(url)); got != want {
			t.Errorf("allows(%s) = %v", url, got)
		}
	}
	for _, bad := range []string{"", "http://a.test", "*.a.test", "127.0.0.0/99", "a.test:port"} {
		if _, err := parseAllowList([]string{bad}); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
