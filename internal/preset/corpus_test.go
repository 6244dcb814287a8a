//go:build corpus

package preset

import (
	"compress/gzip"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/net/html"
)

// These tests score the presets on Zyte's public benchmarks. TRAWL_CORPUS names
// a folder with articles/ and products/, each holding ground-truth.json and
// html/ID.html.gz. Pages are numbered from 0 in order of id. With
// TRAWL_PREDICTIONS set to a folder, the records are written there too.

// truth is the right answer for one page.
type truth struct {
	URL   string   `json:"url"`
	Text  string   `json:"articleBody"`
	Price []string `json:"price"`
	SKU   []string `json:"sku"`
}

type sample struct {
	truth
	id  string
	doc *html.Node
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func corpus(tb testing.TB, kind string) []sample {
	tb.Helper()
	dir := filepath.Join(os.Getenv("TRAWL_CORPUS"), kind)
	var labels map[string]truth
	data, err := os.ReadFile(filepath.Join(dir, "ground-truth.json"))
	if err == nil {
		err = json.Unmarshal(data, &labels)
	}
	if err != nil {
		tb.Fatalf("set TRAWL_CORPUS to the benchmarks' folder: %v", err)
	}
	var samples []sample
	for _, id := range slices.Sorted(maps.Keys(labels)) {
		file := must(os.Open(filepath.Join(dir, "html", id+".html.gz")))
		samples = append(samples, sample{labels[id], id, must(html.Parse(must(gzip.NewReader(file))))})
		file.Close()
	}
	return samples
}

func writePredictions[T any](t *testing.T, kind string, records map[string]T) {
	t.Helper()
	if dir := os.Getenv("TRAWL_PREDICTIONS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, kind+".json"), must(json.Marshal(records)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// tally is one page's hits, out of what was extracted and what was wanted.
type tally struct{ hits, got, want int }

// f1 averages precision and recall over the pages that have each.
func f1(pages []tally) float64 {
	var precision, recall, guessed, wanted float64
	for _, p := range pages {
		if p.got > 0 {
			precision, guessed = precision+float64(p.hits)/float64(p.got), guessed+1
		}
		if p.want > 0 {
			recall, wanted = recall+float64(p.hits)/float64(p.want), wanted+1
		}
	}
	return 2 / (guessed/precision + wanted/recall)
}

func report(t *testing.T, field string, pages []tally, floor float64) {
	t.Helper()
	var halves [2][]tally
	for i, p := range pages {
		halves[i%2] = append(halves[i%2], p)
	}
	t.Logf("%s F1: even pages %.3f, odd pages %.3f, all %.3f", field, f1(halves[0]), f1(halves[1]), f1(pages))
	if !(f1(pages) >= floor) {
		t.Errorf("%s F1 is below %.3f", field, floor)
	}
}

var word = regexp.MustCompile(`[\pL\pN_]+`)

func shingles(text string) (counts map[string]int, total int) {
	counts = map[string]int{}
	w := word.FindAllString(text, -1)
	for total = 0; len(w) > 0 && total < max(1, len(w)-3); total++ {
		counts[strings.Join(w[total:min(total+4, len(w))], " ")]++
	}
	return counts, total
}

func TestArticleCorpus(t *testing.T) {
	type record struct {
		Text                                  string `json:"text"`
		Title, Author, Source, Image, Summary string
		Published                             time.Time
	}
	var pages []tally
	records := map[string]record{}
	for _, s := range corpus(t, "articles") {
		a := Article(s.doc, s.URL, time.Now())
		records[s.id] = record{a.Text, a.Title, a.Author, a.Source, a.Image, a.Summary, a.Published}
		got, gotTotal := shingles(a.Text)
		want, wantTotal := shingles(s.Text)
		page := tally{got: gotTotal, want: wantTotal}
		for shingle, n := range got {
			page.hits += min(n, want[shingle])
		}
		pages = append(pages, page)
	}
	writePredictions(t, "articles", records)
	report(t, "text", pages, 0.965)
}

func oneOf(want []string, found bool, equal func(string) bool) tally {
	page := tally{want: min(1, len(want))}
	if found {
		page.got = 1
		if slices.ContainsFunc(want, equal) {
			page.hits = 1
		}
	}
	return page
}

func TestProductCorpus(t *testing.T) {
	type record struct {
		Price                                     decimal.NullDecimal `json:"price"`
		SKU                                       string              `json:"sku"`
		Name, Currency, GTIN, Brand, Availability string
	}
	var prices, skus []tally
	records := map[string]record{}
	for _, s := range corpus(t, "products") {
		p := Product(s.doc, s.URL)
		records[s.id] = record{p.Price, p.SKU, p.Name, p.Currency, p.GTIN, p.Brand, p.Availability}
		prices = append(prices, oneOf(s.Price, p.Price.Valid, func(want string) bool {
			d, err := decimal.NewFromString(strings.TrimSpace(want))
			return err == nil && d.Equal(p.Price.Decimal)
		}))
		skus = append(skus, oneOf(s.SKU, p.SKU != "", func(want string) bool { return want == p.SKU }))
	}
	writePredictions(t, "products", records)
	report(t, "price", prices, 0.83)
	report(t, "SKU", skus, 0.77)
}

// BenchmarkCorpus times each preset on an average page, already parsed.
func BenchmarkCorpus(b *testing.B) {
	for kind, preset := range map[string]func(sample){
		"articles": func(s sample) { Article(s.doc, s.URL, time.Now()) },
		"products": func(s sample) { Product(s.doc, s.URL) },
	} {
		b.Run(kind, func(b *testing.B) {
			samples := corpus(b, kind)
			for i := 0; b.Loop(); i++ {
				preset(samples[i%len(samples)])
			}
		})
	}
}
