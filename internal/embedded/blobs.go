package embedded

import (
	"bytes"
	"context"

	"github.com/google/uuid"

	"trawl/internal/pack"
	"trawl/internal/store"
)

// A blob's key leads to a number, and the number to its data. Numbers rise with time, so that new data never
// falls between old data, and Pebble has no reason to merge it.

// numberBodies gives this opening of the store its own range of numbers.
func (s *Store) numberBodies() error {
	return s.update(context.Background(), nil, lazy, func(t *txn) error {
		s.nextBody = t.add(startsKind.of(uuid.Nil), 1) << 36
		return nil
	})
}

// add adds n to a counter, once in a txn, and returns the sum.
func (t *txn) add(k key, n int64) int64 {
	n += t.counter(k)
	var w pack.Writer
	w.Int64(n)
	t.set(k, w)
	return n
}

func (t *txn) counter(k key) int64 {
	v, _ := t.get(k)
	return pack.NewReader(v).Int64()
}

func blobKey(c store.CrawlRef, name string) key { return append(blobKind.of(c.ID), name...) }

// findBody returns the key and size of a blob's data, or nil.
func (t *txn) findBody(c store.CrawlRef, name string) (key, int64) {
	v, ok := t.get(blobKey(c, name))
	if !ok {
		return nil, 0
	}
	r := pack.NewReader(v)
	return bodyKind.of(c.ID).number(r.Int64()), r.Int64()
}

// PutBlobs implements [store.Webtable].
func (s *Store) PutBlobs(ctx context.Context, c store.CrawlRef, blobs []store.Blob) error {
	return s.update(ctx, &s.blobsMu, lazy, func(t *txn) error {
		bodies := bodyKind.of(c.ID)
		done := make(map[string]bool, len(blobs))
		var w pack.Writer
		for _, blob := range blobs {
			if done[blob.Key] {
				continue
			}
			done[blob.Key] = true
			if old, _ := t.findBody(c, blob.Key); old != nil {
				t.delete(old)
			}
			s.nextBody++
			w = w[:0]
			w.Int64(s.nextBody)
			w.Int(len(blob.Data))
			t.set(blobKey(c, blob.Key), w)
			t.set(bodies.number(s.nextBody), blob.Data)
		}
		return nil
	})
}

// Blob implements [store.Webtable].
func (s *Store) Blob(ctx context.Context, c store.CrawlRef, name string) (data []byte, err error) {
	err = s.view(ctx, func(t *txn) error {
		body, _ := t.findBody(c, name)
		if body == nil {
			return store.ErrNotFound
		}
		v, _ := t.get(body)
		data = bytes.Clone(v)
		return nil
	})
	return data, err
}

// DeleteBlobs implements [store.Webtable].
func (s *Store) DeleteBlobs(ctx context.Context, c store.CrawlRef, names []string) error {
	return s.update(ctx, &s.blobsMu, lazy, func(t *txn) error {
		var freed int64
		for _, name := range names {
			if body, size := t.findBody(c, name); body != nil {
				t.delete(blobKey(c, name))
				t.delete(body)
				freed += size
			}
		}
		if freed == 0 {
			return nil
		}
		return s.noteGarbage(t, c, freed)
	})
}

// garbageShare is the part of a crawl's bodies, one in so many, that must be dead to be worth rewriting the rest.
const garbageShare = 10

func (s *Store) noteGarbage(t *txn, c store.CrawlRef, freed int64) error {
	bodies := bodyKind.of(c.ID)
	size, err := t.db.EstimateDiskUsage(bodies, bodies.end())
	if garbage := t.add(garbageKind.of(c.ID), freed); garbage*garbageShare > int64(size) {
		t.delete(garbageKind.of(c.ID))
		for _, k := range [...]kind{bodyKind, blobKind, cellKind} {
			s.reclaimer.add(k.of(c.ID))
		}
	}
	return err
}
