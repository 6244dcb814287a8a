package embedded

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"trawl/internal/store"
)

// with runs f unless the store is closed or has failed. f must not call with.
func (s *Store) with(ctx context.Context, f func(db *pebble.DB) error) error {
	s.use.RLock()
	defer s.use.RUnlock()
	if err := cmp.Or(s.disk.err(), ctx.Err()); err != nil {
		return err
	}
	if s.db == nil {
		return errClosed
	}
	err := f(s.db)
	return cmp.Or(s.disk.err(), err)
}

// A txn reads the store as it was at the first read, and collects writes.
type txn struct {
	*pebble.Batch
	db     *pebble.DB
	cursor *pebble.Iterator
	err    error // the first failure of a read

	onApply func() // if set, called once the writes are visible, while the lock is still held
}

// seek returns the first entry at or after key that has key's prefix, as [split] defines it. The slices are
// valid until the next read, and nil if there is none.
func (t *txn) seek(key []byte) (k, v []byte) {
	if t.cursor == nil && t.err == nil {
		t.cursor, t.err = t.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	}
	if t.err != nil {
		return nil, nil
	}
	return t.entry(t.cursor.SeekPrefixGE(key))
}

// next returns the entry after the one that seek or next found.
func (t *txn) next() (k, v []byte) { return t.entry(t.cursor.Next()) }

func (t *txn) entry(found bool) (k, v []byte) {
	if !found {
		t.err = t.cursor.Error()
		return nil, nil
	}
	if v, t.err = t.cursor.ValueAndErr(); t.err != nil {
		return nil, nil
	}
	return t.cursor.Key(), v
}

// get returns a key's value, which is valid until the next read.
func (t *txn) get(key []byte) (value []byte, ok bool) {
	if k, v := t.seek(key); bytes.Equal(k, key) {
		return v, true
	}
	return nil, false
}

// A batch with no index cannot fail to take a write.
func (t *txn) set(key, value []byte) { _ = t.Set(key, value, nil) }
func (t *txn) delete(key []byte)     { _ = t.Delete(key, nil) }
func (t *txn) deleteAll(prefix key)  { _ = t.DeleteRange(prefix, prefix.end(), nil) }

// durability says whether a write waits for the disk.
type durability bool

const (
	lazy   durability = false
	synced durability = true
)

// update runs f and applies its writes atomically, holding mu, if there is one, until they are visible.
func (s *Store) update(ctx context.Context, mu *sync.Mutex, d durability, f func(t *txn) error) error {
	return s.with(ctx, func(db *pebble.DB) error {
		t := &txn{db: db, Batch: db.NewBatch(pebble.WithMaxRetainedSizeBytes(2 * store.MaxBlob))}
		defer t.Close()
		applied, err := s.apply(t, mu, d, f)
		if applied && d == synced {
			return t.SyncWait()
		}
		return err
	})
}

func (s *Store) apply(t *txn, mu *sync.Mutex, d durability, f func(t *txn) error) (applied bool, err error) {
	if mu != nil {
		mu.Lock()
		defer mu.Unlock()
	}
	if err := t.run(f); err != nil || t.Empty() {
		return false, err
	}
	s.written.Add(int64(t.Len()))
	if d == synced {
		err = t.db.ApplyNoSyncWait(t.Batch, pebble.Sync)
	} else {
		err = t.db.Apply(t.Batch, pebble.NoSync)
	}
	if err == nil && t.onApply != nil {
		t.onApply()
	}
	return err == nil, err
}

func (t *txn) run(f func(t *txn) error) error {
	defer func() {
		if t.cursor != nil {
			_ = t.cursor.Close() // its error is in t.err
		}
	}()
	err := f(t)
	return cmp.Or(t.err, err)
}

// view runs f, which only reads.
func (s *Store) view(ctx context.Context, f func(t *txn) error) error {
	return s.with(ctx, func(db *pebble.DB) error { return (&txn{db: db}).run(f) })
}

// A scan reads this much at a time, and holds nothing in between: its caller may be slow, or use the store.
const (
	pageEntries = 1024
	pageBytes   = 1 << 20
)

// errSkip from a scan's decode leaves the entry out.
var errSkip = errors.New("skip")

// scan yields what decode makes of each entry with the prefix, in key order. decode must copy what it keeps.
func scan[T any](ctx context.Context, s *Store, prefix key, decode func(t *txn, k, v []byte) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var page []T
		for from := prefix; from != nil; {
			page = page[:0]
			err := s.view(ctx, func(t *txn) (err error) {
				from, err = t.each(from, prefix.end(), func(k, v []byte) error {
					item, err := decode(t, k, v)
					if err == nil {
						page = append(page, item)
					} else if !errors.Is(err, errSkip) {
						return err
					}
					return nil
				})
				return err
			})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}

// each calls f for a page of the entries from one key up to another, and returns where the next page starts, or nil.
func (t *txn) each(from, to key, f func(k, v []byte) error) (key, error) {
	it, err := t.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return nil, err
	}
	defer it.Close()
	entries, size := 0, 0
	for ok := it.First(); ok; ok = it.Next() {
		if entries == pageEntries || size >= pageBytes {
			return bytes.Clone(it.Key()), nil
		}
		v, err := it.ValueAndErr()
		if err == nil {
			err = f(it.Key(), v)
		}
		if err != nil {
			return nil, err
		}
		entries, size = entries+1, size+len(it.Key())+len(v)
	}
	return nil, it.Error()
}
