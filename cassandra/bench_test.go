package cassandra

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

const benchBatch = 100

func pageURL(id store.ID) string { return "https://shop.example/category/products/" + id.String() }

func moveTo(state store.State) func(int, *store.Record) bool {
	return func(_ int, r *store.Record) bool {
		r.URL, r.Parent, r.Created = pageURL(r.ID), pageURL(r.ID), store.Now()
		r.Move(state, "")
		return true
	}
}

// inBatches shares b.N new ids among the stores, each of which works on one batch at a time.
func inBatches(b *testing.B, stores []*Store, run store.Run, work func(context.Context, *Store, []store.ID) error) {
	var next atomic.Int64
	b.ResetTimer()
	check(b, each(b.Context(), stores, func(ctx context.Context, s *Store) error {
		for {
			from := int(next.Add(benchBatch)) - benchBatch
			if from >= b.N {
				return nil
			}
			if err := work(ctx, s, idsOf(run, from, min(from+benchBatch, b.N))); err != nil {
				return err
			}
		}
	}))
}

var lifeOfARecord = []store.State{store.Queued, store.Crawled, store.Processed}

// BenchmarkRecordLayouts takes records through their three states. Each writer has connections of its own, as a process has.
func BenchmarkRecordLayouts(b *testing.B) {
	cfg := migrated(b)
	check(b, open(b, cfg).exec(b.Context(), cql("CREATE TABLE by_url (id blob PRIMARY KEY, state tinyint, record blob)")))
	for _, writers := range []int{1, 4} {
		measure := func(name string, fanOut int64, move func(context.Context, *Store, store.Run, []store.ID, store.State) error) {
			b.Run(fmt.Sprintf("%s/writers=%d", name, writers), func(b *testing.B) {
				run, stores := newRun(), make([]*Store, writers)
				for i := range stores {
					stores[i] = open(b, cfg)
					stores[i].trie.fanOut = fanOut
				}
				inBatches(b, stores, run, func(ctx context.Context, s *Store, ids []store.ID) error {
					for _, state := range lifeOfARecord {
						if err := move(ctx, s, run, ids, state); err != nil {
							return err
						}
					}
					return nil
				})
				b.ReportMetric(float64(b.N*len(lifeOfARecord))/b.Elapsed().Seconds(), "changes/s")
			})
		}
		measure("partition-per-url", 0, moveOneByOne)
		for _, fanOut := range []int64{1, 4, 16} {
			measure(fmt.Sprintf("buckets=%d", fanOut), fanOut, func(ctx context.Context, s *Store, run store.Run, ids []store.ID, state store.State) error {
				_, err := s.Change(ctx, run, ids, moveTo(state))
				return err
			})
		}
	}
}

// moveOneByOne is the other layout at its best: all of a batch at once, with no read first and no counts.
func moveOneByOne(ctx context.Context, s *Store, _ store.Run, ids []store.ID, state store.State) error {
	return each(ctx, ids, func(ctx context.Context, id store.ID) error {
		r := store.Record{ID: id}
		moveTo(state)(0, &r)
		_, _, err := s.conditional(ctx, "by_url", cql("UPDATE by_url SET state = ?, record = ? WHERE id = ? IF state = ?",
			int8(state), store.AppendRecord(nil, &r), id[:], orNull(int64(state-1))))
		return err
	})
}

// BenchmarkPage does all that a crawl asks of the store for one new page of 6 KB, compressed.
func BenchmarkPage(b *testing.B) {
	s, c := open(b, migrated(b)), newCrawl()
	schema := table.Schema{Name: "page", Columns: []table.Column{{Name: "title", Type: textType}}}
	must(s.Prepare(b.Context(), c, []spec.Family{{Name: spec.Contents}, {Name: spec.Language}}, []table.Schema{schema}, false))
	body := make([]byte, 6<<10)
	rand.Read(body)
	run := store.Run{Crawl: c.ID, Iteration: 1}
	inBatches(b, slices.Repeat([]*Store{s}, 4), run, func(ctx context.Context, s *Store, ids []store.ID) error {
		var (
			rows  []string
			keys  []store.CellKey
			cells []store.Cell
			blobs []store.Blob
			pages []store.PageRows
		)
		for _, id := range ids {
			url, now := pageURL(id), store.Now()
			key := store.CellKey{Row: url, Family: spec.Contents, Time: now}
			rows, keys, blobs = append(rows, url), append(keys, key), append(blobs, store.Blob{Key: id.String(), Data: body})
			cells = append(cells, store.Cell{CellKey: key, Value: body[:300]}, store.Cell{CellKey: store.CellKey{Row: url, Family: spec.Language, Time: now}, Value: body[:2]})
			pages = append(pages, store.PageRows{Rows: table.Rows{Schema: schema, Values: []table.Values{{table.String("A title")}}}, PageURL: url, Iteration: 1, FetchedAt: now})
		}
		for _, state := range lifeOfARecord {
			must(s.Change(ctx, run, ids, moveTo(state)))
		}
		must(s.Records(ctx, run, ids))
		must(s.CellsAt(ctx, c, keys))
		check(b, s.IndexRows(ctx, c, rows))
		check(b, s.PutBlobs(ctx, c, blobs))
		check(b, s.PutCells(ctx, c, cells, true))
		return s.PutRows(ctx, c, pages)
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "pages/s")
}
