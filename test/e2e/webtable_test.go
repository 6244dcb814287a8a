package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"trawl/internal/clustertest"
	"trawl/internal/control"
	"trawl/internal/trawltest"
)

func historyAndDiff(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	s.page("/", "front", "/p/1", "/p/2", "/p/3", "/p/4", "/p/5", "/about", "https://elsewhere.example/")
	s.page("/about", "about", "/p/6")
	before := s.page("/p/1", "one")
	for _, n := range []string{"2", "3", "4", "5"} {
		s.page("/p/"+n, n)
	}
	spec := tr.Write("history.yaml", s.spec("history")+fast)
	tr.Must("crawl", spec)
	first := titles(tr, "history")
	s.take()

	tr.Must("crawl", spec)
	sameSet(t, "an unchanged site's titles", titles(tr, "history"), first...)
	if _, sent := s.take(); sent != 0 {
		t.Errorf("an unchanged site sent %d bytes again", sent)
	}
	then := time.Now().Format(time.RFC3339Nano)

	after := s.page("/p/1", "one, edited")
	s.page("/p/2", "2, edited")
	s.page("/p/3", "3, edited")
	s.handle("/p/4", nil)
	s.page("/p/6", "6")
	tr.Must("crawl", spec)
	var changes []string
	for _, c := range trawltest.JSON[struct {
		Change   string
		Old, New titled
	}](tr, "diff", "history", "--json") {
		changes = append(changes, c.Change+": "+c.Old.Title+" > "+c.New.Title)
	}
	sameSet(t, "diff", changes,
		"changed: one > one, edited", "changed: 2 > 2, edited", "changed: 3 > 3, edited", "removed: 4 > ", "added:  > 6")

	if got := tr.Must("page", "get", "history", s.URL+"/p/1", "--at", then); got != before {
		t.Errorf("page get --at gave %q, want %q", got, before)
	}
	if got := tr.Must("page", "get", "history", s.URL+"/p/1"); got != after {
		t.Errorf("page get gave %q, want %q", got, after)
	}
	versions := trawltest.JSON[control.Version](tr, "page", "versions", "history", s.URL+"/p/1", "--json")
	if len(versions) != 3 || !versions[0].Changed || versions[1].Changed || versions[0].Iteration != 3 {
		t.Errorf("versions: %+v", versions)
	}
	contains(t, tr.Must("page", "get", "history", s.URL+"/", "--json"), `"language":"en"`)
	contains(t, tr.Must("page", "anchors", "history", "https://elsewhere.example/"), s.URL+"/", "to https://elsewhere.example/")
	contains(t, tr.Must("page", "stats", "history"), "contents", "anchor", "language")
	var scanned []string
	for _, v := range trawltest.JSON[control.Version](tr, "page", "scan", "history", s.URL+"/p/", "--json") {
		scanned = append(scanned, strings.TrimPrefix(v.URL, s.URL+"/p/"))
	}
	if strings.Join(scanned, " ") != "1 2 3 4 5 6" {
		t.Errorf("scan gave %s", scanned)
	}

	tr.Must("crawl", tr.Write("history.yaml", s.spec("history")+fast+"keep: {versions: 2}\n"))
	if kept := trawltest.JSON[control.Version](tr, "page", "versions", "history", s.URL+"/p/1", "--json"); len(kept) > 2 {
		t.Errorf("keep left %d versions", len(kept))
	}
}

func deepCopyRoundTrip(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	s.file("/", "text/html", `<title>front</title><link rel="stylesheet" href="/main.css"><img src="/a.png" srcset="/b.png 2x"><a href="/next">next</a>`)
	s.page("/next", "next")
	s.file("/main.css", "text/css", `@import "more.css";`)
	s.file("/more.css", "text/css", `body { background: url(/c.png) }`)
	for _, name := range []string{"a", "b", "c"} {
		s.file("/"+name+".png", "image/png", "\x89PNG\x00\xff"+name)
	}
	tr.Must("crawl", tr.Write("deep.yaml", s.spec("deep")+fast+"copy: deep\n"), "-o", "deep.warc.gz")
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), clustertest.Program(t, program), args...)
		cmd.Dir = tr.Dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	run("warcio", "check", "deep.warc.gz")
	contains(t, run("warcio", "index", "deep.warc.gz"), "/main.css", "/more.css", "/a.png", "/b.png", "/c.png")
	run("wget", "--no-config", "--no-proxy", "-q", "-r", "-e", "robots=off", "--delete-after", "--warc-file=wget", s.URL+"/")

	s.take()
	spec := tr.Write("imported.yaml", s.spec("imported"))
	for _, file := range []string{"deep.warc.gz", "wget.warc.gz"} {
		tr.Must("import", spec, file)
		sameSet(t, "titles from "+file, titles(tr, "imported"), "front", "next")
	}
	if got := tr.Must("page", "get", "imported", s.URL+"/c.png"); got != "\x89PNG\x00\xffc" {
		t.Errorf("an imported image is %q", got)
	}
	contains(t, tr.Expect(2, "import", "imported", spec).Stderr, "not a readable WARC")
	if got := tr.Status("imported"); got.Iteration != 2 || s.requests() != 0 {
		t.Errorf("importing made %d requests and left %+v", s.requests(), got)
	}
}
