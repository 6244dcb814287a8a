// Package e2e tests trawl as its users meet it: as commands, in both modes.
package e2e

import (
	"slices"
	"strings"
	"testing"

	"trawl/internal/cli"
	"trawl/internal/trawltest"
)

func TestMain(m *testing.M) { trawltest.Main(m, cli.Main) }

// TestWorkflows shares one installation in each mode, since a new keyspace costs seconds.
func TestWorkflows(t *testing.T) {
	trawltest.BothModes(t, func(t *testing.T, tr *trawltest.Trawl) {
		t.Parallel()
		for _, w := range []struct {
			name string
			run  func(*testing.T, *trawltest.Trawl)
		}{
			{"every URL has a fate", everyURLHasAFate},
			{"sources", sitemapsFeedsAndLists},
			{"interrupt and resume", interruptAndResume},
			{"retry", retryStuckURLs},
			{"blocked drift", blockedDriftIsMendedByReparse},
			{"collapsed selector", collapsedSelectorIsReported},
			{"history", historyAndDiff},
			{"archive", deepCopyRoundTrip},
			{"control", pauseResumeCancelRemove},
			{"scripted pages", scriptedPages},
		} {
			t.Run(w.name, func(t *testing.T) { w.run(t, tr.For(t)) })
		}
	})
}

// fast is the politeness of a site that the test itself serves.
const fast = "politeness: {rate: unlimited, connections: 8}\n"

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// sameSet compares lists, whatever their order.
func sameSet(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

type titled struct {
	Title string `json:"title"`
}

// titles exports a crawl's titles.
func titles(tr *trawltest.Trawl, crawl string, flags ...string) (all []string) {
	for _, row := range trawltest.JSON[titled](tr, append([]string{"export", crawl}, flags...)...) {
		all = append(all, row.Title)
	}
	return all
}
