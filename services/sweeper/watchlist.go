package sweeper

import (
	"sync"
	"time"

	"github.com/google/uuid"

	"trawl/internal/store"
)

// A watchList is what a sweeper remembers of the active runs. It is rebuilt in seconds after a restart.
type watchList struct {
	mu       sync.Mutex
	reopened map[uuid.UUID][]int
	runs     map[store.Run]progress
}

type progress struct {
	store.Tally
	changed, seen time.Time
}

// numbers returns the iterations of a crawl that may be active.
func (w *watchList) numbers(c store.Crawl) []int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]int{c.Latest.Number}, w.reopened[c.ID]...)
}

func (w *watchList) setReopened(reopened map[uuid.UUID][]int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reopened = reopened
	for run, p := range w.runs {
		if time.Since(p.seen) > time.Minute { // cancelled, removed, or another sweeper's now
			delete(w.runs, run)
		}
	}
}

func (w *watchList) observe(run store.Run, t store.Tally, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p, ok := w.runs[run]
	if !ok || p.Tally != t {
		p.Tally, p.changed = t, now
	}
	if p.seen = now; w.runs == nil {
		w.runs = map[store.Run]progress{}
	}
	w.runs[run] = p
}

// lastChange returns when any run's counts last moved, if that was after since.
func (w *watchList) lastChange(since time.Time) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.runs {
		if p.changed.After(since) {
			since = p.changed
		}
	}
	return since
}

func (w *watchList) forget(run store.Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.runs, run)
}

func (w *watchList) progress(run store.Run) (progress, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p, ok := w.runs[run]
	return p, ok
}

// halted reports whether a run with open records has not changed for d, and last did so after t.
func (w *watchList) halted(d time.Duration, t time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.runs {
		if p.Open() > 0 && p.changed.Add(d).Before(p.seen) && p.changed.After(t) {
			return true
		}
	}
	return false
}
