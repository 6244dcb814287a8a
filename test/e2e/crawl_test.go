package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/control"
	"trawl/internal/trawltest"
)

func everyURLHasAFate(t *testing.T, tr *trawltest.Trawl) {
	s, other := newSite(t), newSite(t)
	s.file("/robots.txt", "text/plain", "User-agent: *\nDisallow: /private\n")
	s.page("/", "front", "/a", "/a#top", "/a?utm_source=x", "/moved", "/gone", "/private", "/cookie", "/loop", "/away", "/list?sort=up", other.URL+"/")
	s.page("/a", "a", "/", "/b")
	s.page("/b", "b", "/too-deep")
	s.page("/target", "target")
	s.redirect("/moved", "/target")
	s.redirect("/loop", "/loop")
	s.redirect("/away", other.URL+"/")
	s.handle("/cookie", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("seen"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			http.Redirect(w, r, "/cookie", http.StatusFound)
			return
		}
		fmt.Fprint(w, "<!doctype html><title>cookie</title>")
	})
	spec := tr.Write("fate.yaml", s.spec("fate")+fast+"scope: {depth: 2, exclude: ['sort='], strip_params: ['utm_*']}\n")

	r := tr.Expect(3, "crawl", spec, "-o", "fate.jsonl")
	contains(t, r.Stderr, "5 processed, 4 skipped, 1 stuck", "more than 10 redirects")
	sameSet(t, "titles", titles(tr, "fate"), "front", "a", "b", "target", "cookie")
	if file, err := os.ReadFile(filepath.Join(tr.Dir, "fate.jsonl")); err != nil || strings.Count(string(file), "\n") != 5 {
		t.Errorf("-o wrote %q, %v; want 5 lines", file, err)
	}
	hits, _ := s.take()
	for path, n := range hits {
		if want := max(1, map[string]int{"/cookie": 2, "/loop": 11}[path]); n != want || path == "/private" {
			t.Errorf("%s was requested %d times", path, n)
		}
	}
	if n := other.requests(); n != 0 {
		t.Errorf("a site out of scope got %d requests", n)
	}
	if got := tr.Status("fate"); got.State != "finished" || got.Iteration != 1 || got.Found != 10 || got.Open() != 0 {
		t.Errorf("status: %+v", got)
	}
	reasons := map[string]string{}
	for _, u := range trawltest.JSON[control.URLRecord](tr, "urls", "fate", "--state", "skipped", "--json") {
		reasons[strings.TrimPrefix(u.URL, s.URL)] = u.Reason
	}
	for path, want := range map[string]string{"/moved": "/target", "/gone": "404", "/private": "robots.txt", "/away": "left out"} {
		contains(t, reasons[path], want)
	}
	contains(t, tr.Must("why", "fate", s.URL+"/list?sort=up"), "absent", "exclude")
	contains(t, tr.Must("why", "fate", s.URL+"/too-deep"), "absent", "depth")
	contains(t, tr.Must("why", "fate", s.URL+"/b?utm_medium=y"), "processed", "depth 2, from "+s.URL+"/a")
}

func sitemapsFeedsAndLists(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	feed := func(paths ...string) {
		var items strings.Builder
		for _, path := range paths {
			fmt.Fprintf(&items, "<item><link>%s%s</link></item>", s.URL, path)
			s.page(path, path)
		}
		s.file("/rss", "application/rss+xml", `<rss version="2.0"><channel>`+items.String()+"</channel></rss>")
	}
	feed("/first")
	s.page("/listed", "/listed")
	s.page("/mapped", "/mapped")
	s.page("/announced", "/announced")
	s.file("/robots.txt", "text/plain", "Sitemap: "+s.URL+"/urls.txt\n")
	s.file("/urls.txt", "text/plain", s.URL+"/announced\n")
	s.file("/index.xml", "text/xml", "<sitemapindex><sitemap><loc>"+s.URL+"/map.xml</loc></sitemap></sitemapindex>")
	s.file("/map.xml", "text/xml", "<urlset><url><loc>"+s.URL+"/mapped</loc></url></urlset>")
	tr.Write("seeds.txt", "\ufeff# ours\r\n\r\n"+strings.TrimPrefix(s.URL, "http://")+"/listed\r\n")
	spec := tr.Write("sources.yaml", "name: sources\nrevisit: new\nseeds_file: seeds.txt\nsitemaps: ["+s.URL+"/index.xml]\nfeeds: ["+s.URL+"/rss]\n"+fast)

	tr.Must("crawl", spec)
	sameSet(t, "titles", titles(tr, "sources"), "/first", "/listed", "/mapped", "/announced")
	s.take()
	feed("/first", "/second")
	tr.Must("crawl", spec)
	sameSet(t, "titles of the second iteration", titles(tr, "sources", "--iteration", "2"), "/listed", "/second")
	if hits, _ := s.take(); hits["/first"]+hits["/mapped"] > 0 || hits["/rss"] != 1 || hits["/map.xml"] != 1 {
		t.Errorf("revisit: new requested %v", hits)
	}
}

