package pace

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

var (
	epoch     = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	unlimited = math.Inf(1)
	nobody    = []Identity{{}}
)

// A limiter is a server's rule. It takes times in seconds, and gives the wait until it would accept.
type limiter func(at, limit float64) (accepted bool, wait float64)

// bucket holds burst+1 requests, like nginx's limit_req with nodelay.
func bucket(burst float64) limiter {
	tokens, last := burst+1, 0.0
	return func(at, limit float64) (bool, float64) {
		tokens, last = min(burst+1, tokens+(at-last)*limit), at
		if tokens < 1 {
			return false, (1 - tokens) / limit
		}
		tokens--
		return true, 0
	}
}

// window counts requests in fixed windows, of which the first is partly over.
func window(length, phase float64) limiter {
	var current, used float64
	return func(at, limit float64) (bool, float64) {
		at += phase * length
		if n := math.Floor(at / length); n != current {
			current, used = n, 0
		}
		if used+1 > limit*length+1e-9 {
			return false, (current+1)*length - at
		}
		used++
		return true, 0
	}
}

// A trial is a crawl of one host in fake time.
type trial struct {
	host    *Host
	ids     []Identity
	latency time.Duration // on average
	pages   int
	atLeast time.Duration
	server  func(at float64, identity int) Result
	seed    uint64
}

type tally struct {
	answered, refused int
	seconds           float64 // from the first request to the last
}

func (t tally) rate() float64         { return float64(t.answered) / t.seconds }
func (t tally) refusedShare() float64 { return float64(t.refused) / float64(t.answered+t.refused) }

func (tr trial) run() (t tally) {
	type flight struct {
		end    time.Time
		ticket Ticket
		result Result
	}
	var flights []flight
	random := rand.New(rand.NewPCG(tr.seed, 1))
	for now := epoch; t.answered < tr.pages || now.Sub(epoch) < tr.atLeast; {
		due, ok := tr.host.Due(tr.ids)
		if due.After(now) {
			due = due.Add(time.Duration(random.Int64N(int64(time.Millisecond)))) // timers are late
		}
		if len(flights) > 0 && (!ok || !flights[0].end.After(due)) {
			now = later(now, flights[0].end)
			tr.host.Done(now, flights[0].ticket, flights[0].result)
			flights = slices.Delete(flights, 0, 1)
			continue
		}
		now = later(now, due)
		ticket, _ := tr.host.Take(now, tr.ids)
		t.seconds = now.Sub(epoch).Seconds()
		r := tr.server(t.seconds, ticket.Identity)
		if r.Latency == 0 {
			r.Latency = tr.latency/2 + time.Duration(random.Int64N(int64(tr.latency)))
		}
		if r.Signal == Answered {
			t.answered++
		} else {
			t.refused++
		}
		f := flight{now.Add(r.Latency), ticket, r}
		i, _ := slices.BinarySearchFunc(flights, f, func(a, b flight) int { return a.end.Compare(b.end) })
		flights = slices.Insert(flights, i, f)
	}
	for _, f := range flights {
		tr.host.Done(f.end, f.ticket, f.result)
	}
	return t
}

func verdict(accepted bool, _ float64) Result {
	if accepted {
		return Result{}
	}
	return Result{Signal: Refused}
}
