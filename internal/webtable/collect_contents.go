package webtable

import (
	"context"
	"slices"
	"time"

	"trawl/internal/spec"
	"trawl/internal/store"
)

// A fetcher may point a new version at the bodies of the latest one that it read. Three rules keep those alive:
//
//   - Cells are read before records, and a row is left alone if its record is queued or names a newer version.
//   - A body goes only when no remaining version can hand it on.
//   - The latest version is first marked as expiring, which stops the sharing. Its bodies go in a later pass.

// uploadGrace is longer than any fetch lasts. An upload that is older and has no version was cut off by a crash.
const uploadGrace = 24 * time.Hour

// A history is a row's versions, newest first.
type history struct {
	row      string
	versions []Version
	busy     bool        // a fetcher or an import may be adding to it
	needed   []time.Time // versions that unfinished records name
}

// A verdict is what to do with some rows.
type verdict struct {
	free    []Body
	rewrite []store.Cell
	remove  []store.CellKey
	lost    []Version // those whose records must be told
	again   bool      // another pass will free more
}

func (g *collection) contents(ctx context.Context, keep spec.Retention, raw time.Duration) error {
	for again, pass := true, 0; again && pass < 2; pass++ {
		again = false
		for batch, err := range batches(columns(g.store.AllCells(ctx, g.crawl, spec.Contents))) {
			if err != nil {
				return err
			}
			rows, err := g.candidates(ctx, batch, keep, raw)
			if err != nil {
				return err
			}
			if err := g.findNeeds(ctx, rows); err != nil {
				return err
			}
			var v verdict
			for _, h := range rows {
				g.judge(&v, h, keep, raw)
			}
			if err := g.carryOut(ctx, v); err != nil {
				return err
			}
			again = again || v.again
		}
	}
	return nil
}

// candidates returns the rows that have something to free unless a record needs it, and settles old uploads.
func (g *collection) candidates(ctx context.Context, batch [][]store.Cell, keep spec.Retention, raw time.Duration) ([]history, error) {
	var rows []history
	for _, column := range batch {
		if column[0].Column != versionColumn {
			if err := g.settleUpload(ctx, column[0].CellKey); err != nil {
				return nil, err
			}
			continue
		}
		h := history{row: column[0].Row}
		for _, cell := range column {
			v, err := decodeVersion(cell)
			if err != nil {
				return nil, err
			}
			h.versions = append(h.versions, v)
		}
		var v verdict
		if g.judge(&v, h, keep, raw); len(v.rewrite)+len(v.remove) > 0 {
			rows = append(rows, h)
		}
	}
	return rows, nil
}

func (g *collection) settleUpload(ctx context.Context, mark store.CellKey) error {
	if g.now.Sub(mark.Time) < uploadGrace {
		return nil
	}
	key := uploaded(mark).key
	for cell, err := range g.store.Cells(ctx, g.crawl, spec.Contents, mark.Row) {
		if err != nil {
			return err
		}
		if cell.Column != versionColumn {
			continue
		}
		if v, err := decodeVersion(cell); err != nil {
			return err
		} else if v.Body.key == key || v.Rendered.key == key {
			return g.store.DeleteCells(ctx, g.crawl, []store.CellKey{mark})
		}
	}
	return g.abandon(ctx, g.crawl, []store.CellKey{mark})
}

// findNeeds asks every iteration that may have unfinished records what it needs of the rows.
func (g *collection) findNeeds(ctx context.Context, rows []history) error {
	if len(rows) == 0 {
		return nil
	}
	all, err := store.Iterations(g.store, g.crawl.ID).All(ctx)
	if err != nil {
		return err
	}
	for n, it := range all {
		active := it.Active() || it.HeldUntil.After(g.now)
		settled := !active && n < len(all)-1 && it.Ended.Before(g.now) && it.Counts.Found() > 0 && it.Counts.Crawled+it.Counts.Stuck == 0
		if it.Collected || settled {
			continue
		}
		ids := make([]store.ID, len(rows))
		for i, h := range rows {
			ids[i] = g.run(it).ID(h.versions[0].URL.String())
		}
		records, err := g.store.Records(ctx, g.run(it), ids)
		if err != nil {
			return err
		}
		for i, r := range records {
			h := &rows[i]
			h.busy = h.busy || active && (r.State == store.Queued || it.Imported) || r.Fetched.After(h.versions[0].Time)
			if r.State.Open() || r.State == store.Stuck {
				h.needed = append(h.needed, r.Fetched)
			}
		}
	}
	return nil
}

