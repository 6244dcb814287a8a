package sweeper_test

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/stage"
	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/schemas"
	"trawl/services/sweeper"
	"trawl/topics"
)

func sweep(w *stagetest.World) {
	w.Go(sweeper.New(sweeper.Config{Env: w.Env, Pages: w.Pages}).Run)
}

// notices returns the texts of the notices of one kind.
func notices(w *stagetest.World, kind string) (texts []string) {
	for _, n := range stagetest.Must(store.Notices(w.Store, w.Run.Crawl).All(w.Context())) {
		if strings.HasPrefix(n.Key, kind+"/") {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

// park lists a lane that still holds everything issued from now on.
func park(w *stagetest.World) {
	key := store.LaneKey{Run: w.Run, Origin: stagetest.Origin}
	w.Check(w.Store.Park(w.Context(), []store.Lane{{LaneKey: key, Tail: 1, Parked: 1, Oldest: store.Now()}}, []store.Chunk{{Lane: key, Data: []byte{1}}}))
}

func TestFailuresAreRetriedWithBackoffAndThenStuck(t *testing.T) {
	stagetest.In(t, "request: {retries: 2}", func(w *stagetest.World) {
		issued := stagetest.Consume(w, topics.Frontier, schemas.DecodeFrontierURL)
		w.Put("/a", store.Queued)
		park(w)
		sweep(w)
		fail := func() store.Record {
			r := w.Record("/a")
			letter := schemas.DeadLetter{Ref: schemas.RefTo(w.Run, r), State: store.Queued, Attempt: r.Attempts, Status: 500, Reason: "HTTP 500"}
			w.Check(w.Bury(t.Context(), letter, letter))
			issued()
			w.Check(w.Bury(t.Context(), letter)) // doubled, and late
			issued()
			return w.Record("/a")
		}
		for attempt, least := range []time.Duration{1500 * time.Millisecond, 6 * time.Second} {
			r := fail()
			if wait := time.Until(r.NotBefore); r.Attempts != attempt+1 || wait < least || wait > 2*least {
				t.Fatalf("after failure %d: %+v", attempt+1, r)
			}
			time.Sleep(time.Until(r.NotBefore) - time.Millisecond)
			if early := issued(); len(early) > 0 {
				t.Errorf("issued before its time: %+v", early)
			}
			time.Sleep(time.Second)
			if due := issued(); len(due) != 1 || due[0].Generation != r.Generation {
				t.Errorf("issued when due: %+v", due)
			}
		}
		if r := fail(); r.State != store.Stuck || r.Reason != "HTTP 500 (tried 3 times)" || r.Status != 500 {
			t.Errorf("at the end: %+v", r)
		}
		time.Sleep(5 * time.Second)
		if told := notices(w, "stuck"); len(told) != 1 || !strings.Contains(told[0], "/a") || !w.Record("/a").Notified {
			t.Errorf("notices %q, record %+v", told, w.Record("/a"))
		}
	})
}

func TestLostWorkIsReissuedAndWaitingWorkIsNot(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		fetches := stagetest.Consume(w, topics.Frontier, schemas.DecodeFrontierURL)
		parses := stagetest.Consume(w, topics.RawPage, schemas.DecodeRawPage)
		w.Put("/lost", store.Queued)
		w.Put("/unparsed", store.Crawled)
		time.Sleep(time.Minute)
		w.Put("/parked", store.Queued)
		w.Put("/delayed", store.Queued, func(r *store.Record) { r.NotBefore = store.Now().Add(time.Hour) })
		park(w)
		sweep(w)
		time.Sleep(1500 * time.Millisecond)
		if got := parses(); len(got) != 1 || got[0].Generation != 1 {
			t.Errorf("reissued for parsing: %+v", got)
		}
		time.Sleep(time.Minute)
		if got := fetches(); len(got) != 1 || !strings.HasSuffix(got[0].URL, "/lost") {
			t.Errorf("reissued for fetching: %+v", got)
		}
	})
}

// A slowScanner takes so long over a search that the sweeper's rest would be ten minutes.
type slowScanner struct{ store.Store }

func (s slowScanner) Scan(ctx context.Context, run store.Run, openOnly bool) iter.Seq2[store.Record, error] {
	stage.Sleep(ctx, 6*time.Second)
	return s.Store.Scan(ctx, run, openOnly)
}

func TestAHaltedRunIsSearchedAgainSoon(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		issued := stagetest.Consume(w, topics.Frontier, schemas.DecodeFrontierURL)
		w.Put("/a", store.Queued)
		park(w)
		w.Store = slowScanner{w.Store}
		sweep(w)
		time.Sleep(20 * time.Second)
		emptied := store.Lane{LaneKey: store.LaneKey{Run: w.Run, Origin: stagetest.Origin}, Head: 1, Tail: 1}
		w.Check(w.Store.Park(w.Context(), []store.Lane{emptied}, nil))
		time.Sleep(time.Minute)
		if len(issued()) == 0 {
			t.Error("a record that its lane lost was not issued again within a minute")
		}
	})
}

