package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"trawl/internal/advise"
	"trawl/internal/control"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/trawltest"
	"trawl/internal/wiring"
	"trawl/services/api"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func holds(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		all = append(all, must(item, err)(t))
	}
	return all
}

func fetch[In any](t *testing.T, c *api.Client, op api.Download[In], in In) string {
	t.Helper()
	var out strings.Builder
	must(0, op.Do(t.Context(), c, in, &out))(t)
	return out.String()
}

func problem[T any](_ T, err error) control.Problem { return control.ProblemOf(err) }

var shopName = control.Name{Crawl: "shop"}

// The steps follow one crawl through its life, so each needs those before it.
func TestEveryOperation(t *testing.T) {
	site, address := newShop(t), auditor(t, serve(t, wiring.Services{}))
	c := api.Remote(func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) })
	for _, step := range []func(*testing.T, *api.Client, *shop){beforeAnyRun, firstRun, storedPages, secondRun, controls} {
		step(t, c, site)
	}
}

func beforeAnyRun(t *testing.T, c *api.Client, site *shop) {
	ctx := t.Context()
	equal(t, must(api.Info.Do(ctx, c, control.None{}))(t).Roles, []string{})
	equal(t, must(api.Crawls.Do(ctx, c, control.None{}))(t), []control.Overview{})
	equal(t, must(api.Lag.Do(ctx, c, control.None{}))(t)["parser"], 0)
	equal(t, problem(api.Crawl.Do(ctx, c, shopName)), control.NotFound)

	sample := control.Sample{Body: `<title>Rug</title><h1>Rug</h1><p class="price">7.00</p>`}
	holds(t, string(must(api.Extract.Do(ctx, c, control.Trial{Spec: site.spec(), Sample: sample}))(t).Rows[0]), `"price":7.00`)
	holds(t, must(api.Infer.Do(ctx, c, control.Samples{Name: "rugs", Samples: []control.Sample{sample}}))(t).Spec, "rugs")

	equal(t, must(api.Apply.Do(ctx, c, control.Application{Spec: site.spec()}))(t).Change, "created")
	equal(t, must(api.Spec.Do(ctx, c, shopName))(t), control.Source{Spec: site.spec(), Revision: 1})
	equal(t, must(api.Iterations.Do(ctx, c, shopName))(t), []control.Status{})
	equal(t, must(api.Notices.Do(ctx, c, shopName))(t), []store.Notice{})
	equal(t, len(must(api.Drift.Do(ctx, c, shopName))(t)), 0)
	equal(t, problem(api.Advise.Do(ctx, c, control.AdviceQuery{Crawl: "shop"})), control.Conflict)

	listed := control.Application{Spec: "name: listed\nseeds_file: urls.txt\n", Seeds: []string{site.URL + "/"}}
	must(api.Apply.Do(ctx, c, listed))(t)
	equal(t, must(api.Apply.Do(ctx, c, control.Application{Spec: listed.Spec, KeepLists: true}))(t).Change, "unchanged")
}

func firstRun(t *testing.T, c *api.Client, site *shop) {
	ctx, first := t.Context(), control.Selection{Crawl: "shop", Iteration: "1"}
	equal(t, crawl(t, c).Counts, store.Counts{Processed: 3})
	equal(t, must(api.Crawl.Do(ctx, c, shopName))(t).Types, []string{"product"})
	equal(t, len(collect(t, api.URLs.Do(ctx, c, control.URLQuery{Selection: first, State: "processed", Limit: 2}))), 2)
	equal(t, must(api.Why.Do(ctx, c, control.WhyQuery{Selection: first, URL: site.URL + "/p/1"}))(t).Parent, site.URL+"/")
	holds(t, string(must(json.Marshal(collect(t, api.Rows.Do(ctx, c, control.RowQuery{Selection: first}))))(t)), `"id":`+largeID+`,"price":0.10000000000000000001`)
	for _, err := range api.URLs.Do(ctx, c, control.URLQuery{Selection: control.Selection{Crawl: "shop", Iteration: "2"}}) {
		equal(t, control.ProblemOf(err), control.NotFound)
	}

	holds(t, fetch(t, c, api.Export, control.ExportRequest{Selection: first, Format: "csv"}), "Lamp,1,12.50")
	later := time.Now().Add(time.Minute).In(time.FixedZone("", 2*60*60)) // its plus sign must survive the query
	equal(t, fetch(t, c, api.Export, control.ExportRequest{Selection: first, Since: later}), "")
	equal(t, control.ProblemOf(api.Export.Do(ctx, c, control.ExportRequest{Selection: first, Format: "doc"}, new(bytes.Buffer))), control.Invalid)

	equal(t, must(api.Hosts.Do(ctx, c, control.HostQuery{Crawl: "shop"}))(t).Hosts[0].Name, site.Listener.Addr().String())
	var advice advise.Advice
	trawltest.Eventually(t, "measurements", func() bool {
		var err error
		advice, err = api.Advise.Do(ctx, c, control.AdviceQuery{Crawl: "shop", FinishIn: "0d100s", Pages: 5})
		return control.ProblemOf(err) != control.Conflict
	})
	equal(t, advice.NeededRate, 0.05)
}

