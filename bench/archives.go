//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
)

func keep(t *trial) {
	const iterations, versions = 10, 2
	s, tr := &site{pages: t.scaled(1000)}, t.install()
	spec := t.write("keep.yaml", "name: kept\nseeds: [%s/p/0]\nkeep: {versions: %d}\n%s", t.serve(1, s.handler())[0], versions, unlimited)
	var total usage
	var sizes []string
	for i := 1; i <= iterations; i++ {
		s.change()
		total = total.plus(tr.run("crawl", spec).usage)
		sizes = append(sizes, fmt.Sprintf("%.1f", megabytes(tr.storeSize("kept"))))
	}
	tr.expectProcessed("kept", s.pages)
	want, got := int64(versions*s.pages), tr.contents("kept")
	expect(got.Cells == want && got.Bodies == want, "contents has %+v, and should have %d versions", got, want)
	live := ""
	if t.mode == cluster {
		live = "; live rows: " + tr.liveRows()
	}
	t.report(row{work: "ten iterations under keep", usage: total}, "%d versions of %d pages stay; MB after each: %s%s", want, s.pages, strings.Join(sizes, ", "), live)
}

// liveRows counts the rows of the tables that keep should hold level.
func (tr *trawl) liveRows() string {
	cql := func(query string) string { return tr.t.output("scripts/cluster", "cqlsh", "-e", query) }
	tables := regexp.MustCompile(`\b(kept_\w+_(?:contents|blobs)|records)\b`).FindAllString(
		cql("SELECT table_name FROM system_schema.tables WHERE keyspace_name = '"+tr.namespace+"'"), -1)
	var counts []string
	for _, table := range tables {
		rows := strings.TrimSpace(regexp.MustCompile(`(?m)^ *\d+$`).FindString(cql("SELECT COUNT(*) FROM " + tr.namespace + "." + table)))
		counts = append(counts, rows+" in "+table[strings.LastIndex(table, "_")+1:])
	}
	return strings.Join(counts, ", ")
}

// deepSpec excludes all but loopback, since a deep copy takes what a page needs from any host.
const deepSpec = `name: deep
seeds: [%s]
copy: deep
scope: {include: '\.html$', exclude: ['^https:', '^http://([^1]|1[^2]|12[^7]|127[^.])']}
` + unlimited

func deep(t *trial) {
	seed, bin, tr := t.testWeb(1).seeds[0], t.python(pywbRelease), t.install()
	u := tr.crawl(t.write("deep.yaml", deepSpec, seed), "-o", "deep.warc.gz")
	archive := t.path("deep.warc.gz")
	t.output(bin+"warcio", "check", archive)

	pywb := func(program string, args ...string) *process {
		cmd := t.command(bin+program, args...)
		cmd.Dir = t.dir
		return t.start(cmd)
	}
	pywb("wb-manager", "init", "deep").wait()
	pywb("wb-manager", "add", "deep", archive).wait()
	address := t.freeAddress()
	host, port, _ := net.SplitHostPort(address)
	t.awaitURL(pywb("wayback", "--bind", host, "--port", port), "http://"+address+"/")

	replay := "http://" + address + "/deep/"
	expect(t.get(replay+"id_/"+seed) == t.get(seed), "pywb's copy of %s differs", seed)
	styles := t.replayStyles(must(url.Parse(replay + "mp_/" + seed)))
	expect(styles > 0, "the replayed page has no style sheet")
	t.report(row{work: "a deep copy, to a WARC", usage: u}, "%d responses, %.1f MB; warcio check passes, and pywb replays a page with its %d style sheets",
		warcResponses(archive), megabytes(fileSize(archive)), styles)
}

var styleSheet = regexp.MustCompile(`(?:href="|@import url\(")([^"]+\.css[^"]*)"`)

// replayStyles loads the style sheets of a replayed page, with their imports, and counts them.
func (t *trial) replayStyles(page *url.URL) int {
	queue, seen := []*url.URL{page}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, link := range styleSheet.FindAllStringSubmatch(t.get(queue[0].String()), -1) {
			sheet := must(queue[0].Parse(link[1]))
			expect(sheet.Host == page.Host, "%s is not replayed from the archive", sheet)
			if !seen[sheet.String()] {
				seen[sheet.String()], queue = true, append(queue, sheet)
			}
		}
	}
	return len(seen)
}

func large(t *trial) {
	size, original := int64(t.scaled(1e9)), must(os.Create(t.path("large.bin")))
	must(io.CopyN(original, rand.NewChaCha8([32]byte{}), size))
	check(original.Sync()) // or the crawl would wait for it
	check(original.Close())
	link := t.serve(1, http.FileServer(http.Dir(t.dir)))[0] + "/large.bin"

	tr := t.install()
	u := tr.crawl(t.write("large.yaml", "name: large\nseeds: [%s]\nrequest: {max_body: %dMB}\n%s", link, size/1e6+1, unlimited))
	back := tr.run("page", "get", "large", link)
	expect(fileHash(back.stdout) == fileHash(original.Name()), "the file came back changed")
	t.report(row{work: "a large file, archived", usage: u}, "%.0f MB of random bytes, %.0f MB a second", megabytes(size), megabytes(size)/u.wall.Seconds())
	t.report(row{work: "a large file, read back", usage: back.usage}, "the same SHA-256, %.0f MB a second", megabytes(size)/back.usage.wall.Seconds())
}
