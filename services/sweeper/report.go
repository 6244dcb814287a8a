package sweeper

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"trawl/internal/drift"
	"trawl/internal/plan"
	"trawl/internal/store"
)

const (
	stallTime = 30 * time.Minute
	// stuckEvery spaces the notices of a run that keeps getting stuck.
	stuckEvery = 15 * time.Minute
	day        = 24 * time.Hour
)

// report files notices about running iterations.
func (s *Sweeper) report(ctx context.Context) error {
	return s.eachActive(ctx, func(p *plan.Plan) error {
		seen, ok := s.watched.progress(p.Run)
		if !ok {
			return nil
		}
		note := func(key, format string, args ...any) error {
			return store.Notify(ctx, s.Store, p.Run.Crawl, fmt.Sprintf("%s/%d", key, p.Run.Iteration), fmt.Sprintf(format, args...))
		}
		if !p.Crawl.Paused && seen.Open() > 0 && time.Since(seen.changed) > stallTime {
			err := note(fmt.Sprintf("stalled/%d", seen.Version), "Iteration %d has stalled since %s: %s. See: trawl status %s",
				p.Run.Iteration, seen.changed.Format(time.RFC3339), seen.Counts, p.Crawl.Name)
			if err != nil {
				return err
			}
		}
		if days := int(time.Since(p.Iteration.Started) / day); days > 0 {
			if err := note(fmt.Sprintf("progress/%d", days), "Iteration %d after day %d: %s.", p.Run.Iteration, days, seen.Counts); err != nil {
				return err
			}
		}
		if seen.Stuck > 0 {
			// One notice for each period and order of magnitude, so that a sudden rise is not kept waiting.
			key := fmt.Sprintf("stuck/%d/%d/%d", p.Run.Iteration, time.Since(p.Iteration.Started)/stuckEvery, len(fmt.Sprint(seen.Stuck)))
			if err := s.reportStuck(ctx, p, key, seen.Stuck); err != nil {
				return err
			}
		}
		return drift.CheckFill(ctx, s.Store, p)
	})
}

// inspect files the last notices about an iteration that is closing.
func (s *Sweeper) inspect(ctx context.Context, p *plan.Plan, tally store.Tally) error {
	if tally.Stuck > 0 {
		if err := s.reportStuck(ctx, p, fmt.Sprintf("stuck/%d/end/%d", p.Run.Iteration, p.Iteration.Fence), tally.Stuck); err != nil {
			return err
		}
	}
	if err := drift.CheckFill(ctx, s.Store, p); err != nil {
		return err
	}
	return drift.Announce(ctx, s.Store, p.Crawl.CrawlRef)
}

// reportStuck files one notice for the stuck records that no notice covers yet, grouped by reason.
func (s *Sweeper) reportStuck(ctx context.Context, p *plan.Plan, key string, stuck int64) error {
	notices, err := store.Notices(s.Store, p.Run.Crawl).All(ctx)
	if err != nil {
		return err
	}
	var last store.StuckCover
	for _, n := range notices {
		if n.Key == key {
			return nil
		}
		if n.Stuck.Iteration == p.Run.Iteration && n.Stuck.Until.After(last.Until) {
			last = n.Stuck
		}
	}
	if last.Count == stuck && last.Fence == p.Iteration.Fence {
		return nil
	}

	const maxReasons = 1000
	type group struct {
		count  int
		sample store.Record
	}
	groups, total, until := map[string]*group{}, 0, store.Now()
	for r, err := range s.Store.Scan(ctx, p.Run, false) {
		if err != nil {
			return err
		}
		if r.State != store.Stuck || r.Notified || !r.Updated.After(last.Until) || r.Updated.After(until) {
			continue
		}
		if total++; groups[r.Reason] == nil && len(groups) < maxReasons {
			groups[r.Reason] = &group{sample: r}
		}
		if g := groups[r.Reason]; g != nil {
			g.count++
		}
	}
	if total == 0 {
		return nil
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d stuck in iteration %d. See: trawl urls %s --state stuck", total, p.Run.Iteration, p.Crawl.Name)
	sorted := slices.SortedFunc(maps.Values(groups), func(a, b *group) int {
		return cmp.Or(b.count-a.count, cmp.Compare(a.sample.Reason, b.sample.Reason))
	})
	for _, g := range sorted[:min(5, len(sorted))] {
		fmt.Fprintf(&text, "\n  %d × %s, as on %s", g.count, g.sample.Reason, g.sample.URL)
	}
	return store.File(ctx, s.Store, p.Run.Crawl, store.Notice{
		Key: key, Text: text.String(),
		Stuck: store.StuckCover{Iteration: p.Run.Iteration, Fence: p.Iteration.Fence, Until: until, Count: stuck},
	})
}
