package storetest

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"trawl/internal/store"
)

func recordID(r store.Record) string { return r.ID.String() }

func newIDs(run store.Run, n int) []store.ID {
	ids := make([]store.ID, n)
	for i := range ids {
		ids[i] = run.ID(fmt.Sprint("https://example.com/", i))
	}
	return ids
}

// fullRecord has something in every field.
func fullRecord(run store.Run, url string) store.Record {
	return store.Record{
		ID: run.ID(url), URL: url, Kind: store.Entry, State: store.Stuck, Generation: 2, Depth: 3, Parent: url + "/..",
		Via: []store.ID{{2}, {1}}, Carried: map[string]string{"category": "Küche", "empty": ""}, Cursor: "9007199254740993",
		Attempts: 4, Strikes: 1, Parts: []int{0, 2}, Status: 503, Reason: "a \"reason\"\n",
		NotBefore: at(4), Fetched: at(3), Created: at(1), Updated: at(2), Notified: true, Deleted: true,
	}
}

func putRecords(t *testing.T, s store.Store, run store.Run, records ...store.Record) []store.Record {
	t.Helper()
	ids := make([]store.ID, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	return get(s.Change(t.Context(), run, ids, func(i int, r *store.Record) bool { *r = records[i]; return true }))(t)
}

func (s suite) recordFields(t *testing.T) {
	ctx, run := t.Context(), newRun()
	full, absent := fullRecord(run, longURL), store.Record{ID: store.ID{1}}
	same(t, "changed", putRecords(t, s, run, full), []store.Record{full})
	same(t, "records", get(s.Records(ctx, run, []store.ID{absent.ID, full.ID, full.ID}))(t), []store.Record{absent, full, full})
	same(t, "scan", all(t, s.Scan(ctx, run, false)), []store.Record{full})

	refused := get(s.Change(ctx, run, []store.ID{full.ID, absent.ID}, func(_ int, r *store.Record) bool { r.State = store.Queued; return false }))(t)
	same(t, "changed by a refusal", refused, nil)
	same(t, "scan after a refusal", all(t, s.Scan(ctx, run, false)), []store.Record{full})

	bare := store.Record{ID: full.ID, URL: full.URL, State: store.Queued}
	putRecords(t, s, run, bare)
	same(t, "a record with its fields cleared", all(t, s.Scan(ctx, run, true)), []store.Record{bare})

	next := store.Run{Crawl: run.Crawl, Iteration: 2}
	same(t, "another iteration", get(s.Records(ctx, next, []store.ID{full.ID}))(t), []store.Record{{ID: full.ID}})
	putRecords(t, s, next, full)
	check(t, s.DropRecords(ctx, run))
	same(t, "the iteration that was not dropped", all(t, s.Scan(ctx, next, false)), []store.Record{full})
}

// recordsRace has writers create and then count up the same records, each in its own order.
func (s suite) recordsRace(t *testing.T) {
	const writers, rounds = 4, 3
	ctx, run := t.Context(), newRun()
	ids := newIDs(run, 24)
	created := make([]int, writers)
	var g errgroup.Group
	for w := range writers {
		mine := slices.Concat(ids[w*5:], ids[:w*5])
		g.Go(func() error {
			won, err := s.Change(ctx, run, mine, func(_ int, r *store.Record) bool {
				absent := r.State == store.Absent
				r.State = store.Queued
				return absent
			})
			created[w] = len(won)
			for i := 0; i < rounds && err == nil; i++ {
				_, err = s.Change(ctx, run, mine, func(_ int, r *store.Record) bool {
					r.Attempts++
					r.State = store.Queued + store.State(r.Attempts%5)
					return true
				})
			}
			return err
		})
	}
	check(t, g.Wait())
	same(t, "creations won", created[0]+created[1]+created[2]+created[3], len(ids))
	for _, r := range get(s.Records(ctx, run, ids))(t) {
		same(t, "changes applied", r.Attempts, writers*rounds)
	}
	same(t, "counts", get(s.Tally(ctx, run))(t).Counts, store.Counts{Processed: int64(len(ids))})
}

// recordsModel compares the store with a map, through random changes and drops.
func (s suite) recordsModel(t *testing.T) {
	ctx := t.Context()
	examples(t, rapid.SliceOfN(rapid.MapOfN(rapid.IntRange(0, 11), rapid.IntRange(0, 5), 0, 6), 1, 6), func(steps []map[int]int) {
		run := newRun()
		ids := newIDs(run, 12)
		model := map[store.ID]store.Record{}
		var last store.Tally
		for n, step := range steps {
			var batch []store.ID
			var want []store.Record
			next := map[store.ID]store.Record{}
			for i, state := range step {
				batch = append(batch, ids[i])
				if state := store.State(state); state != store.Absent { // which stands for a refusal here
					r := store.Record{ID: ids[i], URL: "https://example.com/", State: state, Generation: model[ids[i]].Generation + 1, Updated: at(n)}
					want, next[r.ID], model[r.ID] = append(want, r), r, r
				}
			}
			changed := get(s.Change(ctx, run, batch, func(i int, r *store.Record) bool {
				to, ok := next[batch[i]]
				r.URL, r.State, r.Updated = to.URL, to.State, to.Updated
				r.Generation++
				return ok
			}))(t)
			same(t, "changed", sorted(changed, recordID), sorted(want, recordID))
			tally := s.matches(t, run, model)
			same(t, "whether the tally's version rose", tally.Version > last.Version, len(want) > 0)
			last = tally
		}
		check(t, s.DropRecords(ctx, run))
		s.matches(t, run, nil)
	})
}

func (s suite) matches(t *testing.T, run store.Run, model map[store.ID]store.Record) store.Tally {
	t.Helper()
	var records, open []store.Record
	var counts store.Counts
	for _, r := range model {
		records = append(records, r)
		if r.State.Open() {
			open = append(open, r)
		}
		counts.Add(r.State, 1)
	}
	same(t, "records", sorted(all(t, s.Scan(t.Context(), run, false)), recordID), sorted(records, recordID))
	same(t, "open records", sorted(all(t, s.Scan(t.Context(), run, true)), recordID), sorted(open, recordID))
	tally := get(s.Tally(t.Context(), run))(t)
	same(t, "counts", tally.Counts, counts)
	return tally
}

// many is more than a back end reads at once.
const many = 2500

func (s suite) manyRecords(t *testing.T) {
	ctx, run := t.Context(), newRun()
	ids := newIDs(run, many)
	get(s.Change(ctx, run, ids, func(i int, r *store.Record) bool { r.State, r.Depth = store.Queued, i; return true }))(t)
	for i, r := range get(s.Records(ctx, run, ids))(t) {
		same(t, "the record at a position", r.Depth, i)
	}
	seen := map[store.ID]int{}
	for r, err := range s.Scan(ctx, run, true) {
		check(t, err)
		seen[r.ID]++
		if r.Depth%500 == 0 {
			r.State = store.Skipped
			putRecords(t, s, run, r)
		}
	}
	for _, id := range ids {
		same(t, "times scanned", seen[id], 1)
	}
	same(t, "counts", get(s.Tally(ctx, run))(t).Counts, store.Counts{Queued: many - 5, Skipped: 5})
}

// examples runs f on a fixed number of seeded draws. A hundred, with shrinking, would take a cluster minutes.
func examples[T any](t *testing.T, g *rapid.Generator[T], f func(T)) {
	var drawn T
	defer func() {
		if t.Failed() {
			t.Logf("with %+v", drawn)
		}
	}()
	for seed := range 15 {
		drawn = g.Example(seed)
		f(drawn)
	}
}
