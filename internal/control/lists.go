package control

import (
	"context"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
)

// keepLists fills in the lists that an application names and does not send, from those that the crawl has.
func (c *Control) keepLists(ctx context.Context, s *spec.Spec, a *Application) error {
	crawl, err := c.crawl(ctx, s.Name)
	if err != nil {
		return err
	}
	for _, l := range []struct {
		path   string
		stored store.List
		urls   *[]string
	}{{s.SeedsFile, crawl.SeedList, &a.Seeds}, {s.FeedsFile, crawl.FeedList, &a.Feeds}} {
		if l.path == "" || len(*l.urls) > 0 {
			continue
		}
		for u, err := range plan.ReadList(ctx, c.Store, crawl.CrawlRef, l.stored) {
			if err != nil {
				return err
			}
			*l.urls = append(*l.urls, u.String())
		}
	}
	return nil
}
