package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
)

// An Application is a spec to store. No file is ever read for it: the caller sends the lists that it names.
type Application struct {
	Spec   string   `json:"spec"`
	Seeds  []string `json:"seeds,omitempty"` // the URLs of seeds_file
	Feeds  []string `json:"feeds,omitempty"` // the URLs of feeds_file
	By     string   `json:"by,omitempty"`
	DryRun bool     `json:"dry_run,omitempty"`
	// KeepLists lets a stored crawl keep its seeds_file and feeds_file, so that they need not be sent again.
	KeepLists bool `json:"keep_lists,omitempty"`
	// FromURLs marks a spec that was made from bare URLs, which must not replace one that somebody wrote.
	FromURLs bool `json:"from_urls,omitempty"`
}

// Applied is what an application did, or would do.
type Applied struct {
	Crawl      string   `json:"crawl"`
	Revision   int      `json:"revision"`
	Change     string   `json:"change"` // created, updated or unchanged
	Tables     []string `json:"tables"`
	Statements []string `json:"statements,omitempty"`
}

type offerKey struct{}

// Offering returns a context under which a spec may use only these environment variables.
func Offering(ctx context.Context, variables []string) context.Context {
	return context.WithValue(ctx, offerKey{}, variables)
}

// Apply stores a spec, and creates or extends its tables.
func (c *Control) Apply(ctx context.Context, a Application) (Applied, error) {
	s, err := spec.Parse([]byte(a.Spec))
	if err != nil {
		return Applied{}, err
	}
	if offered, limited := ctx.Value(offerKey{}).([]string); limited {
		for _, name := range s.Variables() {
			if !slices.Contains(offered, name) {
				return Applied{}, Errorf(Forbidden, "a spec sent through the API may use ${%s} only if the server runs with --offer-env %s", name, name)
			}
		}
	}
	if a.KeepLists && s.SeedsFile+s.FeedsFile != "" {
		if err := c.keepLists(ctx, s, &a); err != nil {
			return Applied{}, err
		}
	}
	seeds, seedsErr := listFile("seeds", s.SeedsFile, a.Seeds)
	feeds, feedsErr := listFile("feeds", s.FeedsFile, a.Feeds)
	if err := errors.Join(seedsErr, feedsErr); err != nil {
		return Applied{}, err
	}

	applied := Applied{Crawl: s.Name}
	for _, r := range s.Records {
		applied.Tables = append(applied.Tables, spec.TableName(s.Name, r.Name))
	}
	var replaced []string // blobs of lists that the crawl no longer has
	crawl, err := store.Crawls(c.Store).Update(ctx, s.Name, func(crawl *store.Crawl, exists bool) error {
		if err := c.admitSpec(ctx, crawl, exists, s.Name, a); err != nil {
			return err
		}
		if applied.Statements, err = c.extend(ctx, crawl, s, a.DryRun); err != nil {
			return err
		}
		applied.Change = "created"
		if exists {
			applied.Change = "updated"
		}
		if crawl.Spec == a.Spec && crawl.SeedList == seeds.List() && crawl.FeedList == feeds.List() {
			applied.Change = "unchanged"
			return store.Unchanged
		}
		replaced = slices.Concat(plan.ListKeys(crawl.SeedList), plan.ListKeys(crawl.FeedList))
		if !exists || scheduleChanged(*crawl, s) {
			crawl.LastTick = store.Now() // a new schedule owes nothing to the past
		}
		crawl.Spec, crawl.SeedList, crawl.FeedList = a.Spec, seeds.List(), feeds.List()
		if crawl.Revision++; a.DryRun {
			return store.Unchanged
		}
		return errors.Join(seeds.Save(ctx, c.Store, crawl.CrawlRef), feeds.Save(ctx, c.Store, crawl.CrawlRef))
	})
	applied.Revision = crawl.Revision
	if err != nil || a.DryRun || applied.Change != "updated" {
		return applied, err
	}
	kept := slices.Concat(plan.ListKeys(crawl.SeedList), plan.ListKeys(crawl.FeedList))
	replaced = slices.DeleteFunc(replaced, func(key string) bool { return slices.Contains(kept, key) })
	return applied, errors.Join(c.reseed(ctx, crawl, s), c.Store.DeleteBlobs(ctx, crawl.CrawlRef, replaced))
}

// names holds each crawl's id from before its tables are made, so that an apply that died halfway can be repeated.
func (c *Control) names() store.Set[uuid.UUID] {
	return store.NewSet[uuid.UUID](c.Store, uuid.Nil, "names")
}

// admitSpec checks that the application may replace the crawl, or begins a new one.
func (c *Control) admitSpec(ctx context.Context, crawl *store.Crawl, exists bool, name string, a Application) error {
	if crawl.Removing {
		return Errorf(Conflict, "crawl %s is being removed; if that was interrupted, run trawl rm %s again", name, name)
	}
	if exists {
		if a.FromURLs && !crawl.FromURLs {
			return Errorf(Conflict, "crawl %s has a spec of its own, which bare URLs would replace; choose another name with --name", name)
		}
		crawl.FromURLs = a.FromURLs
		return nil
	}
	id, err := c.names().Update(ctx, name, func(id *uuid.UUID, exists bool) error {
		if !exists {
			*id = uuid.New()
		}
		if exists || a.DryRun {
			return store.Unchanged
		}
		return nil
	})
	*crawl = store.Crawl{CrawlRef: store.CrawlRef{ID: id, Name: name}, CreatedBy: by(a.By), Created: store.Now(), FromURLs: a.FromURLs}
	return err
}

func by(name string) string { return cmp.Or(name, "api") }

func scheduleChanged(old store.Crawl, s *spec.Spec) bool {
	was, err := plan.Spec(old, spec.Overrides{})
	return err != nil || was.Schedule == nil || s.Schedule == nil ||
		was.Schedule.Cron != s.Schedule.Cron || was.Schedule.Timezone != s.Schedule.Timezone
}

// reseed has a running iteration read its sources again, as they may have changed.
func (c *Control) reseed(ctx context.Context, crawl store.Crawl, s *spec.Spec) error {
	if crawl.Latest.Number == 0 {
		return nil
	}
	_, err := frontier.Edit(ctx, c.Store, crawl, crawl.Latest.Number, func(it *store.Iteration) error {
		if it.Phase != store.Running || it.Imported {
			return store.Unchanged
		}
		it.Seeded, it.Sequencing = false, s.Sequence != nil
		it.Fence++
		return nil
	})
	c.wake()
	return err
}

// defaultSpec is the crawl of the seeds that name none.
const defaultSpec = "name: " + spec.DefaultCrawl + `
scope: {max_pages_per_host: 10000}
`

// EnsureDefault creates the default crawl unless it exists.
func (c *Control) EnsureDefault(ctx context.Context) error {
	_, err := store.Crawls(c.Store).Get(ctx, spec.DefaultCrawl)
	if errors.Is(err, store.ErrNotFound) {
		_, err = c.Apply(ctx, Application{Spec: defaultSpec, By: "trawl"})
	}
	return err
}

// Source is a crawl's spec as it was written.
type Source struct {
	Spec     string `json:"spec"`
	Revision int    `json:"revision"`
}

// Spec returns a crawl's spec.
func (c *Control) Spec(ctx context.Context, n Name) (Source, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	return Source{crawl.Spec, crawl.Revision}, err
}
