package sweeper

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/schemas"
)

// compensate answers each dead letter with a delayed retry, or with STUCK.
func (s *Sweeper) compensate(ctx context.Context, letters []schemas.DeadLetter) error {
	var aboutRecords []schemas.DeadLetter
	for _, l := range letters {
		if l.Ref == (schemas.Ref{}) {
			s.Log.Warn("unusable message", "topic", l.Topic, "reason", l.Reason)
		} else {
			aboutRecords = append(aboutRecords, l)
		}
	}
	return stage.ForRuns(ctx, s.Env, aboutRecords, func(p *plan.Plan, letters []schemas.DeadLetter) error {
		ids, groups := stage.ByRecord(letters)
		changed, err := s.Store.Change(ctx, p.Run, ids, func(i int, r *store.Record) bool {
			for _, l := range groups[i] {
				if r.State.Open() && r.At(l.State, l.Generation) && r.Attempts == l.Attempt {
					fail(r, l, p.Spec.Request.Retries)
					return true
				}
			}
			return false
		})
		for _, r := range changed {
			if r.State.Open() {
				s.delays.add(p.Run, r)
			}
		}
		return err
	})
}

func fail(r *store.Record, l schemas.DeadLetter, retries int) {
	r.Attempts++
	if l.Status != 0 {
		r.Status = l.Status
	}
	switch {
	case l.Permanent:
		r.Move(store.Stuck, l.Reason)
	case r.Attempts > retries:
		r.Move(store.Stuck, fmt.Sprintf("%s (tried %d times)", l.Reason, r.Attempts))
	default:
		r.Reopen(r.State, l.Reason)
		r.NotBefore = r.Updated.Add(backoff(r.Attempts))
	}
}

// backoff is about 2 s, 8 s, 32 s and so on, up to an hour. Jitter keeps failures that came together from coming back together.
func backoff(attempt int) time.Duration {
	d := min(2*time.Second<<(2*min(attempt-1, 6)), time.Hour)
	return (d*3/4 + rand.N(d/2)).Truncate(time.Millisecond)
}

const (
	maxDelays = 50_000
	delayTick = 250 * time.Millisecond
)

// delays holds the records that wait for their not-before. It only makes retries prompt:
// what it drops, or loses with its process, is found as lost work.
type delays struct {
	mu      sync.Mutex
	waiting []delayed
}

type delayed struct {
	run    store.Run
	record store.Record
}

func (d *delays) add(run store.Run, r store.Record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.waiting) < maxDelays {
		d.waiting = append(d.waiting, delayed{run, r})
	}
}

func (d *delays) takeDue(now time.Time) map[store.Run][]store.Record {
	d.mu.Lock()
	defer d.mu.Unlock()
	due, rest := map[store.Run][]store.Record{}, d.waiting[:0]
	for _, w := range d.waiting {
		if w.record.NotBefore.After(now) {
			rest = append(rest, w)
		} else {
			due[w.run] = append(due[w.run], w.record)
		}
	}
	clear(d.waiting[len(rest):])
	d.waiting = rest
	return due
}

func (s *Sweeper) issueWhenDue(ctx context.Context) {
	for stage.Sleep(ctx, delayTick) {
		for run, records := range s.delays.takeDue(store.Now()) {
			if s.Retry(ctx, role, func() error { return frontier.Issue(ctx, s.Bus, run, records) }) != nil {
				return
			}
		}
	}
}
