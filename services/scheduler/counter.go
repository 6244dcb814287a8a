package scheduler

import (
	"context"
	"math"
	"slices"
	"time"

	"trawl/internal/store"
)

const (
	// The window is as many ids as were answered in about this long. So it doubles with each round trip
	// until the site is the limit, and what it asks for beyond the head costs the site only seconds.
	windowTime = 4 * time.Second
	maxWindow  = 4096 // 5,000 pages a second, with most of a second for each to pass through

	lookahead   = 8       // ids past the head that are asked for once, so that a short gap costs no wait
	holeRetries = 3       // an id may be given out a little before its page exists
	maxPending  = 1 << 16 // bounds memory; when it is reached, new ids wait for holes to settle

	pollsPerProbe = 3
)

// A counter walks a sequence whose ids count up by one.
//
// The head is the highest id known to exist. A missing id below it is a hole, which is retried a few times.
// The one just above it is asked for at every poll, and those further on only when the head moves, or as a rare probe.
type counter struct {
	*sequence
	next    int64 // every id below it is pending or settled
	pending map[int64]*slot
	head    int64
	headAt  time.Time // when the head was answered
	credit  float64   // recent answers, fading over windowTime
	stepped time.Time
	limited bool // max_pages has kept an id out
}

// A slot is an id that is not settled.
type slot struct {
	admitted bool
	probe    bool      // it is to be asked for once, though it is not due
	missed   time.Time // when it was last found missing; zero while an answer is awaited
	request            // that found it missing
	stuck    bool
	last     int // for a hole, the generation of its last try
}

func newCounter(q *sequence, start int64) *counter {
	return &counter{sequence: q, next: start, head: start - 1, pending: map[int64]*slot{}, stepped: time.Now()}
}

func (c *counter) window() int { return 1 + int(c.credit) }

func (c *counter) step(ctx context.Context) (progress, error) {
	c.credit *= math.Exp(-time.Since(c.stepped).Seconds() / windowTime.Seconds())
	c.stepped = time.Now()
	answers, err := c.collect(ctx, c.awaited())
	if err != nil {
		return progress{}, err
	}
	if err := c.retry(ctx); err != nil {
		return progress{}, err
	}
	known, err := c.collect(ctx, c.extend())

	at := progress{cursor: c.next, moved: answers+known > 0, open: len(c.awaited())}
	for id := range c.pending {
		at.cursor = min(at.cursor, id)
	}
	if at.open == 0 && c.next > c.head+1 {
		c.credit = 0 // at the head, where the next poll must not ask for a whole window
	}
	at.done = c.past(at.cursor) || c.limited && at.open == 0
	return at, err
}

// awaited returns the ids whose answer is not in yet, in order.
func (c *counter) awaited() []int64 {
	var ids []int64
	for id, s := range c.pending {
		if s.missed.IsZero() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// extend makes as many more ids pending as the window has room for, and returns them.
func (c *counter) extend() []int64 {
	var ids []int64
	reach := max(c.window(), lookahead)
	room := min(reach-len(c.awaited()), maxPending-len(c.pending))
	for ; len(ids) < room && c.next <= c.head+int64(reach) && !c.past(c.next) && !c.limited; c.next++ {
		if c.pending[c.next] == nil {
			c.pending[c.next], ids = new(slot), append(ids, c.next)
		}
	}
	return ids
}

// collect reads the records of pending ids, admits those that have none, and counts the answers up to the head.
func (c *counter) collect(ctx context.Context, ids []int64) (answers int, err error) {
	records, err := c.read(ctx, ids)
	if err != nil {
		return 0, err
	}
	var fresh []int64
	for i, r := range slices.Backward(records) { // from the top, so that the head is known first
		id, s := ids[i], c.pending[ids[i]]
		switch {
		case r.State == store.Absent && s.admitted:
			c.limited, s.missed = true, time.Now()
		case r.State == store.Absent:
			fresh, s.admitted, s.probe = append(fresh, id), true, false
		case r.State.Open():
			s.probe = false
		default:
			if err := c.answered(ctx, id, r); err != nil {
				return 0, err
			}
			if id <= c.head {
				answers++
			}
		}
	}
	c.credit = min(c.credit+float64(answers), maxWindow-1)
	slices.Reverse(fresh)
	return answers, c.admit(ctx, fresh)
}

// answered takes in a record that workers have finished with.
func (c *counter) answered(ctx context.Context, id int64, r answer) error {
	s := c.pending[id]
	s.missed, s.request, s.stuck = r.Updated, r.request, r.State == store.Stuck
	switch exists := r.State == store.Processed || s.stuck && r.Parsable(); {
	case exists:
		if id > c.head {
			c.head, c.headAt = id, r.Updated
		}
		delete(c.pending, id)
	case id >= c.next && !s.probe: // a probe that found nothing
		delete(c.pending, id)
	case id == c.head+1:
		if c.To != nil && r.asked <= 1 {
			c.probe(*c.To) // if the last id exists, every gap is a hole and none needs waiting at
		}
		return c.reportFailure(ctx, id, r)
	}
	return nil
}

// retry asks again for the missing ids that are due, and settles the holes that have had their tries.
func (c *counter) retry(ctx context.Context) error {
	var due []int64
	for id, s := range c.pending {
		if s.missed.IsZero() || c.limited {
			continue
		}
		if id < c.head && s.last == 0 {
			s.last = s.asked + holeRetries
			if s.stuck { // it has had its retries, but perhaps during an outage that is now over
				s.last = s.asked + 1
			}
		}
		switch {
		case id < c.head && s.asked >= s.last:
			delete(c.pending, id)
		case time.Since(s.missed) < c.Poll:
		case id <= c.head+1, s.probe, id <= c.head+int64(c.window()) && s.missed.Before(c.headAt):
			due = append(due, id)
		}
	}
	slices.Sort(due)
	requests := make([]request, len(due))
	for i, id := range due {
		s := c.pending[id]
		requests[i] = s.request
		s.probe, s.missed = false, time.Time{}
		if id == c.head+1 {
			c.polled(s.asked + 1)
		}
	}
	return c.askAgain(ctx, requests...)
}

// polled looks further when the id after the head has been asked for in vain, as it may be the start of a gap.
func (c *counter) polled(polls int) {
	switch {
	case c.To != nil && polls >= patience:
		c.head = *c.To + 1
	case polls%pollsPerProbe == 0:
		c.probe(c.head + probeDistance(polls/pollsPerProbe-1))
	}
}

// probeDistance takes turns between leaps, which cross a wide gap soon, and steps, which miss no short run of ids.
// Both start over, so that a long wait makes a bounded number of records.
func probeDistance(n int) int64 {
	const leaps, steps = 9, 1000
	if n%2 == 0 {
		return 2 << (2 * (n / 2 % leaps))
	}
	return int64(3 + n/2%steps)
}

// probe has an id asked for once.
func (c *counter) probe(id int64) {
	switch s := c.pending[id]; {
	case c.past(id):
	case s == nil:
		c.pending[id] = &slot{probe: true}
	default:
		s.probe = true
	}
}