func interruptAndResume(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	want := s.numbered(60)
	slow := tr.Start("crawl", s.URL, "--name", "resumed", "--rate", "5/s")
	trawltest.Eventually(t, "some requests", func() bool { return s.requests() > 3 })
	trawltest.Eventually(t, "a row while the crawl runs", func() bool { return len(titles(tr, "resumed")) > 0 })
	if got := tr.Status("resumed"); got.State != "running" || got.Found != 61 {
		t.Errorf("status while it runs: %+v", got)
	}
	if tr.Namespace == "" {
		contains(t, tr.Expect(1, "crawl", s.URL).Stderr, "in use by trawl crawl", "--data")
	}
	if r := slow.Stop(os.Interrupt); r.Status != 130 || !strings.Contains(r.Stderr, "the same command resumes") {
		t.Errorf("after Ctrl-C: %+v", r)
	}

	contains(t, tr.Expect(0, "crawl", s.URL, "--name", "resumed", "--rate", "unlimited").Stderr, "Resuming iteration 1")
	sameSet(t, "titles", titles(tr, "resumed"), want...)
	if n := s.requests(); n != len(want) {
		t.Errorf("%d requests for %d pages", n, len(want))
	}

	tr.Must("crawl", s.URL, "--name", "resumed", "--rate", "unlimited", "--max-pages", "7")
	if got := tr.Status("resumed"); got.Iteration != 2 || got.Processed != 7 || !got.Limited {
		t.Errorf("status under --max-pages: %+v", got)
	}
}

func retryStuckURLs(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	s.page("/", "front", "/flaky", "/broken")
	var tries atomic.Int32
	s.handle("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, "<!doctype html><title>flaky</title>")
	})
	s.handle("/broken", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })

	tr.Expect(3, "crawl", tr.Write("retry.yaml", s.spec("flaky")+fast+"request: {retries: 1}\n"))
	contains(t, tr.Must("urls", "flaky", "--state", "stuck"), "/broken", "500", "tried 2 times")
	s.page("/broken", "mended")
	s.take()
	tr.Must("retry", "flaky")
	sameSet(t, "titles", titles(tr, "flaky"), "front", "flaky", "mended")
	if n := s.requests(); n != 1 {
		t.Errorf("retry made %d requests, want 1", n)
	}
}

func pauseResumeCancelRemove(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	s.numbered(500)
	tr.Must("apply", tr.Write("held.yaml", s.spec("held")+"politeness: {rate: 20/s}\n"))
	server := tr.Start("serve", "--listen", "127.0.0.1:0")
	trawltest.Eventually(t, "the server", func() bool { return strings.Contains(server.Stderr(), "serving") })
	tr.Must("start", "held")
	contains(t, tr.Expect(1, "start", "held").Stderr, "still running")
	trawltest.Eventually(t, "some requests", func() bool { return s.requests() > 3 })

	tr.Must("pause", "held")
	paused := s.settled(t)
	if got := tr.Status("held"); got.State != "paused" || got.Queued == 0 || got.Parked == 0 {
		t.Errorf("status when paused: %+v", got)
	}
	tr.Must("resume", "held")
	trawltest.Eventually(t, "requests to go on", func() bool { return s.requests() > paused })
	tr.Must("cancel", "held")
	s.settled(t)
	if got := tr.Status("held"); got.State != "cancelled" || got.Queued == 0 {
		t.Errorf("status when cancelled: %+v", got)
	}
	s.take()
	tr.Must("reparse", "held", "--no-workers")
	if got := tr.Status("held"); got.State != "cancelled" || got.Crawled != 0 || s.requests() != 0 {
		t.Errorf("a re-parse made %d requests and left %+v", s.requests(), got)
	}

	contains(t, tr.Expect(1, "rm", "held").Stderr, "nothing was deleted")
	tr.Must("rm", "held", "--yes")
	contains(t, tr.Expect(1, "status", "held").Stderr, "no crawl named")
	tr.Must("apply", "held.yaml")
	if rows := titles(tr, "held"); len(rows) != 0 {
		t.Errorf("a new crawl under the old name has rows: %q", rows)
	}
	if r := server.Stop(os.Interrupt); r.Status != 0 {
		t.Errorf("serve ended with %+v", r)
	}
}
