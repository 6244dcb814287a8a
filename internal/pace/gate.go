// Package pace decides when a host may be sent its next request.
//
// It is pure: callers pass the time, and nothing here sleeps or is safe for concurrent use.
// Rates are in requests a second, and +Inf is no limit.
package pace

import "time"

const (
	// Timers fire late by a millisecond or more, which would cost a fast host much of its rate.
	// Above briskRate, a gate therefore makes up for lateness of up to slack. Below it, no gap is ever short.
	briskRate = 20
	slack     = 5 * time.Millisecond

	// maxWait bounds every wait that a host can cause, so that a crawl always ends.
	maxWait = time.Hour
)

// A Gate spaces requests evenly. The zero Gate is open.
type Gate struct {
	next time.Time
}

// Reserve takes the gate's first free moment and returns it.
func (g *Gate) Reserve(now time.Time, rate float64) time.Time {
	at := later(now, g.next)
	if rate > briskRate && now.Sub(g.next) < slack {
		at = g.next
	}
	g.next = at.Add(interval(rate))
	return at
}

func (g *Gate) closeUntil(t time.Time) { g.next = later(g.next, t) }

func interval(rate float64) time.Duration {
	return time.Duration(min(1/rate, 1e9) * float64(time.Second))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
