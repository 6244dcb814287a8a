//go:build corpus

package sitemap

import (
	"encoding/json"
	"testing"

	"trawl/internal/corpustest"
)

// TestCorpus counts the URLs in the test files of crawler-commons.
func TestCorpus(t *testing.T) {
	var counts map[string]int
	if err := json.Unmarshal(corpustest.Read(t, "sitemaps/expected-counts.json"), &counts); err != nil {
		t.Fatal(err)
	}
	for name, want := range counts {
		got, err := readAll(string(corpustest.Read(t, "sitemaps/"+name)))
		if len(got) != want || err != nil {
			t.Errorf("%s: %d URLs, %v; want %d", name, len(got), err, want)
		}
	}
	t.Logf("%d files", len(counts))
}
