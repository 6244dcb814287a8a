package sweeper

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"trawl/internal/drift"
	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
)

// keepWatch looks often while counts move, so that the end of a short crawl is seen at once, and seldom otherwise.
func (s *Sweeper) keepWatch(ctx context.Context) {
	const often, seldom = 20 * time.Millisecond, 300 * time.Millisecond
	var cost stage.Cost
	for running, start := true, time.Now(); running; {
		quiet := time.Since(s.watched.lastChange(start))
		running = s.once(ctx, chore{s.watch, min(max(often, quiet/50), seldom), seldom}, &cost)
	}
}

// watch closes each iteration that has no work left, or whose deadline has come.
func (s *Sweeper) watch(ctx context.Context) error {
	return s.eachActive(ctx, func(p *plan.Plan) error {
		it, now := p.Iteration, store.Now()
		tally, err := s.Store.Tally(ctx, p.Run)
		if err != nil {
			return err
		}
		s.watched.observe(p.Run, tally, now)
		left := tally.Open()
		if it.Reparsing {
			left = tally.Crawled
		}
		switch sourcesDone := it.Reparsing || it.Seeded && !it.Sequencing; {
		case sourcesDone && left == 0 && !now.Before(it.HeldUntil):
			// A tally is no snapshot: a parent counted late can add a child where the count has passed.
			if again, err := s.Store.Tally(ctx, p.Run); err != nil || again != tally {
				return err
			}
			if it.Reparsing {
				return s.close(ctx, p, it.Phase, tally)
			}
			return s.close(ctx, p, store.Finished, tally)
		case !it.Reparsing && !it.Deadline.IsZero() && !now.Before(it.Deadline):
			return s.close(ctx, p, store.Partial, tally)
		}
		return nil
	})
}

// close files what is to be said of the iteration and then ends it, unless it has been reopened since p was read.
func (s *Sweeper) close(ctx context.Context, p *plan.Plan, phase store.Phase, tally store.Tally) error {
	if phase == store.Finished && p.Run.Iteration == p.Crawl.Latest.Number {
		if err := drift.Settle(ctx, s.Store, p, p.Spec.Revisit == spec.RevisitAll && !p.Iteration.Limited); err != nil {
			return err
		}
	}
	if err := s.inspect(ctx, p, tally); err != nil {
		return err
	}
	key := fmt.Sprintf("summary/%d/%d", p.Run.Iteration, p.Iteration.Fence)
	if err := store.Notify(ctx, s.Store, p.Run.Crawl, key, summary(p, phase, tally.Counts)); err != nil {
		return err
	}
	_, err := frontier.Edit(ctx, s.Store, p.Crawl, p.Run.Iteration, func(it *store.Iteration) error {
		if it.Fence != p.Iteration.Fence || it.Phase != p.Iteration.Phase || !it.Active() {
			return store.Unchanged
		}
		if !it.Reparsing {
			it.Ended = store.Now()
		}
		it.Phase, it.Reparsing, it.Counts = phase, false, tally.Counts
		return nil
	})
	s.watched.forget(p.Run)
	return err
}

func summary(p *plan.Plan, phase store.Phase, c store.Counts) string {
	verb := "finished"
	switch {
	case p.Iteration.Reparsing:
		verb = "was parsed again"
	case phase == store.Partial:
		verb = "reached its deadline and is partial"
	}
	return fmt.Sprintf("Iteration %d %s: %s.", p.Run.Iteration, verb, c)
}

// findReopened looks for older iterations that a retry or a re-parse has reopened.
func (s *Sweeper) findReopened(ctx context.Context) error {
	reopened := map[uuid.UUID][]int{}
	err := s.eachCrawl(ctx, func(c store.Crawl) error {
		iterations, err := store.Iterations(s.Store, c.ID).All(ctx)
		for _, it := range iterations {
			if it.Active() && it.Number != c.Latest.Number {
				reopened[c.ID] = append(reopened[c.ID], it.Number)
			}
		}
		return err
	})
	s.watched.setReopened(reopened)
	return err
}
