package frontier

import (
	"context"
	"errors"
	"time"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
)

// Why an iteration did not start or reopen.
var (
	ErrRunning   = errors.New("an iteration is still running")
	ErrCollected = errors.New("the spec's keep has freed the iteration's records")
	ErrTickTaken = errors.New("the tick has been dealt with")
)

// A Trigger is the reason for an iteration.
type Trigger struct {
	By        string
	Tick      time.Time // the schedule's tick, or zero when a person asks
	Overrides spec.Overrides
	Import    bool // the caller will supply the pages, inside Hold
}

// Start begins a crawl's next iteration and returns the crawl, with the iteration as Latest. A scheduler then seeds it.
// One compare-and-set takes both the number and the tick, so of several callers exactly one succeeds.
// It fails with ErrRunning, ErrTickTaken or store.ErrNotFound, and then changes nothing.
func Start(ctx context.Context, docs store.Docs, name string, t Trigger) (store.Crawl, error) {
	c, err := store.Crawls(docs).Update(ctx, name, func(c *store.Crawl, exists bool) error {
		if !exists || c.Removing {
			return store.ErrNotFound
		}
		scheduled := !t.Tick.IsZero()
		if scheduled && (c.Paused || !t.Tick.After(c.LastTick)) {
			return ErrTickTaken
		}
		if c.Latest.Number > 0 {
			if last, err := Edit(ctx, docs, *c, c.Latest.Number, nil); err != nil {
				return err
			} else if last.Phase == store.Running {
				return ErrRunning
			}
		}
		s, err := plan.Spec(*c, t.Overrides)
		if err != nil {
			return err
		}
		c.Latest = store.Iteration{
			Number: c.Latest.Number + 1, Phase: store.Running, Scheduled: scheduled, StartedBy: t.By,
			Overrides: t.Overrides, Started: store.Now(), Sequencing: s.Sequence != nil,
		}
		if s.Schedule != nil && s.Schedule.Deadline > 0 {
			c.Latest.Deadline = c.Latest.Started.Add(s.Schedule.Deadline)
		}
		if t.Import {
			c.Latest.Imported, c.Latest.Seeded, c.Latest.Sequencing = true, true, false
			c.Latest.HeldUntil = c.Latest.Started.Add(holdTime)
		}
		if scheduled {
			c.LastTick = t.Tick
		}
		return nil
	})
	if err == nil {
		_, err = Edit(ctx, docs, c, c.Latest.Number, nil)
	}
	return c, err
}

// Edit changes an iteration atomically, first completing its start if that died halfway.
// edit may be nil, and may return store.Unchanged.
func Edit(ctx context.Context, docs store.Docs, c store.Crawl, number int, edit func(*store.Iteration) error) (store.Iteration, error) {
	return store.Iterations(docs, c.ID).Update(ctx, store.IterationName(number), func(it *store.Iteration, exists bool) error {
		if !exists {
			if number == 0 || number != c.Latest.Number {
				return store.ErrNotFound
			}
			*it = c.Latest
		}
		err := store.Unchanged
		if edit != nil {
			err = edit(it)
		}
		if !exists && errors.Is(err, store.Unchanged) {
			return nil
		}
		return err
	})
}

// holdTime is how long an iteration stays open for a reopener that may have died.
const holdTime = 10 * time.Second

// Hold reopens an iteration and keeps it from closing while work adds or reopens its records.
func Hold(ctx context.Context, docs store.Docs, c store.Crawl, number int, work func() error) error {
	return hold(ctx, docs, c, number, reopen, work)
}

// HoldForParsing is Hold for work that only parses. A partial or cancelled iteration does not go back to fetching.
func HoldForParsing(ctx context.Context, docs store.Docs, c store.Crawl, number int, work func() error) error {
	return hold(ctx, docs, c, number, func(it *store.Iteration) {
		if it.Phase == store.Partial || it.Phase == store.Cancelled {
			it.Reparsing = true
		} else {
			reopen(it)
		}
	}, work)
}

func reopen(it *store.Iteration) {
	if it.Phase != store.Running {
		it.Phase, it.Reparsing = store.Running, false
		it.Ended, it.Deadline = time.Time{}, time.Time{}
	}
}

// hold raises the fence before and after the work. A sweeper that counted before the work's last write
// either fails to close, or has closed already and is overruled by the second raise.
func hold(ctx context.Context, docs store.Docs, c store.Crawl, number int, open func(*store.Iteration), work func() error) error {
	ran := false // the iteration has been running under this hold, so a stop since then stands
	raise := func(until time.Time) error {
		it, err := Edit(ctx, docs, c, number, func(it *store.Iteration) error {
			if it.Collected {
				return ErrCollected
			}
			if !ran || it.Phase == store.Finished {
				open(it)
			}
			it.Fence++
			it.HeldUntil = until
			return nil
		})
		ran = ran || err == nil && it.Phase == store.Running
		return err
	}
	if err := raise(store.Now().Add(holdTime)); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return errors.Join(err, raise(time.Time{}))
		case <-time.After(holdTime / 3):
			_ = raise(store.Now().Add(holdTime)) // a hold that lapses is made good by the last raise
		}
	}
}
