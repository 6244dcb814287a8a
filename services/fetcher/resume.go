package fetcher

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"time"

	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// listEvery finds the lanes that no event pointed to, such as one that its last owner wrote late.
const listEvery = 20 * time.Second

// A share is a sample of the keys that a member owns, large enough to change whenever a partition moves.
type share [1024]bool

func shareOf(owns func(key string) bool) (s share) {
	for i := range s {
		s[i] = owns(strconv.Itoa(i))
	}
	return s
}

// A standing is what a run wants done with its lanes.
type standing int

const (
	running standing = iota
	paused
	dropped
)

func standingOf(p *plan.Plan, err error) (standing, error) {
	switch {
	case errors.Is(err, plan.ErrGone):
		return dropped, nil
	case err != nil:
		return running, err
	case p.Stopped():
		return dropped, nil
	case p.Crawl.Paused:
		return paused, nil
	}
	return running, nil
}

// tend follows changes of ownership and of the runs' standing, and stores progress.
func (b *backlog) tend(ctx context.Context) {
	b.mu.Lock()
	runs := maps.Clone(b.paused)
	for key := range b.active {
		runs[key.Run] = true
	}
	b.mu.Unlock()

	standings := make(map[store.Run]standing, len(runs))
	for run := range runs {
		s, err := standingOf(b.f.Plans.Get(ctx, run, tick))
		warn(ctx, b.f.Env, "read a crawl", err)
		standings[run] = s
	}

	b.mu.Lock()
	for run, s := range standings {
		if b.paused[run] && s != paused {
			delete(b.paused, run)
			b.relistNow()
		}
	}
	for key, l := range b.active {
		if standings[key.Run] != running {
			l.stop()
		}
	}
	if s := shareOf(b.f.frontier.Owns); s != b.share {
		b.share = s
		b.relistNow()
	}
	b.mu.Unlock()
	b.flush(ctx)
}

func (b *backlog) relistNow() {
	b.relist.ring()
	b.urgent.ring()
}

// resumeLanes goes round the stored lanes, giving each that is ours a turn.
func (b *backlog) resumeLanes(ctx context.Context) {
	for ctx.Err() == nil {
		start := time.Now()
		var waited time.Duration
		for stored, err := range b.f.Store.Lanes(ctx) {
			if err == nil {
				var w time.Duration
				w, err = b.resume(ctx, stored.LaneKey)
				waited += w
			}
			warn(ctx, b.f.Env, "resume the backlog", err)
			if ctx.Err() != nil {
				return
			}
		}
		// Listing takes a fifth of the time at most, however many lanes there are, unless it is urgent.
		b.urgent.wait(ctx, min(4*(time.Since(start)-waited), listEvery))
		b.relist.wait(ctx, listEvery)
	}
}

// resume serves, holds or drops one stored lane. It returns how long it waited for a place.
func (b *backlog) resume(ctx context.Context, key store.LaneKey) (time.Duration, error) {
	b.mu.Lock()
	skip := b.active[key] != nil || b.waits(key)
	b.mu.Unlock()
	if skip || !b.f.frontier.Owns(originURL(key).Site()) {
		return 0, nil
	}
	s, err := standingOf(b.f.Plans.Get(ctx, key.Run, tick))
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if s == running && !b.places.TryAcquire(1) {
		b.crowded.Store(true)
		err := b.places.Acquire(ctx, 1)
		b.crowded.Store(false)
		if err != nil {
			return 0, err
		}
	}
	waited := time.Since(start)

	b.mu.Lock()
	defer b.mu.Unlock()
	stored, err := b.f.Store.Lane(ctx, key) // the listed copy may be old
	switch idle := err == nil && b.active[key] == nil; {
	case s == paused:
		b.paused[key.Run] = true
	case s == running && idle:
		b.serve(stored)
	case s == running:
		b.places.Release(1)
	case idle:
		stored.Head = stored.Tail
		err = b.f.Store.Park(ctx, []store.Lane{stored}, nil)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return waited, err
}

func originURL(key store.LaneKey) weburl.URL { return weburl.Stored(key.Origin + "/") }
