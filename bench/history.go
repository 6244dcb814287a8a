//go:build linux

package main

import (
	"encoding/csv"
	"os"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// history times what reads a finished crawl, and what repeats it.
func history(t *trial) {
	w, tr := t.testWeb(1), t.install()
	first, fetched := tr.reference("extract", w)
	t.baselines[t.mode] = first
	size := tr.storeSize("docs")
	t.report(row{work: "extract, first iteration", usage: first.usage}, "%d records, no page asked for twice; %.0f MB fetched, %.1f MB stored (%.1f%%)",
		w.pages, megabytes(fetched.bytes), megabytes(size), percent(size, fetched.bytes))

	logged := t.watch(w)
	again := tr.run("crawl", t.job("extract", w), "-o", "again.jsonl").usage
	refetched := logged()
	expect(digestOf(t.path("again.jsonl")) == first.digest, "the second iteration has other records")
	t.report(row{work: "unchanged re-crawl", usage: again, ratio: first.wall.Seconds() / again.wall.Seconds()},
		"the same records; %.3f%% of the body bytes downloaded, the store grew by %.1f%%",
		percent(refetched.bytes, fetched.bytes), percent(tr.storeSize("docs")-size, size))

	diff := tr.run("diff", "docs", "--json")
	expect(diff.output() == "", "diff found changes: %.300s", diff.output())
	t.report(row{work: "diff", usage: diff.usage}, "no change in %d records", w.pages)

	tr.exports(first.digest)

	scan := tr.run("page", "scan", "docs", "--json")
	expect(countLines(scan.stdout) == w.pages, "page scan lists %d pages of %d", countLines(scan.stdout), w.pages)
	t.reportPages(row{work: "page scan", usage: scan.usage}, w.pages)

	logged = t.watch(w)
	reparse := tr.run("reparse", "docs")
	expect(logged().requests == 0, "reparse sent requests")
	expect(digestOf(tr.run("export", "docs").stdout) == first.digest, "reparse changed the records")
	t.reportPages(row{work: "reparse", usage: reparse.usage}, w.pages)
}

// storeSize returns the size of an embedded store, and on a cluster that of the crawl's contents family.
func (tr *trawl) storeSize(crawl string) int64 {
	if tr.namespace == "" {
		return tr.diskUse()
	}
	return tr.contents(crawl).Bytes
}

func (tr *trawl) exports(want digest) {
	t := tr.t
	for _, format := range []struct {
		ending string
		count  func(path string) int
	}{
		{"jsonl", func(path string) int { return digestOf(path).records }},
		{"csv", csvRows},
		{"parquet", parquetRows},
		{"warc", warcResponses},
		{"warc.gz", warcResponses},
	} {
		path := t.path("export." + format.ending)
		u := tr.run("export", "docs", "-o", path).usage
		got := format.count(path)
		expect(got == want.records, "%s has %d records of %d", path, got, want.records)
		t.report(row{work: "export to ." + format.ending, usage: u}, "%d records, %.0f a second, %.1f MB", got, u.rate(got), megabytes(fileSize(path)))
		check(os.Remove(path))
	}
}

func csvRows(path string) int {
	f := must(os.Open(path))
	defer f.Close()
	return len(must(csv.NewReader(f).ReadAll())) - 1
}

func parquetRows(path string) int {
	f := must(os.Open(path))
	defer f.Close()
	return int(must(parquet.OpenFile(f, fileSize(path))).NumRows())
}

func warcResponses(path string) (n int) {
	for line := range lines(path) {
		if strings.HasPrefix(line, "WARC-Type: response") {
			n++
		}
	}
	return n
}
