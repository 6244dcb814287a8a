// Package advise measures the workers, and reasons from that to what limits a crawl and what would speed it up.
package advise

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/google/uuid"

	"trawl/internal/stage"
	"trawl/internal/store"
)

// A Load is the work of one role in one process. Times are in seconds, summed over its capacity.
type Load struct {
	Capacity int     `json:"capacity"` // slots or parsers; one for a sink
	Items    int64   `json:"items"`
	Batches  int64   `json:"batches,omitempty"`
	Busy     float64 `json:"busy"`
	Waiting  float64 `json:"waiting,omitempty"` // a fetcher for a slot, a parser for the store
}

// Loads is the work of a process.
type Loads struct {
	Fetcher Load `json:"fetcher,omitzero"`
	Parser  Load `json:"parser,omitzero"`
	Sink    Load `json:"sink,omitzero"`
}

func (l *Load) add(other Load, sign int64) {
	l.Capacity = max(l.Capacity, other.Capacity)
	l.Items += sign * other.Items
	l.Batches += sign * other.Batches
	l.Busy += float64(sign) * other.Busy
	l.Waiting += float64(sign) * other.Waiting
}

func (l *Loads) add(other Loads, sign int64) {
	l.Fetcher.add(other.Fetcher, sign)
	l.Parser.add(other.Parser, sign)
	l.Sink.add(other.Sink, sign)
}

// A Span is a stretch of time in which a process had work.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Loads
	Seconds float64 `json:"seconds"` // of work; less than its length if it was merged over a gap
	Open    float64 `json:"open"`    // the seconds in which hosts had URLs waiting
	Allowed float64 `json:"allowed"` // the requests that those hosts would have taken
}

func (s *Span) absorb(later Span) {
	s.From, s.To = cmp.Or(s.From, later.From), later.To
	s.add(later.Loads, +1)
	s.Seconds += later.Seconds
	s.Open += later.Open
	s.Allowed += later.Allowed
}

// A History is what one process has measured, over all crawls.
type History struct {
	Process string `json:"process"`
	Cores   int    `json:"cores"`
	Spans   []Span `json:"spans"` // oldest first
}

const (
	maxSpans     = 24 // a few kilobytes
	maxHistories = 500
	maxAge       = 14 * 24 * time.Hour

	sampleEvery = 500 * time.Millisecond
	saveEvery   = 10 // samples
)

// append keeps the recent past in detail, and the distant past in long spans.
func (h *History) append(s Span) {
	if h.Spans = append(h.Spans, s); len(h.Spans) <= maxSpans {
		return
	}
	blur := func(i int) float64 { // of merging spans i and i+1
		return h.Spans[i+1].To.Sub(h.Spans[i].From).Seconds() / s.To.Sub(h.Spans[i].From).Seconds()
	}
	best := 0
	for i := range maxSpans {
		if blur(i) < blur(best) {
			best = i
		}
	}
	h.Spans[best].absorb(h.Spans[best+1])
	h.Spans = slices.Delete(h.Spans, best+1, best+2)
}

func (h History) end() time.Time { return h.Spans[len(h.Spans)-1].To }

func histories(docs store.Docs) store.Set[History] {
	return store.NewSet[History](docs, uuid.Nil, "measurements")
}

// A Recorder stores what one process measures.
type Recorder struct {
	stage.Env
	// Read gives the loads since the process began, and the requests a second that its hosts allow now.
	Read func() (Loads, float64)

	history History
	current Span
	last    Loads
	at      time.Time
}

// Run records until ctx ends, and once more then.
func (r *Recorder) Run(ctx context.Context) {
	r.history, r.at = History{Process: uuid.NewString(), Cores: runtime.GOMAXPROCS(0)}, time.Now()
	for n := 1; stage.Sleep(ctx, sampleEvery); n++ {
		if worked := r.sample(); !worked || n%saveEvery == 0 {
			r.save(ctx)
		}
	}
	ctx, cancel := stage.Draining(ctx)
	defer cancel()
	r.sample()
	r.save(ctx)
}

func (r *Recorder) sample() (worked bool) {
	loads, allowed := r.Read()
	s := Span{From: r.at, To: time.Now(), Loads: loads}
	s.add(r.last, -1)
	s.Seconds, r.last, r.at = s.To.Sub(s.From).Seconds(), loads, s.To
	if allowed > 0 {
		s.Open, s.Allowed = s.Seconds, allowed*s.Seconds
	}
	if worked = allowed > 0 || s.Fetcher.Items+s.Parser.Items+s.Sink.Items > 0; worked {
		r.current.absorb(s)
	}
	return worked
}

func (r *Recorder) save(ctx context.Context) {
	if r.current.Seconds == 0 {
		return
	}
	r.history.append(r.current)
	r.current = Span{}
	var err error
	if len(r.history.Spans) == 1 {
		err = forgetOld(ctx, r.Store)
	}
	if err = errors.Join(err, histories(r.Store).Put(ctx, r.history.Process, r.history)); err != nil && ctx.Err() == nil {
		r.Log.Warn("could not store the measurements for trawl advise", "error", err)
	}
}

// forgetOld is called by each process that adds a history, which bounds their number.
func forgetOld(ctx context.Context, docs store.Docs) error {
	all, err := histories(docs).All(ctx)
	slices.SortFunc(all, func(a, b History) int { return b.end().Compare(a.end()) })
	for i := 0; i < len(all) && err == nil; i++ {
		if i >= maxHistories || time.Since(all[i].end()) > maxAge {
			err = histories(docs).Delete(ctx, all[i].Process)
		}
	}
	return err
}
