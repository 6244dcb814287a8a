package cassandra

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"trawl/internal/store"
)

func attempt(_ int, r *store.Record) bool {
	r.State = store.Queued
	r.Attempts++
	return true
}

func TestRecords(t *testing.T) {
	t.Parallel()
	cfg := migrated(t)

	t.Run("a batch larger than a mutation", func(t *testing.T) {
		s, run := open(t, cfg), newRun()
		s.trie.fanOut = 1
		reason := string(slices.Repeat([]byte("x"), 200<<10))
		changed := must(s.Change(t.Context(), run, idsOf(run, 0, 100), func(_ int, r *store.Record) bool {
			r.State, r.Reason = store.Stuck, reason
			return true
		}))
		if tally := must(s.Tally(t.Context(), run)); len(changed) != 100 || tally.Stuck != 100 {
			t.Errorf("changed %d, tally %+v", len(changed), tally)
		}
	})

	t.Run("no edit runs after a cancelled call has returned", func(t *testing.T) {
		s, run := open(t, cfg), newRun()
		ids := idsOf(run, 0, 2000)
		ctx, cancel := context.WithCancel(t.Context())
		edits := 0
		_, err := s.Change(ctx, run, ids, func(int, *store.Record) bool { edits++; cancel(); return false })
		if err != nil && !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		before := edits
		must(s.Change(t.Context(), run, ids, attempt)) // it queues behind what the first call left
		if edits != before {
			t.Errorf("%d edits ran late", edits-before)
		}
	})
}

func TestPathsStayWithinTheTrie(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := trie{trieFanOut, bucketCapacity}
		id := store.ID(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "id"))
		for parent, depth := int64(0), 0; depth < 20; depth++ {
			next := tr.below(parent, id)
			if !slices.Contains(tr.children(parent), next) {
				t.Fatalf("bucket %d is no child of %d", next, parent)
			}
			parent = next
		}
	})
}

func TestRivalProcessesFillTheTrieExactly(t *testing.T) {
	t.Parallel()
	cfg := migrated(t)
	small := func(t *testing.T) *Store {
		s := open(t, cfg)
		s.trie.capacity = 10
		return s
	}
	const processes, callers, records = 3, 2, 300
	run := newRun()
	ids := idsOf(run, 0, records)
	var wg sync.WaitGroup
	for range processes {
		s := small(t)
		for range callers {
			wg.Go(func() {
				for part := range slices.Chunk(ids, 100) {
					if changed, err := s.Change(t.Context(), run, part, attempt); err != nil || len(changed) != len(part) {
						t.Errorf("changed %d of %d: %v", len(changed), len(part), err)
					}
				}
			})
		}
	}
	wg.Wait()

	s := small(t)
	for _, r := range must(s.Records(t.Context(), run, ids)) {
		if r.Attempts != processes*callers {
			t.Fatalf("record %s was edited %d times, want %d", r.ID, r.Attempts, processes*callers)
		}
	}
	if tally := must(s.Tally(t.Context(), run)); tally.Counts != (store.Counts{Queued: records}) {
		t.Errorf("tally = %+v", tally)
	}
	if n := len(must(collect(s.Scan(t.Context(), run, true)))); n != records {
		t.Errorf("scanned %d records, want %d", n, records)
	}
	for _, b := range must(collect(s.buckets(t.Context(), run))) {
		if b.size() > s.trie.capacity {
			t.Errorf("bucket %d holds %d records", b.number, b.size())
		}
	}

	check(t, s.DropRecords(t.Context(), run))
	left := cql("SELECT bucket FROM records WHERE crawl = ? ALLOW FILTERING", run.Crawl[:])
	if rows := must(collect(selectRows(t.Context(), s.conn, left, scanOne[int64]))); len(rows) > 0 {
		t.Errorf("%d rows are left after the drop", len(rows))
	}
}
