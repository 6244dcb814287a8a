package webtable_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"trawl/internal/embedded"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

func (w *world) run(iteration int) store.Run { return store.Run{Crawl: w.ref.ID, Iteration: iteration} }

func (w *world) setPhase(iteration int, phase store.Phase) {
	it := store.Iteration{Number: iteration, Phase: phase, Ended: day(iteration), Counts: must(w.store.Tally(w.ctx, w.run(iteration))).Counts}
	must(0, store.Iterations(w.store, w.ref.ID).Put(w.ctx, store.IterationName(iteration), it))
}

func (w *world) setRecord(iteration int, state store.State, fetched time.Time) {
	must(w.store.Change(w.ctx, w.run(iteration), []store.ID{w.run(iteration).ID(home.String())}, func(_ int, r *store.Record) bool {
		r.URL, r.State, r.Fetched = home.String(), state, fetched
		return true
	}))
}

// crawlDaily runs one iteration for each body of the home page, from day 1. A body "stuck" leaves its record so.
func (w *world) crawlDaily(bodies ...string) {
	for i, body := range bodies {
		r, state := page(home, day(i+1), body), store.Processed
		if r.Iteration = i + 1; body == "stuck" {
			state = store.Stuck
		}
		w.setRecord(i+1, state, w.put(r))
		w.setPhase(i+1, store.Finished)
	}
}

// records describes the home page's record in each iteration.
func (w *world) records() (states []string) {
	for _, it := range must(store.Iterations(w.store, w.ref.ID).All(w.ctx)) {
		records := all(w.store.Scan(w.ctx, w.run(it.Number), false))
		switch {
		case it.Collected && len(records) == 0:
			states = append(states, "gone")
		case records[0].Deleted:
			states = append(states, "no body")
		default:
			states = append(states, "kept")
		}
	}
	return states
}

func keeping(keep string) *spec.Spec {
	return must(spec.Parse([]byte("name: test\nseeds: [https://example.com/]\nfamilies: {score: {}}\n" + keep)))
}

func (w *world) collect(keep string, now time.Time) webtable.Freed {
	return must(w.Collect(w.ctx, w.crawl, keeping(keep), now))
}

var retentions = []struct {
	keep             string
	bodies           []string // oldest first
	history, records []string // newest first, and oldest first
	blobs            int
}{
	{"", []string{"a", "b"}, []string{"b", "a"}, []string{"kept", "kept"}, 2},
	{"keep: {versions: 2}", []string{"a", "b", "c"}, []string{"c", "b"}, []string{"gone", "kept", "kept"}, 2},
	{"keep: {versions: 1}", []string{"a", "a", "a"}, []string{"a"}, []string{"gone", "gone", "kept"}, 1},
	{"keep: {versions: 1}", []string{"a", "b", "a"}, []string{"a"}, []string{"gone", "gone", "kept"}, 1},
	{"keep: {versions: 1}", []string{"stuck", "b", "c"}, []string{"c", "stuck"}, []string{"kept", "gone", "kept"}, 2},
	{"keep: {age: 8d}", []string{"a", "b", "c"}, []string{"c", "b"}, []string{"gone", "kept", "kept"}, 2},
	{"keep: {age: 1d}", []string{"a", "b"}, []string{"b"}, []string{"gone", "kept"}, 1},
	{"keep: {contents: {versions: 1}}", []string{"a", "b"}, []string{"b"}, []string{"no body", "kept"}, 1},
	{"keep: {versions: 1, contents: {}}", []string{"a", "b"}, []string{"b", "a"}, []string{"gone", "kept"}, 2},
	{"keep: {raw: 1d}", []string{"a", "b", "b"}, []string{"collected", "collected", "collected"}, []string{"no body", "no body", "no body"}, 0},
	{"keep: {raw: 7d}", []string{"a", "b", "b"}, []string{"b", "b", "collected"}, []string{"no body", "kept", "kept"}, 1},
	{"keep: {raw: 1d}", []string{"a", "stuck"}, []string{"stuck", "collected"}, []string{"no body", "kept"}, 1},
}

// TestRetention collects on day 10, after a collection that died before each of its writes in turn.
func TestRetention(t *testing.T) {
	w := newWorld(t)
	for _, test := range retentions {
		t.Run(fmt.Sprint(test.keep, test.bodies), func(t *testing.T) {
			for calls, died := 0, true; died; calls++ {
				w.ref.ID = uuid.New()
				w.crawl.ID = w.ref.ID
				clear(w.store.blobs)
				w.crawlDaily(test.bodies...)
				left := calls
				w.store.before = func(string) error {
					if left--; left < 0 {
						return io.ErrClosedPipe
					}
					return nil
				}
				_, err := w.Collect(w.ctx, w.crawl, keeping(test.keep), day(10))
				if w.store.before, died = nil, err != nil; died {
					w.collect(test.keep, day(10))
				}
				same(t, "history", w.history(home), test.history)
				same(t, "records", w.records(), test.records)
				same(t, "blobs", len(w.store.blobs), test.blobs)
				same(t, "freed by one more", w.collect(test.keep, day(10)), webtable.Freed{})
			}
		})
	}
}