// judge adds to out what the limits allow for one row.
func (g *collection) judge(out *verdict, h history, keep spec.Retention, raw time.Duration) {
	if h.busy {
		return
	}
	spared := map[string]bool{"": true}
	var removed, stripped []Version
	for newer, v := range h.versions {
		needed := slices.ContainsFunc(h.needed, v.Time.Equal)
		switch stale := v.life == expiring || raw > 0 && g.now.Sub(v.Time) > raw; {
		case !needed && newer > 0 && g.outlived(keep, newer, v.Time):
			removed = append(removed, v)
			continue
		case v.life == collected:
			continue
		case needed || !stale:
		case newer == 0 && v.life == live:
			v.life, out.again = expiring, true
			out.rewrite = append(out.rewrite, v.cell(h.row))
		default:
			stripped = append(stripped, v)
			continue
		}
		spared[v.Body.key], spared[v.Rendered.key] = true, true
	}
	for _, v := range removed {
		out.remove = append(out.remove, versionKey(h.row, v.Time))
	}
	// A version stays readable for as long as a newer one keeps its body.
	stripped = slices.DeleteFunc(stripped, func(v Version) bool {
		return spared[v.Body.key] && spared[v.Rendered.key]
	})
	for _, v := range stripped {
		v.life = collected
		out.rewrite = append(out.rewrite, v.cell(h.row))
	}
	for _, v := range slices.Concat(removed, stripped) {
		if v.life == collected {
			continue
		}
		out.lost = append(out.lost, v)
		for _, b := range v.bodies() {
			if !spared[b.key] {
				spared[b.key] = true
				out.free = append(out.free, b)
			}
		}
	}
}

// carryOut changes the cells last, so that after a crash they still lead to whatever is left.
func (g *collection) carryOut(ctx context.Context, v verdict) error {
	if err := g.tellRecords(ctx, v.lost); err != nil {
		return err
	}
	keys := map[blobs][]string{}
	for _, b := range v.free {
		place, err := g.place(b)
		if err != nil {
			return err
		}
		keys[place] = append(keys[place], b.chunkKeys()...)
		g.freed.Bodies++
		g.freed.Bytes += b.Stored
	}
	for place, keys := range keys {
		if err := place.DeleteBlobs(ctx, g.crawl, keys); err != nil {
			return err
		}
	}
	if err := g.store.PutCells(ctx, g.crawl, v.rewrite, v.again); err != nil {
		return err
	}
	return g.deleteCells(ctx, v.remove)
}

// tellRecords sets Deleted in the records that name these versions.
func (g *collection) tellRecords(ctx context.Context, lost []Version) error {
	fetched := map[store.Run]map[store.ID][]time.Time{}
	for _, v := range lost {
		run := store.Run{Crawl: g.crawl.ID, Iteration: v.Iteration}
		if fetched[run] == nil {
			fetched[run] = map[store.ID][]time.Time{}
		}
		id := run.ID(v.URL.String())
		fetched[run][id] = append(fetched[run][id], v.Time)
	}
	for run, times := range fetched {
		ids := make([]store.ID, 0, len(times))
		for id := range times {
			ids = append(ids, id)
		}
		_, err := g.store.Change(ctx, run, ids, func(i int, r *store.Record) bool {
			if r.Deleted || !slices.ContainsFunc(times[ids[i]], r.Fetched.Equal) {
				return false
			}
			r.Deleted = true
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}
