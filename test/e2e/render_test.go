package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"trawl/internal/clustertest"
	"trawl/internal/control"
	"trawl/internal/trawltest"
)

// app asks an API what the page at its address holds, as a single-page site does.
const app = `
fetch("%[1]s/data").catch(() => {});
fetch("/forbidden").catch(() => {});
fetch("/api", {method: "POST", body: location.pathname, headers: {"X-App": "1"}}).then(r => r.json()).then(page => {
	document.title = page.title;
	document.body.innerHTML += "<h1>" + page.title + "!</h1>" + page.links.map(link => '<a href="' + link + '">on</a>').join("");
});`

// scriptedSite has three pages, each an empty shell until its script has run.
func scriptedSite(t *testing.T, other *site) (s *site, publish func(edition string)) {
	s = newSite(t)
	s.file("/robots.txt", "text/plain", "User-agent: *\nDisallow: /forbidden\n")
	s.file("/app.js", "text/javascript", fmt.Sprintf(app, other.URL))
	for _, path := range []string{"/", "/a", "/b"} {
		s.file(path, "text/html", `<!doctype html><body><img src="/logo.png"><script src="/app.js"></script>`)
	}
	return s, func(edition string) {
		s.handle("/api", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-App") != "1" || r.Header.Get("X-Key") != "sesame" || !strings.HasPrefix(r.UserAgent(), "trawl/") {
				t.Errorf("the API was called with %v", r.Header)
			}
			path, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, `{"title": "%s %s", "links": ["/a", "/b"]}`, edition, path)
		})
	}
}

func scriptedPages(t *testing.T, tr *trawltest.Trawl) {
	clustertest.Program(t, "chromium")
	other := newSite(t)
	s, publish := scriptedSite(t, other)
	// One slot shows that a page's requests do not wait for the page's own slot.
	crawl := []string{"crawl", "app.yaml", "--slots", "1"}
	spec := s.spec("app") + fast + "render: {wait_for: h1}\nrequest: {headers: {X-Key: sesame}}\nrecords: {item: {fields: {title: %s}}}\n"
	tr.Write("app.yaml", fmt.Sprintf(spec, "title"))

	for _, edition := range []string{"first", "second"} { // the shells keep their ETags
		publish(edition)
		tr.Must(crawl...)
		sameSet(t, "titles", titles(tr, "app"), edition+" /", edition+" /a", edition+" /b")
		if hits, _ := s.take(); fmt.Sprint(hits) != "map[/:1 /a:1 /api:3 /app.js:1 /b:1]" {
			t.Errorf("requests for the %s edition: %v", edition, hits)
		}
	}

	tr.Env = append(tr.Env, "TRAWL_BROWSER="+filepath.Join(tr.Dir, "none"))
	tr.Must("apply", tr.Write("app.yaml", fmt.Sprintf(spec, "h1")))
	tr.Must("reparse", "app")
	sameSet(t, "titles", titles(tr, "app"), "second /!", "second /a!", "second /b!")
	contains(t, tr.Expect(2, crawl...).Stderr, "render needs Chromium", "TRAWL_BROWSER")
	if s.requests() != 0 || other.requests() != 0 {
		t.Errorf("%d requests with no browser, and %d to a private address that the spec does not name", s.requests(), other.requests())
	}
}

func TestServeWithoutChromium(t *testing.T) {
	t.Parallel()
	tr, s := trawltest.Embedded(t), newSite(t)
	s.page("/", "plain", "/app")
	s.page("/app", "app")
	tr.Env = append(tr.Env, "PATH="+tr.Dir, "TRAWL_BROWSER=chromium")
	server := tr.Start("serve", "--listen", "127.0.0.1:0")
	trawltest.Eventually(t, "the server", func() bool { return strings.Contains(server.Stderr(), "serving") })

	tr.Expect(3, "crawl", tr.Write("app.yaml", s.spec("app")+fast+"render: {match: /app}\n"))
	sameSet(t, "titles", titles(tr, "app"), "plain")
	stuck := trawltest.JSON[control.URLRecord](tr, "urls", "app", "--state", "stuck", "--json")
	if len(stuck) != 1 || !strings.Contains(stuck[0].Reason, "render needs Chromium") {
		t.Errorf("stuck: %+v", stuck)
	}
}

func TestNoChromiumOutlivesTrawl(t *testing.T) {
	t.Parallel()
	clustertest.Program(t, "chromium")
	tr, s := trawltest.Embedded(t), newSite(t)
	s.file("/", "text/html", `<!doctype html><script>fetch("/running"); setTimeout(() => { for (;;); }, 100)</script>`)
	// Each of Chromium's processes has its profile's folder among its arguments.
	temp, err := os.MkdirTemp("", "trawl") //nolint:usetesting // Chromium puts a socket there, whose path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temp)
	tr.Env = append(tr.Env, "TMPDIR="+temp)
	running := func() (n int) {
		commands, _ := filepath.Glob("/proc/*/cmdline")
		for _, file := range commands {
			if command, _ := os.ReadFile(file); strings.Contains(string(command), temp) {
				n++
			}
		}
		return n
	}
	spec := tr.Write("app.yaml", s.spec("app")+fast+"render: {wait_for: h1}\n")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		s.take()
		p := tr.Start("crawl", spec)
		trawltest.Eventually(t, "the page to run", func() bool { return s.requests() >= 2 })
		if runtime.GOOS == "linux" && running() == 0 {
			t.Fatal("found no Chromium")
		}
		p.Stop(signal)
		trawltest.Eventually(t, "Chromium to end", func() bool { return running() == 0 })
		if left, _ := filepath.Glob(filepath.Join(temp, "*")); signal == syscall.SIGTERM && len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
}
