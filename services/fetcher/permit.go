package fetcher

import (
	"context"
	"time"

	"trawl/internal/pace"
	"trawl/internal/stage"
)

// A permit allows one request, now. Its holder must call lane.done, and then release its slot.
type permit struct {
	ticket pace.Ticket
	weight int64 // of the site's connections
}

// awaitPermit waits until the host, its site and this fetcher can all take a request. It reports whether the lane goes on.
func (l *lane) awaitPermit(ctx context.Context) (permit, bool) {
	for {
		if p, ok := l.takeTurn(ctx, l.offered); ok {
			return p, true
		}
		if !l.goesOn(ctx) {
			return permit{}, false
		}
	}
}

// takeTurn tries for a permit. It waits no more than a glance for the host, so that a lane
// whose identities are resting keeps no other from it.
func (l *lane) takeTurn(ctx context.Context, ids []pace.Identity) (permit, bool) {
	h := l.host
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return permit{}, false
	}
	weight := connectionWeight(l.limits)
	if !l.awaitPace(ctx, ids) || h.site.connections.Acquire(ctx, weight) != nil {
		return permit{}, false
	}
	// The pace and the lease are asked last, as any of the waits may have been long.
	if l.f.slots.acquire(ctx) {
		if ctx.Err() == nil && !l.lapsed() {
			if t, ok := h.take(ids); ok {
				return permit{t, weight}, true
			}
		}
		l.f.slots.release()
	}
	h.site.connections.Release(weight)
	return permit{}, false
}

func (l *lane) awaitPace(ctx context.Context, ids []pace.Identity) bool {
	start := time.Now()
	defer func() { paceWait.Add(time.Since(start).Seconds()) }()
	for now := start; ; now = time.Now() {
		due, ok := l.host.due(ids)
		if ok && !due.After(now) {
			break
		}
		wait := glance - now.Sub(start)
		if wait <= 0 || ctx.Err() != nil {
			return false
		}
		if ok {
			wait = min(wait, due.Sub(now))
		}
		l.host.freed.wait(ctx, wait)
	}
	wait := time.Until(l.host.site.reserve(l.limits))
	return wait <= 0 || stage.Sleep(ctx, wait)
}

// done gives back a permit's connection, and tells the pace how its request went.
func (l *lane) done(p permit, r pace.Result) {
	l.host.done(p.ticket, r)
	l.host.site.connections.Release(p.weight)
}