func TestWorkThatIsStillInItsTopicIsLeftAlone(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		r := w.Put("/a", store.Crawled)
		w.Check(w.Bus.Publish(t.Context(), topics.RawPage, stagetest.Must(schemas.RawPage{Ref: schemas.RefTo(w.Run, r)}.Message())))
		sweep(w)
		time.Sleep(time.Minute)
		if r := w.Record("/a"); r.Generation != 0 {
			t.Errorf("a page that waits for a parser was reissued: %+v", r)
		}
	})
}

func TestIterationClosesOnlyWhenNothingIsLeft(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		w.Put("/a", store.Queued)
		park(w)
		sweep(w)
		sweep(w)
		for _, step := range []struct {
			name string
			do   func()
		}{
			{"an open record", func() {}},
			{"sources not read", func() { w.Edit(func(it *store.Iteration) { it.Seeded = false }); w.Put("/a", store.Processed) }},
			{"a sequence", func() { w.Edit(func(it *store.Iteration) { it.Seeded, it.Sequencing = true, true }) }},
			{"a hold", func() {
				w.Edit(func(it *store.Iteration) { it.Sequencing, it.HeldUntil = false, store.Now().Add(10*time.Second) })
			}},
		} {
			step.do()
			time.Sleep(5 * time.Second)
			if it := w.Plan().Iteration; it.Phase != store.Running {
				t.Fatalf("closed despite %s: %+v", step.name, it)
			}
		}
		time.Sleep(6 * time.Second)
		if it := w.Plan().Iteration; it.Phase != store.Finished || it.Counts != (store.Counts{Processed: 1}) || len(notices(w, "summary")) != 1 {
			t.Errorf("iteration %+v, summaries %q", it, notices(w, "summary"))
		}
	})
}

// A tornStore's first tally misses a child that its parent added behind the count.
type tornStore struct {
	store.Store
	torn atomic.Bool
}

func (s *tornStore) Tally(ctx context.Context, run store.Run) (store.Tally, error) {
	t, err := s.Store.Tally(ctx, run)
	if !s.torn.Load() {
		t.Queued, t.Version = 0, t.Version-1
	}
	s.torn.Store(!s.torn.Load())
	return t, err
}

func TestOneTornCountDoesNotClose(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		w.Put("/child", store.Queued)
		park(w)
		w.Store = &tornStore{Store: w.Store}
		sweep(w)
		time.Sleep(900 * time.Millisecond)
		if it := w.Plan().Iteration; it.Phase != store.Running {
			t.Errorf("closed on a torn count: %+v", it)
		}
	})
}

func TestDeadlineClosesAsPartial(t *testing.T) {
	stagetest.In(t, "schedule: {cron: '0 8 * * *', deadline: 1m}", func(w *stagetest.World) {
		w.Put("/slow", store.Queued)
		park(w)
		sweep(w)
		time.Sleep(59 * time.Second)
		early := w.Plan().Iteration.Phase
		time.Sleep(2 * time.Second)
		told := notices(w, "summary")
		if late := w.Plan().Iteration.Phase; early != store.Running || late != store.Partial || len(told) != 1 || !strings.Contains(told[0], "partial") {
			t.Errorf("%s, then %s, with %q", early, late, told)
		}
	})
}

func TestStallAndDailyProgressAreToldOnce(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		w.Put("/slow", store.Queued)
		park(w)
		w.Edit(func(it *store.Iteration) { it.Started = it.Started.Add(-25 * time.Hour) })
		sweep(w)
		time.Sleep(31 * time.Minute)
		if stalled, progress := notices(w, "stalled"), notices(w, "progress"); len(stalled) != 1 || len(progress) != 1 {
			t.Errorf("stalled %q, progress %q", stalled, progress)
		}
	})
}

func TestALossHiddenByALongBacklogIsFoundLater(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		const backlog = 10_000
		fetches := stagetest.Consume(w, topics.Frontier, schemas.DecodeFrontierURL)
		w.Put("/lost", store.Queued)
		time.Sleep(time.Minute)
		ids := make([]store.ID, backlog)
		for i := range ids {
			ids[i] = w.Run.ID(strconv.Itoa(i))
		}
		stagetest.Must(w.Store.Change(t.Context(), w.Run, ids, func(_ int, r *store.Record) bool {
			r.URL = stagetest.Origin + "/parked"
			r.Move(store.Queued, "")
			return true
		}))
		lane := store.Lane{LaneKey: store.LaneKey{Run: w.Run, Origin: stagetest.Origin}, Tail: 1, Parked: backlog + 1, Oldest: store.Now()}
		w.Check(w.Store.Park(t.Context(), []store.Lane{lane}, nil))
		sweep(w)
		time.Sleep(9 * time.Minute)
		early := fetches()
		time.Sleep(2 * time.Minute)
		if late := fetches(); len(early) != 0 || len(late) != 1 {
			t.Errorf("%d reissued while the lanes were trusted, and %d after", len(early), len(late))
		}
	})
}
