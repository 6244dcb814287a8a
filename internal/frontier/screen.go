package frontier

import (
	"context"

	"trawl/internal/spec"
	"trawl/internal/store"
)

// screen drops the links that revisit: new or max_pages keep from getting a record.
func (b *Batch) screen(ctx context.Context, links []Link) ([]Link, error) {
	s := b.plan.Spec
	incremental := s.Revisit == spec.RevisitNew && b.plan.Run.Iteration > 1
	if !incremental && s.Scope.MaxPages == 0 {
		return links, nil
	}
	records, err := b.frontier.env.Store.Records(ctx, b.plan.Run, b.ids(links))
	if err != nil {
		return nil, err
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
			return nil, err
		}
	}
	if s.Scope.MaxPages > 0 {
		fresh, err = b.afford(ctx, fresh)
	}
	return append(kept, fresh...), err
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
