package embedded

import (
	"bytes"
	"context"
	"iter"

	"trawl/internal/pack"
	"trawl/internal/store"
)

// record reads a record for a caller that holds the lock of s.recent.
func (s *Store) record(t *txn, run store.Run, id store.ID) (store.Record, error) {
	v, known := s.recent.stored.Get(recordRef{run, id})
	if !known {
		if v, known = t.get(recordKind.in(run).id(id)); known {
			s.recent.stored.Add(recordRef{run, id}, bytes.Clone(v))
		}
	}
	return store.DecodeRecord(id, v)
}

// Records implements [store.Records].
func (s *Store) Records(ctx context.Context, run store.Run, ids []store.ID) ([]store.Record, error) {
	records := make([]store.Record, len(ids))
	return records, s.view(ctx, func(t *txn) (err error) {
		s.recent.Lock()
		defer s.recent.Unlock()
		for i, id := range ids {
			if records[i], err = s.record(t, run, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// Change implements [store.Records]. The records, the index of open ones and the tally change as one.
func (s *Store) Change(ctx context.Context, run store.Run, ids []store.ID, edit func(int, *store.Record) bool) ([]store.Record, error) {
	changed := make([]store.Record, 0, len(ids))
	records, open := recordKind.in(run), openKind.in(run)
	err := s.update(ctx, &s.recent.Mutex, synced, func(t *txn) error {
		tally, err := t.tally(run)
		if err != nil {
			return err
		}
		var r store.Record
		var written [][]byte
		w := make(pack.Writer, 0, 512)
		for i, id := range ids {
			if r, err = s.record(t, run, id); err != nil {
				return err
			}
			was := r.State
			if !edit(i, &r) {
				continue
			}
			w = store.AppendRecord(w[:0], &r)
			t.set(records.id(id), w)
			if r.State.Open() && !was.Open() {
				t.set(open.id(id), nil)
			} else if was.Open() && !r.State.Open() {
				t.delete(open.id(id))
			}
			tally.Add(was, -1)
			tally.Add(r.State, 1)
			r.ID = id
			changed, written = append(changed, r), append(written, bytes.Clone(w))
		}
		if len(changed) > 0 {
			t.advanceTally(run, tally)
		}
		t.onApply = func() {
			for i, v := range written {
				s.recent.stored.Add(recordRef{run, changed[i].ID}, v)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return changed, nil
}

// Scan implements [store.Records].
func (s *Store) Scan(ctx context.Context, run store.Run, openOnly bool) iter.Seq2[store.Record, error] {
	prefix := recordKind.in(run)
	if !openOnly {
		return scan(ctx, s, prefix, func(_ *txn, k, v []byte) (store.Record, error) {
			return store.DecodeRecord(store.ID(k[len(prefix):]), v)
		})
	}
	return scan(ctx, s, openKind.in(run), func(t *txn, k, _ []byte) (store.Record, error) {
		id := store.ID(k[len(prefix):])
		v, _ := t.get(prefix.id(id))
		r, err := store.DecodeRecord(id, v)
		if err == nil && !r.State.Open() {
			err = errSkip
		}
		return r, err
	})
}

// Tally implements [store.Records]. It is always a snapshot.
func (s *Store) Tally(ctx context.Context, run store.Run) (tally store.Tally, err error) {
	err = s.view(ctx, func(t *txn) (err error) {
		tally, err = t.tally(run)
		return err
	})
	return tally, err
}

// DropRecords implements [store.Records].
func (s *Store) DropRecords(ctx context.Context, run store.Run) error {
	return s.update(ctx, &s.recent.Mutex, synced, func(t *txn) error {
		tally, err := t.tally(run)
		s.recent.stored.Purge()
		t.deleteAll(recordKind.in(run))
		t.deleteAll(openKind.in(run))
		t.advanceTally(run, store.Tally{Version: tally.Version})
		s.reclaimer.add(recordKind.in(run))
		return err
	})
}

func tallyFields(t *store.Tally) [6]*int64 {
	return [...]*int64{&t.Version, &t.Queued, &t.Crawled, &t.Processed, &t.Skipped, &t.Stuck}
}

func (t *txn) tally(run store.Run) (tally store.Tally, err error) {
	v, _ := t.get(tallyKind.in(run))
	r := pack.NewReader(v)
	for _, n := range tallyFields(&tally) {
		*n = r.Int64()
	}
	return tally, r.Err()
}

func (t *txn) advanceTally(run store.Run, tally store.Tally) {
	tally.Version++
	w := make(pack.Writer, 0, 64)
	for _, n := range tallyFields(&tally) {
		w.Int64(*n)
	}
	t.set(tallyKind.in(run), w)
}
