package rowtest

import (
	"testing"

	"github.com/google/uuid"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

// A Crawl is a stored crawl whose iterations a test makes up.
type Crawl struct {
	store.Crawl
	Store store.Store
	t     testing.TB
}

// NewCrawl prepares s for a crawl with a name and a seed, and the rest of its spec in yaml. It closes s when the test ends.
func NewCrawl(t testing.TB, s store.Store, yaml string) *Crawl {
	t.Helper()
	c := &Crawl{Store: s, t: t}
	t.Cleanup(func() { c.check(s.Close()) })
	c.CrawlRef = store.CrawlRef{ID: uuid.New(), Name: "shop"}
	c.Spec = "name: shop\nseeds: [https://shop.example/]\n" + yaml
	sp, err := spec.Parse([]byte(c.Spec))
	c.check(err)
	for _, r := range sp.Records {
		c.Tables = append(c.Tables, r.Schema())
	}
	_, err = s.Prepare(t.Context(), c.CrawlRef, nil, c.Tables, false)
	c.check(err)
	return c
}

func (c *Crawl) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Start numbers an iteration and makes it the latest.
func (c *Crawl) Start(it store.Iteration) {
	it.Number = c.Latest.Number + 1
	c.Latest = it
	c.check(store.Iterations(c.Store, c.ID).Put(c.t.Context(), store.IterationName(it.Number), it))
}

// URL returns the address of a page of the crawl.
func URL(page string) string { return "https://shop.example/" + page }

// Page returns rows of the first record type in the latest iteration, for [Crawl.Put].
func (c *Crawl) Page(page string, values ...table.Values) store.PageRows {
	return store.PageRows{Rows: table.Rows{Schema: c.Tables[0], Values: values}, PageURL: URL(page), Iteration: c.Latest.Number, FetchedAt: Fetched}
}

// Put stores rows.
func (c *Crawl) Put(pages ...store.PageRows) {
	c.t.Helper()
	c.check(c.Store.PutRows(c.t.Context(), c.CrawlRef, pages))
}

// Record stores a page's record in the latest iteration.
func (c *Crawl) Record(page string, record store.Record) {
	c.t.Helper()
	run := store.Run{Crawl: c.ID, Iteration: c.Latest.Number}
	record.ID, record.URL = run.ID(URL(page)), URL(page)
	_, err := c.Store.Change(c.t.Context(), run, []store.ID{record.ID}, func(_ int, r *store.Record) bool { *r = record; return true })
	c.check(err)
}
