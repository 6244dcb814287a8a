package fetcher

import (
	"testing"

	"trawl/internal/store"
)

func TestAPageOutlivesOnlyARetry(t *testing.T) {
	checked := store.Record{URL: "http://a.test/", State: store.Queued, Generation: 1}
	for name, tc := range map[string]struct {
		meanwhile func(*store.Record)
		kept      bool
	}{
		"an earlier failure was counted": {func(r *store.Record) { r.Attempts++; r.Reopen(store.Queued, "HTTP 500") }, true},
		"a person asked again":           {func(r *store.Record) { r.Reopen(store.Queued, "") }, false},
		"a redirect came back to it":     {func(r *store.Record) { r.Attempts++; r.Via = []store.ID{{}}; r.Reopen(store.Queued, "") }, false},
		"it became stuck":                {func(r *store.Record) { r.Attempts++; r.Move(store.Stuck, "HTTP 500") }, false},
	} {
		r := checked
		tc.meanwhile(&r)
		o := &outcome{fate: fateCrawled, fetched: store.Now(), record: &checked}
		if changed := o.apply(&r); changed != tc.kept || (r.State == store.Crawled) != tc.kept {
			t.Errorf("%s: changed is %v, and the record is %s", name, changed, r.State)
		}
	}
}