func storedPages(t *testing.T, c *api.Client, site *shop) {
	ctx, lamp := t.Context(), control.PageQuery{Crawl: "shop", URL: site.URL + "/p/1"}
	equal(t, len(collect(t, api.Scan.Do(ctx, c, control.ScanQuery{Crawl: "shop", Within: site.URL + "/p/"}))), 2)
	equal(t, must(api.Page.Do(ctx, c, lamp))(t).Header.Get("Content-Type"), "text/html")
	equal(t, collect(t, api.Anchors.Do(ctx, c, lamp))[0].Text, "Lamp")
	equal(t, len(must(api.Stats.Do(ctx, c, shopName))(t)), 5)

	cells := []control.Cell{{Family: "labels", Time: store.Now(), Value: "a"}, {Family: "notes", Time: store.Now(), Value: "b"}}
	must(api.PutCells.Do(ctx, c, control.CellWrite{Crawl: "shop", URL: lamp.URL, Cells: cells}))(t)
	for n, families := range [][]string{{"labels"}, {"labels", "notes"}} {
		equal(t, must(api.Cells.Do(ctx, c, control.CellQuery{Crawl: "shop", URL: lamp.URL, Families: families}))(t), cells[:n+1])
	}
}

func secondRun(t *testing.T, c *api.Client, site *shop) {
	ctx, lamp, latest := t.Context(), control.PageQuery{Crawl: "shop", URL: site.URL + "/p/1"}, control.Selection{Crawl: "shop"}
	site.redesigned.Store(true)
	equal(t, crawl(t, c).Counts, store.Counts{Processed: 1, Stuck: 2})
	equal(t, must(api.Drift.Do(ctx, c, shopName))(t)[0].Field, "price")
	lamp.At = collect(t, api.Versions.Do(ctx, c, lamp))[1].FetchedAt
	holds(t, fetch(t, c, api.Body, control.BodyQuery{PageQuery: lamp}), `class="price"`)
	equal(t, must(api.Retry.Do(ctx, c, control.RetryRequest{Selection: latest}))(t), control.Reopened{Iterations: []int{}})

	mended := strings.NewReplacer(".price", ".cost", "css: title", "css: b").Replace(site.spec())
	must(api.Apply.Do(ctx, c, control.Application{Spec: mended}))(t)
	equal(t, must(api.Reparse.Do(ctx, c, control.ReparseRequest{Selection: latest, Stuck: true}))(t).Records, 2)
	equal(t, finish(t, c).Counts, store.Counts{Processed: 3})
	holds(t, fetch(t, c, api.Diff, control.DiffRequest{Crawl: "shop", Text: true}), "2 changed")

	archive := fetch(t, c, api.Export, control.ExportRequest{Selection: latest, Format: "warc"})
	equal(t, must(api.Import.Do(ctx, c, control.ImportRequest{Crawl: "shop"}, strings.NewReader(archive)))(t), control.Imported{Iteration: 3, Captures: 3})
	finish(t, c)
}

func controls(t *testing.T, c *api.Client, site *shop) {
	ctx := t.Context()
	must(api.Start.Do(ctx, c, control.StartRequest{Crawl: "shop", Overrides: spec.Overrides{Rate: "1/m"}}))(t)
	equal(t, must(api.Pause.Do(ctx, c, shopName))(t).State, store.Paused)
	equal(t, problem(api.Start.Do(ctx, c, control.StartRequest{Crawl: "shop"})), control.Conflict)
	equal(t, must(api.Resume.Do(ctx, c, shopName))(t).State, store.Running)

	tailed := make(chan string, 1)
	go func() {
		defer close(tailed)
		for m := range api.Tail.Do(ctx, c, control.TailQuery{Topic: "seeds", Limit: 1}) {
			tailed <- string(m)
		}
	}()
	trawltest.Eventually(t, "the tail to see a seed", func() bool {
		must(api.Seed.Do(ctx, c, control.Seeds{Crawl: "shop", URLs: []string{site.URL + "/p/3"}}))(t)
		return len(tailed) > 0
	})
	holds(t, <-tailed, "/p/3")

	equal(t, must(api.Cancel.Do(ctx, c, shopName))(t).State, store.Cancelled)
	must(api.Remove.Do(ctx, c, shopName))(t)
	equal(t, problem(api.Spec.Do(ctx, c, shopName)), control.NotFound)
}
