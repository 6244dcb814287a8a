package storetest

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

// The fixture is a crawl with something of every kind. Back ends keep copies that old versions wrote, so nothing
// here, nor in the samples that it uses, may change: add a second fixture instead.
var (
	fixtureIteration = store.Iteration{
		Number: 1, Phase: store.Partial, Scheduled: true, StartedBy: "schedule", Overrides: spec.Overrides{MaxPages: 5},
		Started: at(0), Ended: at(9000), Seeded: true, Fence: 2, Counts: store.Counts{Queued: 1, Stuck: 1},
	}
	fixtureCrawl = store.Crawl{
		CrawlRef: store.CrawlRef{ID: uuid.MustParse("0b5e55ed-0000-4000-8000-000000000001"), Name: "fixture"},
		Spec:     "name: fixture\nseeds: [https://www.shop.example/]\n", Revision: 3,
		Tables: []table.Schema{everyType}, Families: familyNames, CreatedBy: "test", Created: at(0), Latest: fixtureIteration,
	}
	fixtureRun  = store.Run{Crawl: fixtureCrawl.ID, Iteration: 1}
	fixturePage = weburl.Stored("https://www.shop.example/p?id=1")
	fixtureFile = weburl.Stored("https://shop.example/large.bin")
	fixtureLink = weburl.Stored("https://maker.example/")

	fixtureNotice  = store.Notice{Key: "drift", Text: "a field is missing", Created: at(1), SentTo: []string{"log"}}
	fixtureRecords = sorted([]store.Record{
		fullRecord(fixtureRun, fixturePage.String()),
		{ID: fixtureRun.ID(fixtureFile.String()), URL: fixtureFile.String(), State: store.Queued},
	}, recordID)
	fixtureLane = store.Lane{LaneKey: store.LaneKey{Run: fixtureRun, Origin: "https://shop.example"}, Start: 1, Head: 2, Tail: 4, Parked: 2, Oldest: at(1), Updated: at(2)}
	fixtureRows = page(everyType, fixturePage.String(), 1, 2, 0, everyValue...)
	fixtureCell = webtable.Cell{Family: userFamily, Column: "rank", Time: at(5), Value: []byte("0.5")}
)

func fixtureResponses() []webtable.Response {
	header := http.Header{"Content-Type": {"text/html"}, "Etag": {`"1"`}, "Link": {"a", "b"}}
	return []webtable.Response{
		{URL: fixturePage, FetchedAt: at(3), Status: 200, Header: header, Body: []byte("<p>old"), Rendered: []byte("<html><p>old</p></html>")},
		{URL: fixturePage, FetchedAt: at(1000), Status: 200, Header: header, Body: []byte("<p>new")},
		{URL: fixturePage, FetchedAt: at(2000), Status: 304},
		{URL: fixtureFile, FetchedAt: at(3), Method: "POST", Status: 200, Body: bytes.Repeat([]byte("large "), 400_000)},
	}
}

// WriteFixture stores the fixture in a store that does not hold it yet.
func WriteFixture(t *testing.T, s store.Store) {
	ctx, c, web := t.Context(), fixtureCrawl.CrawlRef, webtable.New(s, webtable.Options{})
	get(s.Prepare(ctx, c, families(), fixtureCrawl.Tables, false))(t)
	check(t, store.Crawls(s).Put(ctx, c.Name, fixtureCrawl))
	check(t, store.Iterations(s, c.ID).Put(ctx, store.IterationName(1), fixtureIteration))
	check(t, store.Notices(s, c.ID).Put(ctx, fixtureNotice.Key, fixtureNotice))
	check(t, s.Park(ctx, []store.Lane{fixtureLane}, chunks(fixtureLane.LaneKey, 2, 4)))
	for _, r := range fixtureResponses() {
		get(web.Save(ctx, c, []webtable.Prepared{get(web.Prepare(ctx, c, r))(t)}))(t)
	}
	check(t, web.Annotate(ctx, c, spec.AnchorSites, []webtable.Annotation{
		{URL: fixturePage, Iteration: 1, FetchedAt: at(3), Language: "fr", Links: []webtable.Link{{URL: fixtureLink, Text: "Maker"}}},
	}))
	check(t, web.Put(ctx, fixtureCrawl, fixturePage, []webtable.Cell{fixtureCell}))
	putRows(t, s, c, fixtureRows)
	putRecords(t, s, fixtureRun, fixtureRecords...)
}

// CheckFixture checks that a store holds all that [WriteFixture] wrote, in this version or an earlier one.
func CheckFixture(t *testing.T, s store.Store) {
	ctx, c := t.Context(), fixtureCrawl.CrawlRef
	same(t, "crawl", get(store.Crawls(s).Get(ctx, c.Name))(t), fixtureCrawl)
	same(t, "iterations", get(store.Iterations(s, c.ID).All(ctx))(t), []store.Iteration{fixtureIteration})
	same(t, "notices", get(store.Notices(s, c.ID).All(ctx))(t), []store.Notice{fixtureNotice})
	same(t, "records", sorted(all(t, s.Scan(ctx, fixtureRun, false)), recordID), fixtureRecords)
	same(t, "open records", len(all(t, s.Scan(ctx, fixtureRun, true))), 1)
	same(t, "counts", get(s.Tally(ctx, fixtureRun))(t).Counts, fixtureIteration.Counts)
	same(t, "lanes", lanesOf(t, s, fixtureRun), []store.Lane{fixtureLane})
	hasChunks(t, s, chunks(fixtureLane.LaneKey, 2, 4))
	same(t, "rows", allRows(t, s, c, everyType, 1), rowsOf(fixtureRows))

	web := webtable.New(s, webtable.Options{})
	responses := fixtureResponses()
	for i, r := range responses {
		v := get(web.At(ctx, c, r.URL, r.FetchedAt))(t)
		same(t, "a version's time", v.Time, r.FetchedAt)
		same(t, "not modified", v.NotModified, r.Status == http.StatusNotModified)
		if v.NotModified {
			r = responses[i-1]
		}
		same(t, "response", []any{v.Method, v.Status, v.Header}, []any{r.Method, r.Status, r.Header})
		same(t, "the body is intact", bytes.Equal(get(web.Read(ctx, c, v.Body, 1<<30))(t), r.Body), true)
		if r.Rendered != nil {
			same(t, "the rendered page", get(web.Read(ctx, c, v.Rendered, 1<<30))(t), r.Rendered)
		}
	}
	same(t, "pages of the domain", len(all(t, web.Scan(ctx, c, "shop.example"))), 2)
	same(t, "language", get(web.Language(ctx, c, fixturePage, time.Time{}))(t), "fr")
	same(t, "anchors", all(t, web.Anchors(ctx, c, fixtureLink)), []webtable.Anchor{{From: "shop.example", Page: fixturePage, Text: "Maker", Seen: at(3)}})
	same(t, "a declared family", get(web.Row(ctx, fixtureCrawl, fixturePage))(t), []webtable.Cell{fixtureCell})
}

func (s suite) fixture(t *testing.T) {
	WriteFixture(t, s)
	CheckFixture(t, s)
}
