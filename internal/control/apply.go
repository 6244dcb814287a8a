package control

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/weburl"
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

func by(name string) string {
	if name == "" {
		return "api"
	}
	return name
}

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

// extend adds the spec's record types and families to the crawl's, and makes their tables.
func (c *Control) extend(ctx context.Context, crawl *store.Crawl, s *spec.Spec, dryRun bool) ([]string, error) {
	for _, schema := range s.Schemas() {
		if err := mergeSchema(crawl, schema); err != nil {
			return nil, err
		}
	}
	for _, f := range s.Families {
		if !slices.Contains(crawl.Families, f.Name) {
			crawl.Families = append(crawl.Families, f.Name)
		}
	}
	others, err := store.Crawls(c.Store).All(ctx)
	if err != nil {
		return nil, err
	}
	mine := tableNames(*crawl)
	for _, other := range others {
		for _, name := range tableNames(other) {
			if other.Name != crawl.Name && slices.Contains(mine, name) {
				return nil, Errorf(Invalid, "the table %s belongs to crawl %s; rename this crawl or its record type", name, other.Name)
			}
		}
	}
	return c.Store.Prepare(ctx, crawl.CrawlRef, s.Families, crawl.Tables, dryRun)
}

func tableNames(c store.Crawl) (names []string) {
	for _, t := range c.Tables {
		names = append(names, strings.ToLower(spec.TableName(c.Name, t.Name)))
	}
	for _, family := range c.Families {
		names = append(names, strings.ToLower(spec.TableName(c.Name, "_"+family)))
	}
	return names
}

// mergeSchema adds a schema's new columns. A column that the spec has dropped stays, with its data.
func mergeSchema(crawl *store.Crawl, s table.Schema) error {
	i := slices.IndexFunc(crawl.Tables, func(t table.Schema) bool { return t.Name == s.Name })
	if i < 0 {
		crawl.Tables = append(crawl.Tables, s)
		return nil
	}
	stored := &crawl.Tables[i]
	stored.Key = s.Key
	for _, column := range s.Columns {
		switch j := stored.Column(column.Name); {
		case j < 0:
			stored.Columns = append(stored.Columns, column)
		case stored.Columns[j].Type != column.Type:
			return Errorf(Invalid, "records.%s.fields.%s is stored as %s, and making it %s would reinterpret its data; "+
				"give the field a new name, such as %s_2, and run trawl reparse %s to fill it from the stored pages",
				s.Name, column.Name, stored.Columns[j].Type, column.Type, column.Name, crawl.Name)
		default:
			stored.Columns[j].Index = stored.Columns[j].Index || column.Index
		}
	}
	return nil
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
