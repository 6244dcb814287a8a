package pace

import (
	"math"
	"time"
)

const (
	firstRate = 1   // under a finite ceiling
	rampUp    = 1.5 // for each answer, until the first refusal

	firstWait = 20 * time.Millisecond
	longWait  = 2 * time.Minute // between trials of a host that keeps refusing

	step        = 0.08 // how far the rate has risen after patience answers
	minPatience = 10
)

// A learner finds the rate at which a host answers one identity.
//
// It works in cycles. A cycle runs at a rate that starts level and rises ever faster, until a refusal. Single trials
// then follow at growing gaps, and the first that is answered begins the next cycle. The host has just run dry at
// both ends of a cycle, whether it counts in windows or with a bucket, so what a cycle achieved is at most the
// limit, and is the limit itself if the whole cycle ran too fast.
type learner struct {
	gate Gate
	ramp float64 // the rate until the first refusal

	base     float64 // the rate at which this cycle began; zero before the first refusal
	patience float64 // answers that it takes the rate to rise by step
	began    time.Time
	answered float64

	// While the host refuses:
	refusedAt   time.Time
	refusedRate float64
	lastRefusal time.Time
	trying      bool

	inFlight  int
	idleSince time.Time
	restUntil time.Time
	rests     int
}

func (l *learner) refusing() bool { return !l.refusedAt.IsZero() }

func (l *learner) rate(ceiling float64) float64 {
	switch {
	case l.base > 0:
		x := l.answered / l.patience
		return min(ceiling, l.base*math.Exp(step*x*x))
	case math.IsInf(ceiling, 1):
		return ceiling
	default:
		return min(ceiling, max(firstRate, l.ramp))
	}
}

// send notes a request that could have gone at due, and reports whether it is a trial.
func (l *learner) send(now, due time.Time, ceiling float64) (trial bool) {
	if l.began.IsZero() {
		l.began = now
	} else if idle := now.Sub(later(due, l.idleSince)); l.inFlight == 0 && idle > slack {
		l.began = l.began.Add(idle) // having nothing to ask says nothing of the host
	}
	l.inFlight++
	l.gate.Reserve(now, l.rate(ceiling))
	l.trying = l.refusing()
	return l.trying
}

func (l *learner) done(now time.Time, t Ticket) {
	l.inFlight--
	l.idleSince = now
	if t.trial {
		l.trying = false
	}
}

func (l *learner) answer(t Ticket) {
	l.rests = 0
	if t.trial {
		l.beginCycle(t.sent)
	}
	l.answered++
	l.ramp = l.rate(t.ceiling) * rampUp
}

func (l *learner) refuse(now time.Time, t Ticket) {
	switch {
	case t.trial:
	case l.refusing(), t.sent.Before(l.began):
		return // it was sent before we knew
	default:
		l.refusedAt, l.refusedRate = now, l.rate(t.ceiling)
	}
	l.lastRefusal = now
	// A long cycle can afford more trials, which find the end of a window more closely.
	growth := min(max(30/l.answered, 0.25), 1.5)
	wait := time.Duration(float64(now.Sub(l.refusedAt)) * growth)
	l.gate.closeUntil(now.Add(min(max(wait, firstWait, interval(l.refusedRate)), longWait)))
}

func (l *learner) beginCycle(now time.Time) {
	achieved := max(l.answered, 1) / now.Sub(l.began).Seconds()
	if l.base > 0 && l.refusedRate > 1.15*l.base {
		l.base = 0.85 * l.refusedRate
	} else {
		l.base = min(0.95*l.refusedRate, 1.1*achieved)
	}
	l.patience = min(max(2*l.answered, minPatience), l.maxPatience())
	l.began, l.answered, l.refusedAt = now, 0, time.Time{}
	l.gate = Gate{now.Add(interval(l.base))}
}

// maxPatience makes a settled learner probe every two minutes or so, or less often if that would be over 1% of requests.
func (l *learner) maxPatience() float64 { return max(300, 120*l.base) }
