package scheduler

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
)

const (
	// patience is how many polls a sequence with an end waits at its head, so that it does end.
	patience = 30

	saveInterval = time.Second // a cursor that lags costs only reads
	shortestNap  = 5 * time.Millisecond
	napPerRead   = 100 * time.Microsecond // holds a sequence to 10,000 reads a second
)

// A walker decides which ids of a sequence to ask for. The records hold its state: it can start again from any
// cursor that it gave, and several walkers of one run make the requests of one.
type walker interface {
	step(ctx context.Context) (progress, error)
}

type progress struct {
	cursor int64 // the first id that is not settled
	moved  bool  // an answer came
	open   int   // records to read in the next step
	done   bool
}

// drive runs an iteration's sequence to its end, if it has one.
func (s *Scheduler) drive(ctx context.Context, p *plan.Plan) error {
	if p.Spec.Sequence == nil { // a new spec has dropped it
		return s.save(ctx, p, progress{done: true})
	}
	q := &sequence{Sequence: p.Spec.Sequence, scheduler: s, plan: p}
	w, err := q.resume(ctx)
	if err != nil {
		return err
	}
	moved, saved, savedAt := time.Now(), int64(-1), time.Time{}
	for {
		if q.plan, err = s.refresh(ctx, q.plan, planAge); err != nil || !q.plan.Iteration.Sequencing || !q.plan.Iteration.Seeded {
			return err
		}
		nap := pollInterval
		if !q.plan.Crawl.Paused {
			at, err := w.step(ctx)
			if err != nil {
				return fmt.Errorf("sequence of %s: %w", p.Crawl.Name, err)
			}
			if at.done || at.cursor != saved && time.Since(savedAt) >= saveInterval {
				if err := s.save(ctx, p, at); err != nil || at.done {
					return err
				}
				saved, savedAt = at.cursor, time.Now()
			}
			if at.moved {
				moved = time.Now()
			}
			// Waiting an eighth of the time since the last answer delays the next one by no more than that.
			nap = min(pollInterval, q.Poll/4, max(shortestNap, time.Since(moved)/8))
			nap = max(nap, time.Duration(at.open)*napPerRead)
		}
		if !stage.Sleep(ctx, nap) {
			return nil
		}
	}
}

// save moves the stored cursor, never back, since another scheduler may be ahead.
func (s *Scheduler) save(ctx context.Context, p *plan.Plan, at progress) error {
	return s.edit(ctx, p, func(it *store.Iteration) error {
		if it.Cursor == nil || *it.Cursor < at.cursor {
			it.Cursor = &at.cursor
		} else if !at.done {
			return store.Unchanged
		}
		if at.done {
			it.Sequencing = false
			it.Fence++
		}
		return nil
	})
}

// A sequence gives a walker the records of one run by id.
type sequence struct {
	*spec.Sequence
	scheduler *Scheduler
	plan      *plan.Plan
	earlier   *store.Run // the run that this one continues
}

// resume returns a walker at the run's cursor, or else at that of the iteration which it continues.
func (q *sequence) resume(ctx context.Context) (walker, error) {
	start := q.From
	for it, err := range q.scheduler.predecessors(ctx, q.plan) {
		if err != nil {
			return nil, err
		}
		if it.Cursor != nil {
			start, q.earlier = max(start, *it.Cursor), &store.Run{Crawl: q.plan.Run.Crawl, Iteration: it.Number}
			break
		}
	}
	if cursor := q.plan.Iteration.Cursor; cursor != nil {
		start = max(start, *cursor)
	}
	if q.Next != nil {
		return &chain{sequence: q, id: start}, nil
	}
	return newCounter(q, start), nil
}

func (q *sequence) past(id int64) bool { return q.To != nil && id > *q.To }

// reportFailure tells the operator, once, if the sequence waits at an id for any reason but that it does not exist yet.
func (q *sequence) reportFailure(ctx context.Context, id int64, r answer) error {
	answered := r.Status == http.StatusNotFound || r.Status == http.StatusGone || r.Status/100 == 2
	if answered && r.State != store.Stuck {
		return nil
	}
	return q.report(ctx, id, fmt.Sprintf("its page is %s (status %d) %s", r.State, r.Status, r.Reason))
}

func (q *sequence) report(ctx context.Context, id int64, why string) error {
	key := fmt.Sprintf("sequence/%d/%d", q.plan.Run.Iteration, id)
	text := fmt.Sprintf("The sequence of %s is held up at id %d: %s. It asks again every %s.", q.plan.Crawl.Name, id, why, q.Poll)
	return store.Notify(ctx, q.scheduler.env.Store, q.plan.Run.Crawl, key, text)
}
