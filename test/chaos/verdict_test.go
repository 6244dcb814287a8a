package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/control"
	"trawl/internal/store"
	"trawl/services/api"
)

var selection = control.Selection{Crawl: crawl}

// A result is what a user can read of a finished crawl.
type result struct {
	counts  store.Counts
	facts   map[string]int // each record and each row as a line of text, and how often it occurs
	fetched map[string]time.Time
}

func readResult(t *testing.T, c *api.Client, s *site) result {
	t.Helper()
	status, err := latest(t, c)
	must(t, err)
	if status.State != store.Finished || status.Iteration != 1 {
		t.Fatalf("iteration %d is %s: %s", status.Iteration, status.State, status.Counts)
	}
	r := result{status.Counts, map[string]int{}, map[string]time.Time{}}
	for u, err := range api.URLs.Do(t.Context(), c, control.URLQuery{Selection: selection}) {
		must(t, err)
		fact := fmt.Sprintf("%s is %s (%d %s)", u.URL, u.State, u.Status, u.Reason)
		if s.shape.depth > 0 { // otherwise it is that of the first link to arrive
			fact += fmt.Sprint(" at depth ", u.Depth)
		}
		r.facts[s.anonymous(fact)]++
		r.fetched[u.URL] = u.Fetched
	}
	var export bytes.Buffer
	must(t, api.Export.Do(t.Context(), c, control.ExportRequest{Selection: selection, Format: "jsonl"}, &export))
	for line := range bytes.Lines(export.Bytes()) {
		var row struct {
			Page string `json:"page_url"`
			Text string `json:"text"`
		}
		must(t, json.Unmarshal(line, &row))
		r.facts[fmt.Sprintf("%s has the row %.30s (%x)", s.anonymous(row.Page), row.Text, crc32.ChecksumIEEE([]byte(row.Text)))]++
	}
	return r
}

func latest(t *testing.T, c *api.Client) (control.Status, error) {
	for status, err := range api.Watch.Do(t.Context(), c, selection) {
		return status, err
	}
	return control.Status{}, store.ErrNotFound
}

// mustEqual fails for any record or row that is lost, doubled, different or unfinished.
func (got result) mustEqual(t *testing.T, want result) {
	t.Helper()
	if got.counts != want.counts {
		t.Errorf("the counts are %s; without faults, %s", got.counts, want.counts)
	}
	all := maps.Clone(want.facts)
	maps.Copy(all, got.facts)
	var wrong []string
	for _, fact := range slices.Sorted(maps.Keys(all)) {
		if got.facts[fact] != want.facts[fact] {
			wrong = append(wrong, fmt.Sprintf("%d times, not %d: %s", got.facts[fact], want.facts[fact], fact))
		}
	}
	if len(wrong) > 0 {
		t.Errorf("%d differences from a run without faults:\n%s", len(wrong), strings.Join(wrong[:min(len(wrong), 12)], "\n"))
	}
}

// A licence is what a kind of fault excuses in a site's log.
type licence struct {
	// unseen is how many requests to a host may have been on their way when another arrived. Fake time has none.
	unseen int
	// survives means that a fetcher lived through losing its sites, so that it may store a page after
	// its successor has asked for it.
	survives bool
	// late is how many requests a frozen fetcher had taken up and not yet sent.
	late int
}

// checkLog checks the site's side of a crawl, and returns how many requests the faults made it repeat.
func (s *site) checkLog(t *testing.T, got result, l licence) (repeats int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkCeiling(t, l.unseen)
	var late []string
	answered := map[string]time.Time{}
	for _, r := range s.log {
		// A record keeps the time of the answer that made it CRAWLED, to the millisecond.
		fetched := got.fetched[r.url]
		if r.stored || !l.survives && !fetched.IsZero() && r.at.Sub(fetched) > time.Millisecond {
			late = append(late, r.url)
			continue
		}
		if r.status == http.StatusInternalServerError || strings.HasSuffix(r.url, "/robots.txt") {
			continue
		}
		if before, again := answered[r.url]; again {
			repeats++
			if !slices.ContainsFunc(s.faults, func(f span) bool { return !f.to.Before(before) && !f.from.After(r.at) }) {
				t.Errorf("%s was asked for at %s and at %s, with no fault between", r.url, before.Format(time.StampMilli), r.at.Format(time.StampMilli))
			}
		}
		answered[r.url] = r.at
	}
	if len(late) > l.late {
		t.Errorf("%d pages were asked for after they were stored: %v", len(late), late[:min(len(late), 8)])
	}
	return repeats + len(late)
}

// checkCeiling checks every stretch of time, by running each host's requests through a leaky bucket.
func (s *site) checkCeiling(t *testing.T, unseen int) {
	t.Helper()
	gap := time.Second / time.Duration(s.shape.rate)
	var due [hostCount]time.Time
	for _, r := range s.log {
		early := due[r.host].Sub(r.at)
		if early > time.Duration(unseen)*gap {
			t.Errorf("%s was asked for at %s, %s ahead of its host's ceiling", r.url, r.at.Format(time.StampMilli), early)
			return
		}
		due[r.host] = r.at.Add(max(early, 0) + gap)
	}
}
