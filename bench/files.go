//go:build linux

package main

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"hash/maphash"
	"io"
	"iter"
	"os"
	"strings"
)

func lines(path string) iter.Seq[string] { return linesFrom(path, 0) }

func linesFrom(path string, offset int64) iter.Seq[string] {
	return func(yield func(string) bool) {
		f := must(os.Open(path))
		defer f.Close()
		must(f.Seek(offset, io.SeekStart))
		var text io.Reader = f
		if strings.HasSuffix(path, ".gz") {
			text = must(gzip.NewReader(f))
		}
		scanner := bufio.NewScanner(text)
		scanner.Buffer(nil, 16<<20)
		for scanner.Scan() {
			if !yield(scanner.Text()) {
				return
			}
		}
		check(scanner.Err())
	}
}

func countLines(path string) (n int) {
	for range lines(path) {
		n++
	}
	return n
}

func fileSize(path string) int64 { return must(os.Stat(path)).Size() }

func fileHash(path string) string {
	f, h := must(os.Open(path)), sha256.New()
	defer f.Close()
	must(io.Copy(h, f))
	return string(h.Sum(nil))
}

// A digest stands for a set of records, in any order.
type digest struct {
	records int
	sum     uint64
}

var digestSeed = maphash.MakeSeed()

// digestOf reads an export in JSON Lines, which must have one record for each page, nearly all with a title.
func digestOf(path string) (d digest) {
	type record struct {
		URL       string `json:"page_url"`
		Title, H1 string
	}
	seen, titled := map[string]bool{}, 0
	for line := range lines(path) {
		r := decode[record](line)
		expect(!seen[r.URL], "%s has two records", r.URL)
		seen[r.URL] = true
		d.records++
		d.sum += maphash.Comparable(digestSeed, r)
		if r.Title != "" {
			titled++
		}
	}
	expect(percent(titled, d.records) > 99, "only %d of %d records have a title", titled, d.records)
	return d
}

// expectRecords checks that an export has one record for each of so many pages.
func expectRecords(path string, pages int) digest {
	d := digestOf(path)
	expect(d.records == pages, "the export has %d records, and should have %d", d.records, pages)
	return d
}
