package frontier_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/frontier"
	"trawl/internal/scope"
	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/schemas"
	"trawl/topics"
)

func link(path string, depth int) frontier.Link {
	return frontier.Link{Candidate: scope.Candidate{URL: stagetest.URL(path), Depth: depth, Parent: stagetest.URL("/")}}
}

func TestOnlyNewURLsAreIssued(t *testing.T) {
	stagetest.In(t, "scope: {exclude: [secret]}", func(w *stagetest.World) {
		issued := stagetest.Consume(w, topics.Frontier, schemas.DecodeFrontierURL)
		links := []frontier.Link{link("/a", 1), link("/%61", 1), link("/b", 1), link("/secret", 1)}
		w.Check(w.Frontier.Admit(t.Context(), w.Plan(), links...))
		w.Check(w.Frontier.Admit(t.Context(), w.Plan(), links...))
		w.Check(frontier.New(w.Env).Admit(t.Context(), w.Plan(), links...))
		if got := issued(); len(got) != 2 {
			t.Errorf("issued %+v, want /a and /b", got)
		}
	})
}

// distances returns how far from page 0 each page within the limit is.
func distances(edges [][]int, limit int) map[int]int {
	want := map[int]int{0: 0}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, to := range edges[queue[0]] {
			if _, seen := want[to]; !seen && want[queue[0]] < limit {
				want[to], queue = want[queue[0]]+1, append(queue, to)
			}
		}
	}
	return want
}

// Whatever the order in which a random graph's pages are parsed, each ends at its shortest distance.
func TestDepthDoesNotDependOnOrder(t *testing.T) {
	const pages, limit = 30, 4
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		edges := make([][]int, pages)
		for i := range edges {
			edges[i] = []int{random.IntN(pages), random.IntN(pages), random.IntN(pages)}
		}
		want := distances(edges, limit)
		stagetest.In(t, fmt.Sprintf("scope: {depth: %d}", limit), func(w *stagetest.World) {
			path, fetches := func(n int) string { return fmt.Sprint("/", n) }, 0
			w.Check(w.Frontier.Admit(t.Context(), w.Plan(), link(path(0), 0)))
			for stagetest.Must(w.Store.Tally(t.Context(), w.Run)).Open() > 0 {
				n := random.IntN(pages)
				r := w.Record(path(n))
				if !r.State.Open() {
					continue
				}
				if r.State == store.Queued {
					fetches++
				}
				w.Put(path(n), store.Processed, func(r *store.Record) { r.Fetched = store.Now() })
				for _, to := range edges[n] {
					w.Check(w.Frontier.Admit(t.Context(), w.Plan(), link(path(to), r.Depth+1)))
				}
			}
			for n := range pages {
				depth, reached := want[n]
				if r := w.Record(path(n)); reached != (r.State == store.Processed) || r.Depth != depth {
					t.Errorf("seed %d: page %d is %s at depth %d, want reached=%v at %d", seed, n, r.State, r.Depth, reached, depth)
				}
			}
			if fetches != len(want) {
				t.Errorf("seed %d: %d fetches for %d pages", seed, fetches, len(want))
			}
		})
	}
}

func TestCarriedValuesReachAPageThatWasFoundWithoutThem(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		w.Check(w.Frontier.Admit(t.Context(), w.Plan(), link("/p", 1)))
		w.Put("/p", store.Processed, func(r *store.Record) { r.Fetched = store.Now() })
		carrying := link("/p", 2)
		carrying.Carried = map[string]string{"category": "rope"}
		w.Check(w.Frontier.Admit(t.Context(), w.Plan(), carrying))
		if r := w.Record("/p"); !r.At(store.Crawled, 1) || r.Carried["category"] != "rope" {
			t.Errorf("record: %+v", r)
		}
	})
}

func TestMaxPagesHoldsAcrossWorkers(t *testing.T) {
	stagetest.In(t, "scope: {max_pages: 25}", func(w *stagetest.World) {
		var workers sync.WaitGroup
		for n := range 4 {
			workers.Go(func() {
				f := frontier.New(w.Env)
				for i := range 20 {
					if err := f.Admit(t.Context(), w.Plan(), link(fmt.Sprintf("/%d/%d", n, i), 1)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		workers.Wait()
		if found := stagetest.Must(w.Store.Tally(t.Context(), w.Run)).Found(); found != 25 || !w.Plan().Iteration.Limited {
			t.Errorf("found %d, iteration %+v", found, w.Plan().Iteration)
		}
	})
}

func TestOneOfManyStartersTakesATick(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		if _, err := frontier.Start(t.Context(), w.Store, stagetest.Crawl, frontier.Trigger{}); !errors.Is(err, frontier.ErrRunning) {
			t.Errorf("a start during an iteration gave %v", err)
		}
		w.Edit(func(it *store.Iteration) { it.Phase = store.Finished })
		var starters sync.WaitGroup
		var started atomic.Int32
		for range 8 {
			starters.Go(func() {
				if _, err := frontier.Start(t.Context(), w.Store, stagetest.Crawl, frontier.Trigger{Tick: store.Now().Add(time.Minute)}); err == nil {
					started.Add(1)
				}
			})
		}
		starters.Wait()
		if latest := w.Plan().Crawl.Latest; started.Load() != 1 || latest.Number != 2 || !latest.Scheduled {
			t.Errorf("%d starts, latest %+v", started.Load(), latest)
		}
	})
}

func TestHoldOverrulesACloseButNotACancel(t *testing.T) {
	for during, want := range map[store.Phase]store.Phase{store.Finished: store.Running, store.Cancelled: store.Cancelled} {
		stagetest.In(t, "", func(w *stagetest.World) {
			w.Check(frontier.Hold(t.Context(), w.Store, w.Plan().Crawl, 1, func() error {
				w.Edit(func(it *store.Iteration) { it.Phase = during })
				time.Sleep(time.Minute)
				if !w.Plan().Iteration.HeldUntil.After(time.Now()) {
					t.Error("the hold lapsed during long work")
				}
				return nil
			}))
			if it := w.Plan().Iteration; it.Phase != want || !it.HeldUntil.IsZero() {
				t.Errorf("%s during the hold left %+v", during, it)
			}
		})
	}
}
