package frontier

import (
	"context"
	"slices"

	"trawl/internal/spec"
	"trawl/internal/store"
)

// A refund gives back what a batch took from max_pages and did not use.
type refund func(changed []store.Record) error

// screen drops the links that revisit: new or max_pages keep from getting a record.
func (b *Batch) screen(ctx context.Context, links []Link) ([]Link, refund, error) {
	none := func([]store.Record) error { return nil }
	s := b.plan.Spec
	incremental := s.Revisit == spec.RevisitNew && b.plan.Run.Iteration > 1
	if !incremental && s.Scope.MaxPages == 0 {
		return links, none, nil
	}
	records, err := b.frontier.env.Store.Records(ctx, b.plan.Run, b.ids(links))
	if err != nil {
		return nil, nil, err
	}
	var kept, fresh []Link
	for i, r := range records {
		if r.State == store.Absent {
			fresh = append(fresh, links[i])
		} else {
			kept = append(kept, links[i])
		}
	}
	if incremental {
		if fresh, err = b.unvisited(ctx, fresh); err != nil {
			return nil, nil, err
		}
	}
	if s.Scope.MaxPages == 0 {
		return append(kept, fresh...), none, nil
	}
	fresh, giveBack, err := b.afford(ctx, fresh)
	return append(kept, fresh...), giveBack, err
}

// unvisited drops the pages that an earlier iteration stored. Sources are read every time.
func (b *Batch) unvisited(ctx context.Context, links []Link) ([]Link, error) {
	keys := make([]store.CellKey, len(links))
	for i, l := range links {
		keys[i] = store.CellKey{Row: l.URL.Key(), Family: spec.Contents}
	}
	cells, err := b.frontier.env.Store.CellsAt(ctx, b.plan.Crawl.CrawlRef, keys)
	if err != nil {
		return nil, err
	}
	var kept []Link
	for i, l := range links {
		if cells[i].Time.IsZero() || l.CarriedOver || rank[l.Kind] >= rank[store.Seed] {
			kept = append(kept, l)
		}
	}
	return kept, nil
}

// costsPage reports whether a new record counts toward max_pages. A redirect's target takes its source's place.
func costsPage(kind store.Kind, via []store.ID) bool {
	return len(via) == 0 && kind != store.Asset && kind != store.Sitemap && kind != store.Feed
}

// afford takes pages from the run's budget before they are admitted, so that no number of workers passes it.
func (b *Batch) afford(ctx context.Context, links []Link) ([]Link, refund, error) {
	var free, paid []Link
	for _, l := range links {
		if costsPage(l.Kind, l.Via) {
			paid = append(paid, l)
		} else {
			free = append(free, l)
		}
	}
	docs, name := b.frontier.env.Store, store.IterationName(b.plan.Run.Iteration)
	budgets := store.NewSet[int64](docs, b.plan.Run.Crawl, "budgets")
	var taken int64
	b.frontier.budget.Lock()
	_, err := budgets.Update(ctx, name, func(used *int64, _ bool) error {
		if taken = min(int64(len(paid)), max(0, b.plan.Spec.Scope.MaxPages-*used)); taken == 0 {
			return store.Unchanged
		}
		*used += taken
		return nil
	})
	if err == nil && taken < int64(len(paid)) && !b.plan.Iteration.Limited {
		_, err = Edit(ctx, docs, b.plan.Crawl, b.plan.Run.Iteration, func(it *store.Iteration) error {
			it.Limited = true
			return nil
		})
	}
	if err != nil {
		b.frontier.budget.Unlock()
		return nil, nil, err
	}
	paid = paid[:taken]
	ids := b.ids(paid)
	return append(free, paid...), func(changed []store.Record) error {
		defer b.frontier.budget.Unlock()
		unused := taken
		for _, r := range changed {
			if slices.Contains(ids, r.ID) {
				unused--
			}
		}
		if unused == 0 {
			return nil
		}
		_, err := budgets.Update(ctx, name, func(used *int64, _ bool) error { *used -= unused; return nil })
		return err
	}, nil
}
