package parser_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/drift"
	"trawl/internal/frontier"
	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/schemas"
	"trawl/services/parser"
	"trawl/topics"
)

// crawled stores a response for /a and issues its record, as a fetcher would.
func crawled(w *stagetest.World, status int, header http.Header, body string, edits ...func(*store.Record)) {
	crawl := w.Plan().Crawl.CrawlRef
	page := stagetest.Must(w.Pages.Prepare(w.Context(), crawl, webtable.Response{
		URL: stagetest.URL("/a"), FetchedAt: store.Now(), Iteration: 1, Status: status, Header: header, Body: []byte(body),
	}))
	fetched := stagetest.Must(w.Pages.Save(w.Context(), crawl, []webtable.Prepared{page}))[0]
	r := w.Put("/a", store.Crawled, append(edits, func(r *store.Record) { r.Fetched = fetched })...)
	w.Check(frontier.Issue(w.Context(), w.Bus, w.Run, []store.Record{r}))
}

func parse(w *stagetest.World) func() []schemas.ParsedRecord {
	w.Go(parser.New(parser.Config{Env: w.Env, Frontier: w.Frontier, Pages: w.Pages}).Run)
	return stagetest.Consume(w, topics.ParsedRecord, schemas.DecodeParsedRecord)
}

func zipped(text string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write([]byte(text))
	z.Close()
	return out.String()
}

var (
	html     = http.Header{"Content-Type": {"text/html"}}
	gzipHTML = http.Header{"Content-Type": {"text/html"}, "Content-Encoding": {"gzip"}}
)

func TestEachPageGetsAnOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		status  int
		header  http.Header
		body    string
		kind    store.Kind
		outcome store.State
		reason  string
		admits  bool // /b
	}{
		"link":          {200, gzipHTML, zipped(`<a href=b>`), store.Page, store.Processed, "", true},
		"nofollow":      {200, html, `<meta name=robots content="noindex,nofollow"><a href=b>`, store.Page, store.Processed, "noindex", false},
		"meta refresh":  {200, html, `<meta content="0;url=b" http-equiv=refresh>`, store.Page, store.Processed, "", true},
		"redirect":      {301, http.Header{"Location": {"b"}}, "", store.Page, store.Skipped, "redirects to " + stagetest.Origin + "/b", true},
		"to nowhere":    {302, http.Header{}, "", store.Page, store.Skipped, "no Location", false},
		"to a file":     {302, http.Header{"Location": {"file:///b"}}, "", store.Page, store.Skipped, "not an http", false},
		"bomb":          {200, gzipHTML, zipped(strings.Repeat("a", 2<<20)), store.Page, store.Skipped, "max_body", false},
		"damaged":       {200, gzipHTML, zipped("<p>text")[:14], store.Page, store.Stuck, "cannot be decoded", false},
		"image":         {200, http.Header{"Content-Type": {"image/png"}}, "\x89PNG<a href=b>", store.Page, store.Processed, "", false},
		"sitemap":       {200, http.Header{}, zipped(stagetest.Origin + "/b\n"), store.Sitemap, store.Processed, "", true},
		"not a sitemap": {200, html, "<html><p>Not found", store.Sitemap, store.Stuck, "not a sitemap", false},
	} {
		t.Run(name, func(t *testing.T) {
			stagetest.In(t, "request: {max_body: 1MB}", func(w *stagetest.World) {
				results := parse(w)
				crawled(w, c.status, c.header, c.body, func(r *store.Record) { r.Kind = c.kind })
				got := results()
				if len(got) != 1 || got[0].Outcome != c.outcome || !strings.Contains(got[0].Reason, c.reason) {
					t.Errorf("results %+v, want %s with %q", got, c.outcome, c.reason)
				}
				if admitted := w.Record("/b").State == store.Queued; admitted != c.admits {
					t.Errorf("admitted /b: %v", admitted)
				}
			})
		})
	}
}

func TestLargeResultComesInParts(t *testing.T) {
	stagetest.In(t, "records: {item: {each: li, fields: {text: {}}}}", func(w *stagetest.World) {
		results := parse(w)
		crawled(w, 200, html, strings.Repeat("<li>"+strings.Repeat("x", 10_000), 200))
		got, rows := results(), 0
		for _, part := range got {
			rows += len(part.Tables[0].Values)
		}
		if len(got) < 3 || got[0].Parts != len(got) || rows != 200 {
			t.Errorf("%d rows in %d parts", rows, len(got))
		}
	})
}

func TestSuspectIsAcquittedByOneCleanParse(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		results := parse(w)
		crawled(w, 200, html, "<title>innocent</title>", func(r *store.Record) { r.Strikes = store.SuspectStrikes + 2 })
		if got := results(); len(got) != 1 || w.Record("/a").Strikes != 0 {
			t.Errorf("results %+v, record %+v", got, w.Record("/a"))
		}
	})
}

func TestAPastIterationFollowsOnlyPagesFetchedAgain(t *testing.T) {
	for _, retried := range []bool{false, true} {
		stagetest.In(t, "", func(w *stagetest.World) {
			past := w.Run
			fetch := func() { crawled(w, 200, html, "<a href=b>", func(r *store.Record) { r.Generation++ }) }
			fetch()
			time.Sleep(time.Hour)
			w.Edit(func(it *store.Iteration) { it.Phase = store.Finished })
			w.Next()
			if w.Run = past; retried {
				fetch()
			}
			if results := parse(w)(); len(results) != 1 || (w.Record("/b").State == store.Queued) != retried {
				t.Errorf("retried=%v: results %+v, and /b is %s", retried, results, w.Record("/b").State)
			}
		})
	}
}

func TestDriftIsReportedBeforeThePagesResult(t *testing.T) {
	stagetest.In(t, "records: {item: {fields: {id: {json: $.id, type: int}}}}", func(w *stagetest.World) {
		results := parse(w)
		crawled(w, 200, http.Header{"Content-Type": {"application/json"}}, `{"id": 1, "extra": 2}`)
		got, reports := results(), stagetest.Must(drift.Reports(t.Context(), w.Store, w.Run.Crawl))
		if len(got) != 1 || len(reports) != 1 || reports[0].Field != "$.extra" || reports[0].Count != 1 {
			t.Errorf("results %+v, reports %+v", got, reports)
		}
	})
}
