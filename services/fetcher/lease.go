package fetcher

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"trawl/internal/hosts"
	"trawl/internal/stage"
	"trawl/internal/store"
)

const (
	heartbeat = 2 * time.Second
	leaseTime = 10 * time.Second
	// clockSkew is how far the fetchers' clocks may differ.
	clockSkew = 2 * time.Second
	// forgetAfter is when a dead worker's document is removed.
	forgetAfter = time.Hour
)

// A lease gives a site to a worker for as long as that worker's pulse lasts, so one write renews them all.
type lease struct {
	Worker string    `json:"worker"`
	Life   uuid.UUID `json:"life"` // new with each start, so that a restart does not revive the leases of a dead process
}

type pulse struct {
	lease
	Until time.Time `json:"until"`
}

// A term is an unbroken run of heartbeats. Leases taken in one term are void in the next,
// since another worker may have seen the gap and taken them.
type term struct {
	number int64
	until  time.Time
}

// live asks both clocks: the wall clock can be set back, and the monotonic one stops while a machine sleeps.
func (t *term) live() bool {
	now := time.Now()
	return now.Before(t.until) && now.Round(0).Before(t.until)
}

var errLeased = errors.New("another fetcher holds the site")

// leases takes and keeps one worker's leases.
type leases struct {
	env  stage.Env
	me   lease
	term atomic.Pointer[term]
}

func (ls *leases) pulses() store.Set[pulse] {
	return store.NewSet[pulse](ls.env.Store, uuid.Nil, "fetchers")
}

func (ls *leases) of(site string) store.Set[lease] {
	return hosts.Shard[lease](ls.env.Store, "leases", site)
}

// start begins the first term, and reports whether ctx lasted that long.
func (ls *leases) start(ctx context.Context) bool {
	ls.term.Store(&term{})
	return ls.env.Retry(ctx, role, func() error {
		all, err := ls.pulses().All(ctx)
		for _, p := range all {
			if time.Since(p.Until) > forgetAfter {
				err = errors.Join(err, ls.pulses().Delete(ctx, p.Worker))
			}
		}
		return errors.Join(err, ls.renew(ctx))
	}) == nil
}

func (ls *leases) beat(ctx context.Context) { warn(ctx, ls.env, "renew its leases", ls.renew(ctx)) }

func (ls *leases) renew(ctx context.Context) error {
	next := *ls.term.Load()
	next.until = time.Now().Add(leaseTime)
	if err := ls.pulses().Put(ctx, ls.me.Worker, pulse{ls.me, next.until}); err != nil {
		return err
	}
	if !ls.term.Load().live() {
		next.number++
	}
	ls.term.Store(&next)
	return nil
}

// holds reports whether a lease that was taken in the given term is still good. It reads only the local clock.
func (ls *leases) holds(number int64) bool {
	t := ls.term.Load()
	return t.number == number && t.live()
}

// acquire takes a site's lease, or fails with errLeased. Abandoned means that its last holder did not release it,
// and so may have sent requests that it never wrote down.
func (ls *leases) acquire(ctx context.Context, site string) (number int64, abandoned bool, err error) {
	number = ls.term.Load().number
	if !ls.holds(number) {
		return 0, false, errLeased
	}
	// Even our own lease is written again, to defeat a rival who has just seen our pulse stop.
	_, err = ls.of(site).Update(ctx, site, func(l *lease, exists bool) error {
		if abandoned = exists; exists && l.Worker != ls.me.Worker {
			p, err := ls.pulses().Get(ctx, l.Worker)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if p.lease == *l && time.Since(p.Until) < clockSkew {
				return errLeased
			}
		}
		*l = ls.me
		return nil
	})
	if err != nil {
		return 0, false, err
	}
	return number, abandoned, nil
}

func (ls *leases) release(ctx context.Context, site string) error {
	_, err := ls.of(site).Update(ctx, site, func(l *lease, _ bool) error {
		if l.Worker != ls.me.Worker {
			return store.Unchanged
		}
		return store.Remove
	})
	return err
}

// resign voids whatever leases could not be released.
func (ls *leases) resign(ctx context.Context) {
	warn(ctx, ls.env, "give up its leases", ls.pulses().Delete(ctx, ls.me.Worker))
}
