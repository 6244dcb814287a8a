package diff

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// rememberedPages covers the listings above the pages in hand.
const rememberedPages = 1 << 15

// reach tells the pages whose fate the second iteration knows from those that it failed on or never came to.
type reach struct {
	records  store.Records
	from, to store.Run
	complete bool // the second iteration went wherever links led
	known    *lru.Cache[string, bool]
}

func newReach(ctx context.Context, s store.Store, crawl store.Crawl, from, to int) (*reach, error) {
	var both [2]store.Iteration
	for i, n := range [...]int{from, to} {
		if n < 1 || n > crawl.Latest.Number {
			return nil, fmt.Errorf("iteration %d %w: %s has had %d", n, store.ErrNotFound, crawl.Name, crawl.Latest.Number)
		}
		var err error
		if both[i], err = plan.Iteration(ctx, s, crawl, n); err != nil {
			return nil, err
		}
	}
	sp, err := plan.Spec(crawl, spec.Overrides{})
	if err != nil {
		return nil, err
	}
	known, err := lru.New[string, bool](rememberedPages)
	return &reach{
		records: s, from: store.Run{Crawl: crawl.ID, Iteration: from}, to: store.Run{Crawl: crawl.ID, Iteration: to},
		complete: sp.Revisit != spec.RevisitNew && covers(both[1], both[0]), known: known,
	}, err
}

// covers reports whether the lack of a record in an iteration means that no link led to the page.
func covers(it, other store.Iteration) bool {
	scope := func(o spec.Overrides) spec.Overrides {
		return spec.Overrides{Include: o.Include, Exclude: o.Exclude, Depth: o.Depth}
	}
	narrowed := !reflect.ValueOf(scope(it.Overrides)).IsZero() && !reflect.DeepEqual(scope(it.Overrides), scope(other.Overrides))
	forgotFailures := it.Collected && it.Counts.Stuck+it.Counts.Skipped > 0
	return it.Phase == store.Finished && !it.Limited && !narrowed && !forgotFailures
}

// judge turns the removals that are not certain into Unknown.
func (r *reach) judge(ctx context.Context, changes []Change) error {
	var pages []string
	for _, c := range changes {
		if c.Kind == Removed {
			pages = append(pages, c.Old.PageURL)
		}
	}
	known, err := r.knows(ctx, pages)
	for i, c := range changes {
		if c.Kind == Removed && !known[c.Old.PageURL] {
			changes[i].Kind = Unknown
		}
	}
	return err
}

// knows reports for each page whether the second iteration knows its fate. Of a page that it has no record of,
// it knows as much as of the page that used to lead there: the products under a listing that failed are not removed.
func (r *reach) knows(ctx context.Context, pages []string) (map[string]bool, error) {
	known := map[string]bool{}
	var unseen, absent []string
	for _, page := range slices.Compact(slices.Sorted(slices.Values(pages))) {
		var seen bool
		if known[page], seen = r.known.Get(page); !seen {
			unseen = append(unseen, page)
		}
	}
	records, err := r.read(ctx, r.to, unseen)
	if err != nil {
		return nil, err
	}
	for page, record := range records {
		known[page] = settled(record)
		if record.State == store.Absent && r.complete {
			known[page], absent = true, append(absent, page)
		}
		r.known.Add(page, known[page]) // already now, which ends any loop of parents
	}
	if records, err = r.read(ctx, r.from, absent); err != nil {
		return nil, err
	}
	maps.DeleteFunc(records, func(_ string, record store.Record) bool { return record.Parent == "" })
	if len(records) == 0 {
		return known, nil
	}
	var parents []string
	for _, record := range records {
		parents = append(parents, record.Parent)
	}
	above, err := r.knows(ctx, parents)
	for page, record := range records {
		known[page] = above[record.Parent]
		r.known.Add(page, known[page])
	}
	return known, err
}

func (r *reach) read(ctx context.Context, run store.Run, pages []string) (map[string]store.Record, error) {
	if len(pages) == 0 {
		return nil, nil
	}
	ids := make([]store.ID, len(pages))
	for i, page := range pages {
		ids[i] = run.ID(weburl.Stored(page).Canonical())
	}
	records, err := r.records.Records(ctx, run, ids)
	byPage := map[string]store.Record{}
	for i, record := range records {
		byPage[pages[i]] = record
	}
	return byPage, err
}

// settled reports whether a page was read, or is known to be gone or moved.
func settled(r store.Record) bool {
	moved := r.Status/100 == 3 && r.Status != http.StatusNotModified
	return r.State == store.Processed ||
		r.State == store.Skipped && (r.Status == http.StatusNotFound || r.Status == http.StatusGone || moved)
}
