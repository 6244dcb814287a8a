package fetcher

import (
	"context"
	"sync/atomic"
	"time"

	"trawl/internal/stage"
)

// Stats say whether a fetcher has enough slots. All but Slots count from its start.
type Stats struct {
	Slots    int
	Requests int64
	Busy     time.Duration // that slots spent on the network, summed
	Starved  time.Duration // that requests were due and waited for a slot, summed
}

// Stats may be called at any time.
func (f *Fetcher) Stats() Stats {
	s := f.slots
	return Stats{cap(s.taken), s.requests.Load(), time.Duration(s.busy.Load()), time.Duration(s.starved.Load())}
}

// slots bounds requests, and so memory. A slot is kept until the committer has taken the outcome,
// but only its time on the network counts as busy: more fetchers would not make up for a slow store or parser.
type slots struct {
	taken     chan struct{}
	work      chan func()
	onNetwork atomic.Int64

	requests, busy, starved atomic.Int64
}

func newSlots(n int) *slots { return &slots{taken: make(chan struct{}, n), work: make(chan func())} }

func (s *slots) acquire(ctx context.Context) bool {
	select {
	case s.taken <- struct{}{}:
		return true
	default:
	}
	if s.saturated() {
		defer func(start time.Time) {
			waited := time.Since(start)
			s.starved.Add(int64(waited))
			slotWait.Add(waited.Seconds())
		}(time.Now())
	}
	select {
	case s.taken <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *slots) release() { <-s.taken }

// run calls task on an idle goroutine or a new one, which lives until work is closed.
// Growing a fresh stack for each request would take 7% of a fetcher's time.
func (s *slots) run(task func()) {
	select {
	case s.work <- task:
	default:
		go func() {
			for ; task != nil; task = <-s.work {
				task()
			}
		}()
	}
}

// use runs a request in a slot that the caller holds.
func (s *slots) use(request func()) time.Duration {
	start := time.Now()
	s.onNetwork.Add(1)
	busySlots.Inc()
	request()
	busySlots.Dec()
	s.onNetwork.Add(-1)
	took := time.Since(start)
	s.requests.Add(1)
	s.busy.Add(int64(took))
	requestTime.Observe(took.Seconds())
	return took
}

// saturated reports whether the slots are all on the network. A few are always changing hands, so nearly all will do.
func (s *slots) saturated() bool { return s.onNetwork.Load() >= int64(cap(s.taken)-cap(s.taken)/16) }

// awaitIdle waits while the slots are saturated, but no longer than limit.
func (s *slots) awaitIdle(ctx context.Context, limit time.Duration) {
	const poll = 10 * time.Millisecond
	for waited := time.Duration(0); waited < limit && s.saturated(); waited += poll {
		stage.Sleep(ctx, poll)
	}
}
