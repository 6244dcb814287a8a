package cli

import (
	"testing"

	"trawl/internal/control"
	"trawl/internal/store"
)

func TestProgress(t *testing.T) {
	for want, s := range map[string]control.Status{
		"c: 7 processed, 4 to go, 2.0/s, at least 2s left": {State: store.Running},
		"c: 7 processed, 4 to go, 2.0/s, at id 7000000300": {State: store.Running, Cursor: new(int64(7000000300))},
		"c: 7 processed, 4 to go, paused":                  {State: store.Paused},
	} {
		s.Crawl, s.Counts = "c", store.Counts{Processed: 7, Queued: 4}
		if got := progress(s, 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
