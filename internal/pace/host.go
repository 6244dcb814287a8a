package pace

import (
	"math"
	"time"
)

// Limits are a host's ceilings, over all identities.
type Limits struct {
	Rate        float64
	Connections int
}

// Strictest returns the limits that satisfy both l and other.
func (l Limits) Strictest(other Limits) Limits {
	return Limits{min(l.Rate, other.Rate), min(l.Connections, other.Connections)}
}

// An Identity is one of the ways in which a host can be asked. Each learns its own pace.
type Identity struct {
	Key  string  // the same for everyone who uses it
	Rate float64 // its own ceiling; zero for none
}

// A Ticket stands for a request in flight.
type Ticket struct {
	Identity int // its position among those offered

	learner *learner
	sent    time.Time
	ceiling float64
	trial   bool
}

// A Signal is what a request's outcome says about the pace.
type Signal int

// The signals.
const (
	Answered Signal = iota
	Refused         // too many requests
	TimedOut
	Rejected // the identity is not welcome, so it rests
	Silent   // nothing to learn
)

// A Result is how a request ended.
type Result struct {
	Signal     Signal
	Latency    time.Duration // until the response's header, or the timeout
	RetryAfter time.Duration
}

const (
	firstRest = 5 * time.Second
	longRest  = 10 * time.Minute
)

// A Host paces the requests to one host. Set its Limits before use; they may change at any time.
type Host struct {
	Limits Limits

	gate        Gate
	strain      strain
	lastSent    time.Time
	pausedUntil time.Time
	inFlight    int
	learners    map[string]*learner
}

// Due returns the earliest time for a request by one of ids, or false if another request must end first.
func (h *Host) Due(ids []Identity) (time.Time, bool) {
	i, at := h.first(ids)
	return at, i >= 0
}

// Take starts a request if one is due. The caller must pass the ticket to Done.
func (h *Host) Take(now time.Time, ids []Identity) (Ticket, bool) {
	i, due := h.first(ids)
	if i < 0 || due.After(now) {
		return Ticket{}, false
	}
	t := Ticket{Identity: i, learner: h.learner(ids[i].Key), sent: now, ceiling: h.ceiling(ids[i])}
	t.trial = t.learner.send(now, due, t.ceiling)
	h.gate.Reserve(now, h.Limits.Rate)
	h.lastSent = now
	h.inFlight++
	return t, true
}

// Done ends a request and learns from it.
func (h *Host) Done(now time.Time, t Ticket, r Result) {
	l := t.learner
	h.inFlight--
	l.done(now, t)
	switch r.Signal {
	case Answered:
		l.answer(t)
		h.strain.answer(r.Latency)
	case Refused:
		l.refuse(now, t, r.RetryAfter)
	case TimedOut:
		h.strain.slow(r.Latency)
	case Rejected:
		if !l.restUntil.After(now) {
			l.restUntil = now.Add(min(firstRest<<min(l.rests, 8), longRest))
			l.rests++
		}
	case Silent:
	}
	if r.RetryAfter > 0 {
		h.pausedUntil = later(h.pausedUntil, now.Add(min(r.RetryAfter, maxWait)))
	}
}

// Space makes the next request wait for a whole interval at the ceiling, as if one had been sent at the given time.
func (h *Host) Space(sent time.Time) { h.gate.closeUntil(sent.Add(interval(h.Limits.Rate))) }

func (h *Host) ceiling(id Identity) float64 {
	if id.Rate > 0 {
		return min(id.Rate, h.Limits.Rate)
	}
	return h.Limits.Rate
}

// first returns the identity that has been free the longest and when it may send, or -1.
func (h *Host) first(ids []Identity) (best int, at time.Time) {
	best = -1
	if h.inFlight >= h.Limits.Connections {
		return best, at
	}
	for i, id := range ids {
		l := h.learner(id.Key)
		if free := later(l.gate.next, l.restUntil); !l.trying && (best < 0 || free.Before(at)) {
			best, at = i, free
		}
	}
	eased := h.lastSent.Add(interval(h.strain.rate()))
	return best, later(later(at, eased), later(h.gate.next, h.pausedUntil))
}

func (h *Host) learner(key string) *learner {
	l := h.learners[key]
	if l == nil {
		if h.learners == nil {
			h.learners = map[string]*learner{}
		}
		l = &learner{}
		h.learners[key] = l
	}
	return l
}

// Rate returns the rate at which ids together may ask now.
func (h *Host) Rate(ids []Identity) (rate float64) {
	for _, id := range ids {
		rate += h.learner(id.Key).rate(h.ceiling(id))
	}
	return min(rate, h.Limits.Rate, h.strain.rate())
}

// A Memory is what a host's next owner needs in order to go on where the last one stopped.
type Memory struct {
	Learned     map[string]float64 `json:"learned,omitempty"` // a rate just under the limit, by identity
	Next        time.Time          `json:"next,omitzero"`
	PausedUntil time.Time          `json:"paused_until,omitzero"`
}

// Memory returns what h has learned.
func (h *Host) Memory() Memory {
	m := Memory{Learned: map[string]float64{}, Next: h.gate.next, PausedUntil: h.pausedUntil}
	for key, l := range h.learners {
		if l.base > 0 {
			m.Learned[key] = l.rate(math.Inf(1))
			m.Next = later(m.Next, l.gate.next)
		}
	}
	return m
}

// Recall takes over what an earlier owner learned.
func (h *Host) Recall(m Memory) {
	h.gate.closeUntil(m.Next)
	h.pausedUntil = later(h.pausedUntil, m.PausedUntil)
	for key, rate := range m.Learned {
		l := h.learner(key)
		l.base, l.patience, l.progress = rate, recalledPatience, 0
	}
}

// recalledPatience is short of a settled learner's, since the limit may have been lifted meanwhile.
const recalledPatience = 200
