package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
)

const (
	// A last tick that is further ahead than this was taken by a wrong clock, and would silence the schedule.
	wrongClock = 3 * time.Hour
	// Such a tick is left alone for a while, so that two schedulers that disagree start one iteration an hour at most.
	rewindAfter = time.Hour
)

// A clock holds a crawl's next tick, so that a poll parses nothing.
type clock struct {
	schedule *spec.Schedule
	next     time.Time // zero for none

	// They follow from this revision and last tick, first seen at this time.
	revision   int
	last, seen time.Time
}

func (k *clock) set(c store.Crawl) error {
	last := c.LastTick
	if last.IsZero() {
		last = c.Created
	}
	if !k.seen.IsZero() && k.revision == c.Revision && k.last.Equal(last) {
		return nil
	}
	*k = clock{revision: c.Revision, last: last, seen: time.Now()}
	s, err := plan.Spec(c, spec.Overrides{})
	if err == nil && s.Schedule != nil {
		k.schedule, k.next = s.Schedule, s.Schedule.Next(last)
	}
	return err
}

// latest returns the last tick that is not after now, so that all ticks missed are one. It bisects, as there may be millions.
func (k *clock) latest(now time.Time) time.Time {
	passed := func(tick time.Time) bool { return !tick.IsZero() && !tick.After(now) }
	tick, bound := k.next, now
	for passed(k.schedule.Next(tick)) {
		middle := tick.Add(bound.Sub(tick) / 2)
		if later := k.schedule.Next(middle); passed(later) {
			tick = later
		} else {
			bound = middle
		}
	}
	return tick
}

// tick starts an iteration if one is due, and returns the crawl as it then is. After a failure, the next poll tries again.
func (s *Scheduler) tick(ctx context.Context, c store.Crawl, k *clock) store.Crawl {
	err := k.set(c)
	switch now := store.Now(); {
	case k.next.IsZero():
	case !k.next.After(now):
		c, err = s.fire(ctx, c, k.latest(now))
	case k.last.Sub(now) > wrongClock && time.Since(k.seen) > rewindAfter:
		err = s.rewind(ctx, c, now)
	}
	if err != nil && ctx.Err() == nil {
		s.env.Log.Warn("cannot follow the schedule", "crawl", c.Name, "error", err)
	}
	return c
}

// fire deals with a tick. One that meets a running iteration stays due until that has ended.
func (s *Scheduler) fire(ctx context.Context, c store.Crawl, tick time.Time) (store.Crawl, error) {
	it, err := plan.Iteration(ctx, s.env.Store, c, c.Latest.Number)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return c, err
	case c.Paused, it.Phase == store.Cancelled && tick.Before(it.Ended):
		return c, s.moveLastTick(ctx, c, tick)
	case it.Phase == store.Running:
		return c, nil
	}
	started, err := frontier.Start(ctx, s.env.Store, c.Name, frontier.Trigger{By: "schedule", Tick: tick})
	switch {
	case errors.Is(err, frontier.ErrRunning), errors.Is(err, frontier.ErrTickTaken):
		return c, nil
	case err != nil:
		return c, unlessOver(err)
	}
	s.env.Log.Info("iteration started on schedule", "crawl", c.Name, "iteration", started.Latest.Number, "tick", tick)
	return started, nil
}

func (s *Scheduler) rewind(ctx context.Context, c store.Crawl, now time.Time) error {
	last := c.LastTick.Format(time.RFC3339)
	text := fmt.Sprintf("The schedule of %s last ran at %s, which is in the future. It goes on from now; check the machines' clocks.", c.Name, last)
	if err := store.Notify(ctx, s.env.Store, c.ID, "clock/"+last, text); err != nil {
		return err
	}
	return s.moveLastTick(ctx, c, now)
}

// moveLastTick sets the last tick without a start, unless the crawl is no longer as seen.
func (s *Scheduler) moveLastTick(ctx context.Context, seen store.Crawl, to time.Time) error {
	_, err := store.Crawls(s.env.Store).Update(ctx, seen.Name, func(c *store.Crawl, _ bool) error {
		if c.ID != seen.ID || c.Paused != seen.Paused || !c.LastTick.Equal(seen.LastTick) {
			return store.Unchanged
		}
		c.LastTick = to
		return nil
	})
	return err
}
