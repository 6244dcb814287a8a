package scheduler

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// seedBatch is how many links are admitted between two looks at whether the run goes on.
const seedBatch = 4096

// seed admits an iteration's first URLs. The iteration cannot close until it is marked Seeded, which comes last.
func (s *Scheduler) seed(ctx context.Context, p *plan.Plan) error {
	var links []frontier.Link
	flush := func() error {
		current, err := s.refresh(ctx, p, planAge)
		if err == nil {
			err = s.frontier.Admit(ctx, current, links...)
		}
		links = links[:0]
		return err
	}
	for _, source := range []iter.Seq2[frontier.Link, error]{
		written(p.Spec.Sitemaps, store.Sitemap),
		written(p.Spec.Feeds, store.Feed),
		s.listed(ctx, p, p.Crawl.FeedList, store.Feed),
		written(p.Spec.Seeds, store.Seed),
		s.listed(ctx, p, p.Crawl.SeedList, store.Seed),
		s.unfinished(ctx, p),
	} {
		for link, err := range source {
			if links = append(links, link); err == nil && len(links) == seedBatch {
				err = flush()
			}
			if err != nil {
				return fmt.Errorf("seed %s: %w", p.Crawl.Name, err)
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return s.edit(ctx, p, func(it *store.Iteration) error {
		it.Seeded = true
		it.Fence++
		_, err := s.refresh(ctx, p, 0) // a spec applied meanwhile may have other seeds
		return err
	})
}

// written yields URLs from the spec itself.
func written(urls []string, kind store.Kind) iter.Seq2[frontier.Link, error] {
	return func(yield func(frontier.Link, error) bool) {
		for _, u := range urls {
			if !yield(frontier.Root(weburl.Stored(u), kind), nil) {
				return
			}
		}
	}
}

// listed yields the URLs of a seeds_file or feeds_file.
func (s *Scheduler) listed(ctx context.Context, p *plan.Plan, list store.List, kind store.Kind) iter.Seq2[frontier.Link, error] {
	return func(yield func(frontier.Link, error) bool) {
		for u, err := range plan.ReadList(ctx, s.env.Store, p.Crawl.CrawlRef, list) {
			if !yield(frontier.Root(u, kind), err) {
				return
			}
		}
	}
}

// unfinished yields what a deadline or a cancel left undone. Under revisit: new, the pages that linked to it are not read again.
func (s *Scheduler) unfinished(ctx context.Context, p *plan.Plan) iter.Seq2[frontier.Link, error] {
	return func(yield func(frontier.Link, error) bool) {
		for it, err := range s.predecessors(ctx, p) {
			if err != nil {
				yield(frontier.Link{}, err)
				return
			}
			if it.Phase == store.Finished {
				return
			}
			for r, err := range s.env.Store.Scan(ctx, store.Run{Crawl: p.Run.Crawl, Iteration: it.Number}, true) {
				link := frontier.Root(weburl.Stored(r.URL), r.Kind)
				link.Depth, link.Parent, link.Carried, link.CarriedOver = r.Depth, weburl.Stored(r.Parent), r.Carried, true
				if !yield(link, err) {
					return
				}
			}
			if it.Seeded { // so it had taken over all that was left before it
				return
			}
		}
	}
}

// predecessors yields, newest first, the iterations that p continues: under revisit: all, none.
func (s *Scheduler) predecessors(ctx context.Context, p *plan.Plan) iter.Seq2[store.Iteration, error] {
	return func(yield func(store.Iteration, error) bool) {
		for n := p.Run.Iteration - 1; n > 0 && p.Spec.Revisit == spec.RevisitNew; n-- {
			it, err := plan.Iteration(ctx, s.env.Store, p.Crawl, n)
			if errors.Is(err, store.ErrNotFound) || !yield(it, err) {
				return
			}
		}
	}
}