// TestCollectBesideAFetcher has a fetch start, and end, at every pair of points in a collection of the body it may share.
func TestCollectBesideAFetcher(t *testing.T) {
	const points = 12
	w := newWorld(t)
	for start := range points {
		for end := start; end < points; end++ {
			w.ref.ID = uuid.New()
			w.crawl.ID = w.ref.ID
			w.crawlDaily("body")
			var p webtable.Prepared
			var point int
			advance := func() {
				hook := w.store.before
				w.store.before = nil
				if point == start {
					w.setPhase(2, store.Running)
					w.setRecord(2, store.Queued, time.Time{})
					p = w.prepare(page(home, day(10), "body"))
				}
				if point == end {
					w.setRecord(2, store.Processed, w.save(p))
				}
				point, w.store.before = point+1, hook
			}
			w.store.before = func(string) error { advance(); return nil }
			w.collect("keep: {raw: 1d}", day(10))
			same(t, "the collection has no more points than are tried", point < points, true)
			for point < points {
				advance()
			}
			w.store.before = nil
			same(t, fmt.Sprintf("the page fetched from %d to %d", start, end), w.text(w.latest(home).Body), "body")
		}
	}
}

func TestCollectFindsUploadsThatACrashLeft(t *testing.T) {
	w := newWorld(t)
	large := func(seed byte) webtable.Prepared {
		return w.prepare(webtable.Response{URL: home, FetchedAt: store.Now(), Rest: bytes.NewReader(noise(seed, webtable.ChunkSize+1))})
	}
	large(1) // never saved
	saved := large(2)
	w.store.before = func(call string) error { return map[string]error{"DeleteCells": io.ErrClosedPipe}[call] }
	_, err := w.Save(w.ctx, w.ref, []webtable.Prepared{saved})
	same(t, "Save died at its last step", err != nil, true)
	w.store.before = nil

	w.collect("keep: {versions: 5}", store.Now())
	same(t, "blobs while the uploads may be under way", len(w.store.blobs), 4)
	w.collect("keep: {versions: 5}", store.Now().AddDate(0, 0, 2))
	same(t, "blobs and cells", []int{len(w.store.blobs), w.cells(spec.Contents)}, []int{2, 1})
	same(t, "the saved body's size", len(w.text(w.latest(home).Body)), webtable.ChunkSize+1)
}

func TestCollectOtherFamilies(t *testing.T) {
	w := newWorld(t)
	for i, language := range []string{"en", "fr", "de"} {
		note := linking(fmt.Sprintf("https://site%d.org/", i), i, "text")
		w.annotate(spec.AnchorSites, note, webtable.Annotation{URL: home, FetchedAt: day(i - 20), Language: language})
		must(0, w.Put(w.ctx, w.crawl, home, []webtable.Cell{{Family: "score", Time: day(i)}}))
	}
	w.collect("keep: {age: 9d, score: {versions: 1}}", day(10))
	same(t, "anchors, languages, scores", []int{w.cells(spec.Anchor), w.cells(spec.Language), w.cells("score")}, []int{2, 1, 1})
	same(t, "language", must(w.Language(w.ctx, w.ref, home, time.Time{})), "de")
}

// diskUse runs iterations of a site in a real folder, each in a process of its own, and returns the size after each.
func diskUse(t *testing.T, keep string, iterations int, changes func(page, iteration int) int) (sizes []int64) {
	const pages = 500
	c, id := embedded.Config{Dir: t.TempDir()}, uuid.New()
	for n := 1; n <= iterations; n++ {
		w := openWorld(t, c, id)
		batch, ids := make([]webtable.Prepared, pages), make([]store.ID, pages)
		for i := range batch {
			r := page(weburl.Stored(fmt.Sprint(home, i)), day(n), string(noise(byte(changes(i, n)), 6000)))
			r.Iteration = n
			batch[i], ids[i] = w.prepare(r), w.run(n).ID(r.URL.String())
		}
		times := must(w.Save(w.ctx, w.ref, batch))
		must(w.store.Change(w.ctx, w.run(n), ids, func(i int, r *store.Record) bool {
			r.URL, r.State, r.Fetched = fmt.Sprint(home, i), store.Processed, times[i]
			return true
		}))
		w.setPhase(n, store.Finished)
		w.collect(keep, day(n+1))
		must(0, w.store.Close())

		var size int64
		must(0, filepath.Walk(c.Dir, func(_ string, info fs.FileInfo, err error) error {
			size += must(info, err).Size()
			return nil
		}))
		sizes = append(sizes, size)
	}
	return sizes
}

func TestUnchangedSiteAddsLittle(t *testing.T) {
	if sizes := diskUse(t, "", 2, func(int, int) int { return 0 }); sizes[1] > sizes[0]*110/100 {
		t.Errorf("sizes: %v", sizes)
	}
}

func TestDiskUseLevels(t *testing.T) {
	everyOtherDay := func(page, iteration int) int { return (page%2 + iteration) / 2 }
	if sizes := diskUse(t, "keep: {versions: 2}", 10, everyOtherDay); slices.Max(sizes) > sizes[1]*115/100 {
		t.Errorf("sizes: %v", sizes)
	}
}
