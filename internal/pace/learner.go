package pace

import (
	"cmp"
	"math"
	"time"
)

const (
	firstRate = 1   // under a finite ceiling
	rampUp    = 1.5 // for each answer, until a limit is found

	firstWait = 100 * time.Millisecond // after the first refusal, when the limit may be anything
	longWait  = 2 * time.Minute        // between requests, unless the host or the spec asks for more

	step        = 0.08 // how far the rate has risen after patience answers
	minPatience = 20
	lifted      = 20 // a limit that has been passed this many times over is gone
)

// A learner finds the rate at which a host answers one identity.
//
// It works in cycles. A cycle runs at a rate that starts level and rises ever faster, until a refusal. Single trials
// then follow at growing gaps, and the first that is answered begins the next cycle. The host has just run dry at
// both ends of a cycle, whether it counts in windows or with a bucket, so what a cycle achieved is at most the
// limit, and is the limit itself if the whole cycle ran too fast. Cycles that agree make the next one longer.
// The factors in this file were fitted to the simulations in the tests.
type learner struct {
	gate  Gate
	noise noise
	ramp  float64 // the rate while no limit is known

	cycle
	base     float64 // the rate at which the cycle began; zero while no limit is known
	patience float64
	achieved float64       // by the last cycle
	outage   time.Duration // how long the host refused at the end of the last cycle
	burst    float64       // the fewest answers of any cycle, which is what the host allows at any speed
	doubted  bool          // the last cycle was not believed

	inFlight  int
	idleSince time.Time
	restUntil time.Time
	rests     int
}

type cycle struct {
	began    time.Time
	answered float64
	progress float64 // answers at a rate that no ceiling held down

	refusedAt   time.Time
	refusedRate float64
	pause       time.Duration // the longest Retry-After
	trying      bool
}

func (c *cycle) refusing() bool { return !c.refusedAt.IsZero() }

func (l *learner) rate(ceiling float64) float64 {
	switch {
	case l.base > 0:
		x := l.progress / l.patience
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
	l.noise.answer()
	if t.trial {
		l.beginCycle(t.sent)
	}
	l.answered++
	rate := l.rate(t.ceiling)
	if rate < t.ceiling {
		l.progress++
	}
	l.ramp = rate * rampUp
	if l.base > 0 && rate > lifted*l.base {
		l.base = 0
	}
}

func (l *learner) refuse(now time.Time, t Ticket, pause time.Duration) {
	switch {
	case t.trial:
	case l.refusing(), t.sent.Before(l.began): // it was sent before we knew
		return
	case l.noise.explains():
		return
	default:
		l.refusedAt, l.refusedRate = now, l.rate(t.ceiling)
	}
	l.pause = max(l.pause, pause)
	// A long cycle can afford more trials, which find the end of a window more closely.
	growth := min(max(120/l.answered, 0.25), 2.6)
	wait := time.Duration(float64(now.Sub(l.refusedAt)) * growth)
	if l.achieved == 0 {
		wait = max(wait, firstWait)
	}
	l.gate.closeUntil(now.Add(min(max(wait, slack, l.outage/8, interval(l.refusedRate)), longWait)))
}

func (l *learner) beginCycle(now time.Time) {
	n := max(l.answered, 1)
	achieved := n / max(now.Sub(l.began), time.Millisecond).Seconds()
	tooFast := l.refusedRate
	if math.IsInf(tooFast, 1) {
		tooFast = n / max(l.refusedAt.Sub(l.began), time.Millisecond).Seconds()
	}
	l.burst = min(cmp.Or(l.burst, n), n)
	estimate, steady := l.estimate(n, achieved, tooFast)

	// One deep fall may be an outage, after which a crawl should go on as before.
	deep := estimate < tooFast/2
	doubt := deep && !l.doubted
	switch l.doubted = deep; {
	case deep && !doubt && l.pause > 0: // too deep for noise
		l.base = estimate
	case !doubt:
		l.base = l.noise.review(l.base, min(estimate, (0.95-0.08/n)*tooFast), n)
	case l.base > 0 || math.IsInf(l.refusedRate, 1):
		l.base = 0.4 * tooFast
	}
	if l.base > 0 {
		l.base = max(l.base, 1/longWait.Seconds())
	}

	if !steady {
		l.patience = 0
	}
	// Once settled, it probes every two minutes or so, but not within 500 requests.
	l.patience = min(max(3*l.patience, n, minPatience), max(500, 120*l.base))
	l.patience = max(l.patience, min(10*n, 5*l.base*l.pause.Seconds())) // a pause makes a probe dear

	if l.outage = now.Sub(l.refusedAt); l.pause > 0 {
		l.outage = 0
	}
	l.achieved, l.cycle = achieved, cycle{began: now}
	l.gate = Gate{now.Add(interval(l.rate(tooFast)))}
}

// estimate returns a rate near the limit, from a cycle of n answers, and whether it bears out the one before.
func (l *learner) estimate(n, achieved, tooFast float64) (rate float64, steady bool) {
	rate = achieved * (0.98 + 0.54/n) // the end of a short cycle is found late
	steady = achieved > 0.75*l.achieved && l.achieved > 0.75*achieved
	switch rose := l.base > 0 && tooFast > 1.1*l.base; {
	case l.pause > 0:
		// The pause may be far longer than the host needed, so go by how long the burst lasted:
		// at rate r, a bucket of b that fills at the limit is empty after b/(1-limit/r) requests.
		return max(rate, min(0.9*tooFast*max(0.3, 1-l.burst/n), 4*math.Sqrt(tooFast*achieved))), n > 3*l.burst
	case rose && steady:
		return 1.3 * achieved, steady
	case rose:
		return max(rate, 0.9*tooFast), steady
	}
	return rate, steady
}
