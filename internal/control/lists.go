package control

import (
	"context"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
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

func listFile(kind, path string, urls []string) (*plan.ListFile, error) {
	switch {
	case path != "" && len(urls) == 0:
		return nil, Errorf(Invalid, "the spec names a %s_file, and the server reads no files: send its URLs as %q", kind, kind)
	case path == "" && len(urls) > 0:
		return nil, Errorf(Invalid, "%q was sent, but the spec names no %s_file", kind, kind)
	}
	var f plan.ListFile
	for i, text := range urls {
		u, err := weburl.ParseTyped(text)
		if err != nil {
			return nil, Errorf(Invalid, "%s[%d]: %v", kind, i, err)
		}
		f.Add(u)
	}
	return &f, nil
}
