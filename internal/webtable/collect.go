package webtable

import (
	"context"
	"slices"
	"time"

	"trawl/internal/spec"
	"trawl/internal/store"
)

// Freed counts what a collection removed.
type Freed struct {
	Iterations int   // whose records were dropped
	Cells      int64 // versions, in all families
	Bodies     int64
	Bytes      int64 // of those bodies, as stored
}

// Collect deletes what the spec's keep no longer wants, and nothing if it has none. It reads every cell of the
// families that have a limit. It is safe beside running fetchers, and to repeat after an error.
func (t *Table) Collect(ctx context.Context, c store.Crawl, s *spec.Spec, now time.Time) (Freed, error) {
	g := &collection{Table: t, crawl: c.CrawlRef, now: now}
	if err := g.iterations(ctx, s.Keep.Retention); err != nil {
		return g.freed, err
	}
	for _, f := range s.Families {
		var err error
		switch limited := f.Keep != (spec.Retention{}); {
		case f.Name == spec.Contents && (limited || s.Keep.Raw > 0):
			err = g.contents(ctx, f.Keep, s.Keep.Raw)
		case limited:
			err = g.family(ctx, f)
		}
		if err != nil {
			return g.freed, err
		}
	}
	return g.freed, nil
}

type collection struct {
	*Table
	crawl store.CrawlRef
	now   time.Time
	freed Freed
}

// outlived reports whether something of this time, with so many newer ones, is past the limits.
func (g *collection) outlived(keep spec.Retention, newer int, t time.Time) bool {
	return keep.Versions > 0 && newer >= keep.Versions || keep.Age > 0 && g.now.Sub(t) > keep.Age
}

func (g *collection) run(it store.Iteration) store.Run {
	return store.Run{Crawl: g.crawl.ID, Iteration: it.Number}
}

// iterations drops the records of old iterations. The newest always stays, and so does one in which a stored
// page waits for a person.
func (g *collection) iterations(ctx context.Context, keep spec.Retention) error {
	set := store.Iterations(g.store, g.crawl.ID)
	all, err := set.All(ctx)
	if err != nil {
		return err
	}
	slices.Reverse(all)
	for newer, it := range all {
		if newer == 0 || it.Active() || !g.outlived(keep, newer, it.Ended) {
			continue
		}
		tally, err := g.store.Tally(ctx, g.run(it))
		if err != nil {
			return err
		}
		if !it.Collected {
			if it, err = g.retire(ctx, it, tally); err != nil {
				return err
			}
		}
		if it.Collected && tally.Found() > 0 {
			if err := g.store.DropRecords(ctx, g.run(it)); err != nil {
				return err
			}
			g.freed.Iterations++
		}
	}
	return nil
}

// retire marks an iteration as collected, unless it has a stuck page or someone reopens it first.
func (g *collection) retire(ctx context.Context, it store.Iteration, tally store.Tally) (store.Iteration, error) {
	if tally.Stuck > 0 {
		for r, err := range g.store.Scan(ctx, g.run(it), false) {
			if err != nil || r.State == store.Stuck && !r.Fetched.IsZero() {
				return it, err
			}
		}
	}
	return store.Iterations(g.store, g.crawl.ID).Update(ctx, store.IterationName(it.Number), func(now *store.Iteration, exists bool) error {
		if !exists || now.Active() || now.Fence != it.Fence || now.HeldUntil.After(g.now) {
			return store.Unchanged
		}
		now.Collected = true
		return nil
	})
}

// family trims a family other than contents.
func (g *collection) family(ctx context.Context, f spec.Family) error {
	if f.Name == spec.Anchor {
		f.Keep.Versions = 1 // the others lost a race
	}
	for batch, err := range batches(columns(g.store.AllCells(ctx, g.crawl, f.Name))) {
		if err != nil {
			return err
		}
		var doomed []store.CellKey
		for _, column := range batch {
			for newer, cell := range column {
				written := cell.Time
				if f.Name == spec.Anchor {
					a, err := decodeAnchor(cell)
					if err != nil {
						return err
					}
					written = a.Seen
				}
				// A language is written only when it changes, so an old one is still true.
				if current := f.Name == spec.Language && newer == 0; !current && g.outlived(f.Keep, newer, written) {
					doomed = append(doomed, cell.CellKey)
				}
			}
		}
		if err := g.deleteCells(ctx, doomed); err != nil {
			return err
		}
	}
	return nil
}

func (g *collection) deleteCells(ctx context.Context, keys []store.CellKey) error {
	err := g.store.DeleteCells(ctx, g.crawl, keys)
	if err == nil {
		g.freed.Cells += int64(len(keys))
	}
	return err
}
