//go:build linux

package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// repeat returns the median of the session's number of runs.
func (t *trial) repeat(run func(i int) usage) usage {
	runs := make([]usage, t.runs)
	for i := range runs {
		runs[i] = run(i)
	}
	return median(runs)
}

// small times the waits that have nothing to do with size.
func small(t *trial) {
	const pages = 10
	tr := t.install()
	t.report(row{work: "trawl --help", usage: t.repeat(func(int) usage { return tr.run("--help").usage })}, "")
	if t.mode == cluster {
		t.report(row{work: "migrate, the first time", usage: tr.migration}, "")
	}

	origin := t.serve(1, (&site{pages: pages}).handler())[0]
	crawl := func(name string) usage {
		u := tr.run("crawl", origin+"/p/0", "--name", name, "--rate", "unlimited", "-o", "out.jsonl").usage
		expectRecords(t.path("out.jsonl"), pages)
		return u
	}
	t.report(row{work: "ten pages, in a new store", usage: crawl("ten")}, "with the crawl's tables and the export")
	t.report(row{work: "ten pages, again", usage: t.repeat(func(int) usage { return crawl("ten") })}, "with the export")
	t.report(row{work: "trawl status", usage: t.repeat(func(int) usage { return tr.run("status").usage })}, "")

	started := time.Now()
	tr.serve("--allow-host", "127.1.0.0/16")
	t.report(row{work: "trawl serve, until ready", usage: usage{wall: time.Since(started)}}, "")

	// Each seed is on a new host, whose robots.txt comes first.
	origins := t.serve(t.runs, (&site{pages: 1}).handler())
	tr.run("apply", t.write("idle.yaml", "name: default\n%s", unlimited))
	t.report(row{work: "seed to clean row, when idle", usage: t.repeat(func(i int) usage {
		seed := t.seedsFile(origins[i:i+1], 1)
		t.sleep(2 * time.Second)
		return tr.measure(func() {
			tr.send("default", seed)
			t.await(func() bool {
				rows, _ := t.request(http.MethodGet, tr.url("/v1/crawls/default/rows"), nil) // an error until there is an iteration
				return strings.Contains(rows, origins[i]+"/p/0")
			})
		})
	})}, "at an unlimited rate")
}

// sitemapSpec serves a site whose pages only its sitemap names.
func (t *trial) sitemapSpec(name string, pages int) string {
	mux := (&site{pages: pages, unlinked: true}).handler()
	mux.HandleFunc("/sitemap.xml", func(w http.ResponseWriter, r *http.Request) {
		list := []byte(`<?xml version="1.0" encoding="UTF-8"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
		for n := range pages {
			list = fmt.Appendf(list, "<url><loc>http://%s/p/%d</loc><lastmod>2026-01-01</lastmod></url>\n", r.Host, n)
		}
		send(w, append(list, "</urlset>"...))
	})
	return t.write(name+".yaml", "name: %s\nsitemaps: [%s/sitemap.xml]\n%s", name, t.serve(1, mux)[0], unlimited)
}

func sitemap(t *trial) {
	pages := t.scaled(50000)
	u := t.install().crawl(t.sitemapSpec("listed", pages), "-o", "out.jsonl")
	expectRecords(t.path("out.jsonl"), pages)
	t.reportPages(row{work: "a sitemap's pages", usage: u}, pages)
}

func presets(t *trial) {
	tr, w := t.install(), t.testWeb(1)
	w = web{[]string{w.seeds[min(1, len(w.seeds)-1)]}, secondSitePages}
	for _, preset := range []string{"page", "article"} {
		spec := t.write("preset.yaml", "name: %s\nseeds: [%s]\nscope: {include: '\\.html$'}\nrecords: {row: {preset: %[1]s}}\n%[3]s", preset, w.seeds[0], unlimited)
		u := tr.crawl(spec, "-o", "out.jsonl")
		expectRecords(t.path("out.jsonl"), w.pages)
		t.reportPages(row{work: "the " + preset + " preset", usage: u}, w.pages)
	}

	pages := t.scaled(5000)
	spec := t.write("product.yaml", "name: product\nseeds: [%s/p/0]\nrecords: {row: {preset: product}}\n%s", t.serve(1, (&site{pages: pages}).handler())[0], unlimited)
	u := tr.crawl(spec, "-o", "out.jsonl")
	priced := 0
	for line := range lines(t.path("out.jsonl")) {
		r := decode[struct {
			Name  string
			Price float64
		}](line)
		if r.Name == fmt.Sprint("Item ", r.Price-0.5) {
			priced++
		}
	}
	expect(priced == pages, "%d products of %d have their name and price", priced, pages)
	t.reportPages(row{work: "the product preset", usage: u}, pages)
}
