package cassandra

import (
	"context"
	"iter"
	"slices"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"trawl/internal/store"
)

// Records implements [store.Records].
func (s *Store) Records(ctx context.Context, run store.Run, ids []store.ID) ([]store.Record, error) {
	records := make([]store.Record, len(ids))
	wanted := make([]*store.Record, len(ids))
	for i, id := range ids {
		records[i].ID, wanted[i] = id, &records[i]
	}
	if err := s.find(ctx, bucket{Run: run}, wanted); err != nil {
		return nil, err
	}
	return records, nil
}

// find fills in the wanted records from the buckets below parent.
func (s *Store) find(ctx context.Context, parent bucket, wanted []*store.Record) error {
	byBucket := map[int64][]*store.Record{}
	for _, r := range wanted {
		number := s.trie.below(parent.number, r.ID)
		byBucket[number] = append(byBucket[number], r)
	}
	var reads [][]*store.Record
	for _, records := range byBucket {
		reads = append(reads, chunked(records, maxBatchRows)...)
	}
	return each(ctx, reads, func(ctx context.Context, wanted []*store.Record) error {
		b := bucket{parent.Run, s.trie.below(parent.number, wanted[0].ID)}
		ids := make([]store.ID, len(wanted))
		for i, r := range wanted {
			ids[i] = r.ID
		}
		h, held, err := s.readBucket(ctx, b, ids)
		if err != nil {
			return err
		}
		var deeper []*store.Record
		for _, r := range wanted {
			if row, ok := held[r.ID]; ok {
				if *r, err = row.decode(); err != nil {
					return err
				}
			} else if s.trie.full(h) {
				deeper = append(deeper, r)
			}
		}
		return s.find(ctx, b, deeper)
	})
}

// Scan implements [store.Records].
func (s *Store) Scan(ctx context.Context, run store.Run, openOnly bool) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for b, err := range s.buckets(ctx, run) {
			if err != nil {
				yield(store.Record{}, err)
				return
			}
			read := b.cql(selectStored+" AND id > ?", headerID)
			if openOnly {
				if b.counts[store.Queued]+b.counts[store.Crawled] == 0 {
					continue
				}
				// The filter runs within one bounded partition.
				read = b.cql(selectStored+" AND state >= ? AND state <= ? ALLOW FILTERING", int8(store.Queued), int8(store.Crawled))
			}
			for row, err := range selectRows(ctx, s.conn, read, scanStored) {
				var r store.Record
				if err == nil {
					r, err = row.decode()
				}
				if !yield(r, err) || err != nil {
					return
				}
			}
		}
	}
}

// Tally implements [store.Records].
func (s *Store) Tally(ctx context.Context, run store.Run) (store.Tally, error) {
	var tally store.Tally
	for b, err := range s.buckets(ctx, run) {
		if err != nil {
			return store.Tally{}, err
		}
		tally.Version += b.changes
		for state, n := range b.counts {
			tally.Add(store.State(state), n)
		}
	}
	return tally, nil
}

// DropRecords implements [store.Records].
func (s *Store) DropRecords(ctx context.Context, run store.Run) error {
	buckets, err := collect(s.buckets(ctx, run))
	if err != nil {
		return err
	}
	// Children go first, so that a drop that is cut short leaves none out of reach.
	for _, b := range slices.Backward(buckets) {
		if err := s.dropBucket(ctx, b.bucket); err != nil {
			return err
		}
	}
	return nil
}

// dropBucket is conditional because a plain delete has another clock, and might lose to the writes before it.
func (s *Store) dropBucket(ctx context.Context, b bucket) error {
	_, _, err := s.conditional(ctx, "records", b.cql("DELETE"+inBucket+" AND id = ? IF EXISTS", headerID), b.cql("DELETE"+inBucket))
	return err
}

func (s *Store) dropRuns(ctx context.Context, crawl uuid.UUID) error {
	scan := func(it *gocql.Iter, b *bucket) bool { return it.Scan((*[16]byte)(&b.Crawl), &b.Iteration, &b.number) }
	list := cql("SELECT DISTINCT crawl, iteration, bucket FROM records WHERE crawl = ? ALLOW FILTERING", crawl[:])
	buckets, err := collect(selectRows(ctx, s.conn, list, scan))
	if err != nil {
		return err
	}
	return each(ctx, buckets, s.dropBucket)
}
