package frontier

import (
	"context"

	"trawl/internal/stage"
	"trawl/internal/store"
)

// A Revision is a change to some of a run's records.
type Revision struct {
	OpenOnly bool
	Wanted   func(*store.Record) (bool, error)
	// Edit is applied to each wanted record that has not moved on since the scan saw it.
	Edit func(*store.Record)
}

// Revise scans a run, edits the wanted records a batch at a time, issues those that are then open, and counts the edits.
func Revise(ctx context.Context, env stage.Env, run store.Run, rev Revision) (int, error) {
	var (
		ids     []store.ID
		scanned []store.Record
		total   int
	)
	flush := func() error {
		changed, err := env.Store.Change(ctx, run, ids, func(i int, r *store.Record) bool {
			if !r.At(scanned[i].State, scanned[i].Generation) || !r.Updated.Equal(scanned[i].Updated) {
				return false
			}
			rev.Edit(r)
			return true
		})
		if err != nil {
			return err
		}
		total, ids, scanned = total+len(changed), ids[:0], scanned[:0]
		return Issue(ctx, env.Bus, run, changed)
	}
	for r, err := range env.Store.Scan(ctx, run, rev.OpenOnly) {
		wanted := false
		if err == nil {
			wanted, err = rev.Wanted(&r)
		}
		if err == nil && wanted {
			if ids, scanned = append(ids, r.ID), append(scanned, r); len(ids) == admitBatch {
				err = flush()
			}
		}
		if err != nil {
			return total, err
		}
	}
	err := flush()
	return total, err
}
