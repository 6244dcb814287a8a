package advise

import (
	"context"
	"time"

	"trawl/internal/store"
)

// A Run is what all processes measured in some period.
type Run struct {
	Fetcher, Parser, Sink Role
	Cores                 int     // of a process that parsed
	SiteRate              float64 // the requests a second that the hosts would have taken; zero if unknown
}

// A Role is the work of all the processes that had one role. Its Capacity is that of one of them.
type Role struct {
	Load
	Processes int     // that worked side by side
	Seconds   float64 // for which they had work, summed
}

// recent is how much of a long iteration counts, so that advice soon reflects added workers.
const recent = 10 * time.Minute

// Measured returns the latest measurements between from and to.
func Measured(ctx context.Context, docs store.Docs, from, to time.Time) (Run, error) {
	all, err := histories(docs).All(ctx)
	var last time.Time
	for _, h := range all {
		if s := h.between(from, to); s.To.After(last) {
			last = s.To
		}
	}
	if last.Sub(from) > recent {
		from = last.Add(-recent)
	}
	return summarise(all, from, to), err
}

func (h History) between(from, to time.Time) (sum Span) {
	for _, s := range h.Spans {
		if s.To.After(from) && s.From.Before(to) {
			sum.absorb(s)
		}
	}
	return sum
}

func summarise(all []History, from, to time.Time) (run Run) {
	spans := make([]Span, len(all))
	var open, allowed float64
	for i, h := range all {
		spans[i] = h.between(from, to)
		open, allowed = open+spans[i].Open, allowed+spans[i].Allowed
		if spans[i].Parser.Items > 0 {
			run.Cores = max(run.Cores, h.Cores)
		}
	}
	run.Fetcher = roleOf(spans, func(s Span) Load { return s.Fetcher })
	run.Parser = roleOf(spans, func(s Span) Load { return s.Parser })
	run.Sink = roleOf(spans, func(s Span) Load { return s.Sink })
	if open > 0 {
		run.SiteRate = allowed / open * float64(run.Fetcher.Processes)
	}
	return run
}

// roleOf sums the processes that worked beside the newest. Those that it replaced may have been set up differently.
func roleOf(spans []Span, load func(Span) Load) (r Role) {
	var newest time.Time
	for _, s := range spans {
		if load(s).Items > 0 && s.From.After(newest) {
			newest = s.From
		}
	}
	for _, s := range spans {
		if load(s).Items > 0 && s.To.After(newest) {
			r.add(load(s), +1)
			r.Processes++
			r.Seconds += s.Seconds
		}
	}
	return r
}
