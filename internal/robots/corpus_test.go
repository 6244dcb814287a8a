//go:build corpus

package robots

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"trawl/internal/corpustest"
	"trawl/internal/weburl"
)

// TestCorpus runs the standard rows of Google's robotstxt-spec-test.
func TestCorpus(t *testing.T) {
	// These rows predate RFC 9309, 2.2.2, and expect the opposite of it.
	againstRFC := []int{111, 113, 114, 194, 200, 204, 345}
	n, checked := 0, 0
	for line := range bytes.Lines(corpustest.Read(t, "robots/robots.jsonl")) {
		n++
		var row struct {
			File    []byte `json:"robotstxt_base64"`
			Agent   string `json:"useragent"`
			URL     string `json:"url"`
			Allowed bool   `json:"allowed"`
			Kind    string `json:"standard_or_google_specific"`
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		if row.Kind != "standard" {
			continue
		}
		checked++
		u, err := weburl.Parse(row.URL)
		if err != nil {
			t.Errorf("row %d: %q: %v", n, row.URL, err)
		}
		want := row.Allowed != slices.Contains(againstRFC, n)
		if got := parseFor(row.Agent, row.File).Allowed(u); got != want {
			t.Errorf("row %d: %s may fetch %s = %v, want %v", n, row.Agent, u, got, want)
		}
	}
	t.Logf("%d standard rows", checked)
}
