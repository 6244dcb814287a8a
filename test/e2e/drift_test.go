package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"trawl/internal/control"
	"trawl/internal/drift"
	"trawl/internal/trawltest"
)

func blockedDriftIsMendedByReparse(t *testing.T, tr *trawltest.Trawl) {
	api, hook := newSite(t), newSite(t)
	for id := 1; id <= 20; id++ {
		body := fmt.Sprintf(`{"id": %d, "score": %d}`, 9007199254740992+id, id)
		if id > 12 {
			body = fmt.Sprintf(`{"id": %d, "score": "rank %d", "region": "north"}`, 9007199254740992+id, id)
		}
		api.file(fmt.Sprintf("/games/%d", id), "application/json", body)
	}
	var mu sync.Mutex
	var posted string
	hook.handle("/hook", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		posted += string(body)
	})
	tr.Env = append(tr.Env, "HOOK="+hook.URL+"/hook")
	spec := func(fields string) string {
		return tr.Write("games.yaml", "name: games\nsequence: {url: '"+api.URL+"/games/{id}', from: 1, to: 20}\n"+fast+
			"notify: [{webhook: '${HOOK}'}]\nrecords:\n  game:\n    on_drift: block\n    fields:\n      id: {json: $.id, type: int}\n"+fields)
	}

	tr.Expect(3, "crawl", spec("      score: {json: $.score, type: int}\n"))
	if got := tr.Status("games"); got.Processed != 12 || got.Stuck != 8 {
		t.Errorf("status: %+v", got)
	}
	var changes []string
	for _, r := range trawltest.JSON[drift.Report](tr, "drift", "games", "--json") {
		changes = append(changes, fmt.Sprintf("%s %s on %d pages, %d samples", r.Kind, r.Field, r.Count, len(r.Samples)))
	}
	sameSet(t, "reports", changes, "changed_type score on 8 pages, 3 samples", "new_field $.region on 8 pages, 3 samples")
	contains(t, tr.Must("drift", "games"), "region:", "$.region")
	if rows := tr.Must("export", "games"); strings.Count(rows, "\n") != 12 || strings.Contains(rows, "region") {
		t.Errorf("rows before the mending:\n%s", rows)
	}
	if tr.Namespace != "" {
		if table := cqlsh(t, "DESCRIBE TABLE "+tr.Namespace+".games_game"); strings.Contains(table, "region") || !strings.Contains(table, "score bigint") {
			t.Errorf("crawled data changed the table:\n%s", table)
		}
	}
	mu.Lock()
	contains(t, posted, `"text"`, "changed type of field score", "new field $.region", "stuck in iteration 1", "Iteration 1 finished")
	mu.Unlock()

	contains(t, tr.Expect(2, "apply", spec("      score: {json: $.score, type: string}\n")).Stderr, "stored as int", "new name")
	api.take()
	tr.Must("apply", spec("      rank: {json: $.score}\n      region: {json: $.region}\n"))
	tr.Must("reparse", "games", "--stuck")
	if got := tr.Status("games"); got.Processed != 20 || got.Found != 20 || got.State != "finished" || api.requests() != 0 {
		t.Errorf("after %d requests, status is %+v", api.requests(), got)
	}
	contains(t, tr.Must("export", "games"), `{"id":9007199254741005,"rank":"rank 13","region":"north",`)
	contains(t, tr.Must("drift", "games"), "No drift")
}

func collapsedSelectorIsReported(t *testing.T, tr *trawltest.Trawl) {
	s := newSite(t)
	s.page("/", "front", "/p/0", "/p/1", "/p/2", "/p/3")
	stock := func(class string) {
		for i := range 4 {
			s.file(fmt.Sprintf("/p/%d", i), "text/html", fmt.Sprintf(`<h1>Item %d</h1><b class="%s">€%d.50</b><li>one<li>two`, i, class, i))
		}
	}
	spec := func(price, each string) string {
		return tr.Write("shop.yaml", s.spec("shop")+fast+"records:\n  item:\n    match: /p/\n    fields:\n      name: {css: h1}\n"+
			"      price: {css: "+price+", type: decimal}\n  note:\n    match: /p/\n    each: '"+each+"'\n    fields:\n      text: {}\n")
	}
	stock("price")
	tr.Must("crawl", spec(".price", "li"))
	stock("amount")
	contains(t, tr.Expect(0, "crawl", "shop.yaml").Stderr, "collapsed fill rate of field price")
	contains(t, tr.Must("drift", "shop"), "item: collapsed fill rate of field price", "down from 100%", s.URL+"/p/")

	s.take()
	tr.Must("reparse", spec(".amount", "li:first-of-type"))
	var prices []string
	for _, row := range trawltest.JSON[struct{ Price json.Number }](tr, "export", "shop", "--type", "item") {
		prices = append(prices, row.Price.String())
	}
	sameSet(t, "prices", prices, "0.50", "1.50", "2.50", "3.50")
	if notes := tr.Must("export", "shop", "--type", "note", "--format", "csv"); strings.Count(notes, "one") != 4 || strings.Contains(notes, "two") {
		t.Errorf("a re-parse left rows that the spec no longer gives:\n%s", notes)
	}
	if reports := trawltest.JSON[drift.Report](tr, "drift", "shop", "--json"); len(reports) != 0 || s.requests() != 0 {
		t.Errorf("after the mending: %d requests, reports %+v", s.requests(), reports)
	}
	if history := trawltest.JSON[control.Status](tr, "status", "shop", "--history", "--json"); len(history) != 2 {
		t.Errorf("history: %+v", history)
	}
}

func TestInferredSpecExtractsItsSample(t *testing.T) {
	tr := trawltest.Embedded(t)
	sample := tr.Write("sample.json", `{"total": 9007199254740993, "items": [{"name": "a", "ok": false}, {"name": "b", "ok": true}]}`)
	r := tr.Expect(0, "extract", tr.Write("draft.yaml", tr.Must("infer", sample)), sample)
	contains(t, r.Stdout, `"total":9007199254740993`, `"name":"a"`, `"ok":false`)
	if r.Stderr != "" {
		t.Errorf("drift: %s", r.Stderr)
	}
}

func TestExtractFollowsRedirectsAndNamesWhatWouldBlock(t *testing.T) {
	tr, s := trawltest.Embedded(t), newSite(t)
	s.redirect("/", "/page")
	s.page("/page", "a title", "/next")
	spec := tr.Write("s.yaml", s.spec("s")+"records: {doc: {fields: {title: {css: title}}}, head: {fields: {h1: {css: h1, required: true}}}}\n")
	r := tr.Expect(3, "extract", spec, s.URL)
	contains(t, r.Stdout, `"title":"a title"`, s.URL+"/page")
	contains(t, r.Stderr, "head: missing required field h1")
	contains(t, tr.Must("extract", spec, s.URL, "--links"), s.URL+"/next")
}
