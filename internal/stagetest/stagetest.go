// Package stagetest sets up one crawl on a store and a bus in memory, for tests of single services in fake time.
package stagetest

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/control"
	"trawl/internal/embedded"
	"trawl/internal/frontier"
	"trawl/internal/membus"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
	"trawl/topics"
)

// Crawl is the name of a world's crawl, and Origin that of its seed.
const (
	Crawl  = "c"
	Origin = "https://site.example"
)

// A World is a store and a bus, and the run that its methods are about.
type World struct {
	*testing.T
	*control.Control
	Run store.Run
}

// In runs a test in a world with one crawl, whose first iteration has started. more is added to the crawl's spec.
func In(t *testing.T, more string, test func(*World)) {
	t.Helper()
	Empty(t, func(w *World) {
		Must(w.Apply(w.Context(), control.Application{Spec: "name: " + Crawl + "\nseeds: [" + Origin + "/]\n" + more}))
		w.Next()
		test(w)
	})
}

// Empty runs a test in a world that has no crawl yet.
func Empty(t *testing.T, test func(*World)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		st, err := embedded.Open(embedded.Config{Dir: "data", FS: vfs.NewMem()})
		if err != nil {
			t.Fatal(err)
		}
		env := stage.Env{Store: st, Bus: membus.New(), Plans: plan.New(st), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
		w := &World{T: t, Control: &control.Control{Env: env, Frontier: frontier.New(env), Pages: webtable.New(st, webtable.Options{})}}
		t.Cleanup(func() { w.Check(st.Close()) })
		test(w)
	})
}

// Check ends the test at an error.
func (w *World) Check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Must returns the value of a step that sets a test up.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Next starts the next iteration, as seeded.
func (w *World) Next() {
	c := Must(frontier.Start(w.Context(), w.Store, Crawl, frontier.Trigger{}))
	w.Run = store.Run{Crawl: c.ID, Iteration: c.Latest.Number}
	w.Edit(func(it *store.Iteration) { it.Seeded = true })
}

// Plan returns the run as it stands.
func (w *World) Plan() *plan.Plan { return Must(w.Plans.Get(w.Context(), w.Run, 0)) }

// Edit changes the iteration.
func (w *World) Edit(change func(*store.Iteration)) {
	Must(frontier.Edit(w.Context(), w.Store, w.Plan().Crawl, w.Run.Iteration, func(it *store.Iteration) error { change(it); return nil }))
}

// URL returns the URL of a path on the crawl's site.
func URL(path string) weburl.URL { return weburl.Stored(Origin + path) }

// Record returns a path's record.
func (w *World) Record(path string) store.Record {
	return Must(w.Store.Records(w.Context(), w.Run, []store.ID{w.Run.ID(URL(path).Canonical())}))[0]
}

// Put moves a path's record to a state, creating it if need be, and publishes nothing.
func (w *World) Put(path string, state store.State, edits ...func(*store.Record)) store.Record {
	return Must(w.Store.Change(w.Context(), w.Run, []store.ID{w.Record(path).ID}, func(_ int, r *store.Record) bool {
		r.URL = URL(path).String()
		r.Move(state, "")
		for _, edit := range edits {
			edit(r)
		}
		return true
	}))[0]
}

// Go runs a service until the test ends, or until it is stopped.
func (w *World) Go(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil && !errors.Is(err, context.Canceled) {
			w.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	w.Cleanup(stop)
	return stop
}

// Consume stands in for a topic's group. The function that it returns gives the messages since it was last called.
func Consume[T any](w *World, topic topics.Topic, decode func(topics.Message) (T, error)) func() []T {
	var mu sync.Mutex
	var got []T
	w.Go(func(ctx context.Context) error {
		return w.Bus.Subscribe(topic).Run(ctx, 1, func(_ context.Context, batch []topics.Message) error {
			mu.Lock()
			defer mu.Unlock()
			for _, m := range batch {
				got = append(got, Must(decode(m)))
			}
			return nil
		})
	})
	return func() (taken []T) {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		taken, got = got, nil
		return taken
	}
}
