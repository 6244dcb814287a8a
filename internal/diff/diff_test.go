package diff

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"trawl/internal/embedded"
	"trawl/internal/rowtest"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

const (
	products = "records:\n  product:\n    fields:\n      sku: {css: h1}\n      price: {css: b, type: decimal}\n"
	bySKU    = products + "    key: [sku]\n"
)

var (
	finished  = store.Iteration{Phase: store.Finished}
	processed = store.Record{State: store.Processed, Status: 200}
)

func newCrawl(t *testing.T, yaml string) *rowtest.Crawl {
	s, err := embedded.Open(embedded.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	c := rowtest.NewCrawl(t, s, yaml)
	c.Start(finished)
	return c
}

func product(sku, price string) table.Values {
	return table.Values{table.String(sku), rowtest.Decimal(price)}
}

func compare(t *testing.T, c *rowtest.Crawl) (text string, counts Counts) {
	t.Helper()
	var buf []byte
	counts = Counts{}
	for change, err := range Between(t.Context(), c.Store, c.Crawl, c.Tables[0], 1, 2) {
		if err != nil {
			t.Fatal(err)
		}
		buf = NewPrinter(c.Tables[0]).AppendText(buf, change)
		counts[change.Kind]++
	}
	return strings.ReplaceAll(string(buf), rowtest.URL(""), "/"), counts
}

func TestMatching(t *testing.T) {
	for yaml, want := range map[string]string{
		bySKU: `~ product sku="A" /a
    price: 19.90 -> 17.50
- product sku="C" /b
    price: 5.00
+ product sku="D" /d
    price: 8
~ product sku="E" /e
    price: (missing) -> null
`,
		products: `~ product /a
    price: 19.90 -> 17.50
- product /a (row 2)
    sku: "B"
    price: 1.5
~ product /b
    sku: "C" -> "B"
    price: 5.00 -> 1.50
+ product /d
    sku: "D"
    price: 8
~ product /e
    price: (missing) -> null
`,
	} {
		c := newCrawl(t, yaml)
		c.Put(c.Page("a", product("A", "19.90"), product("B", "1.5")), c.Page("b", product("C", "5.00")),
			c.Page("e", table.Values{table.String("E"), nil}), c.Page("f", product("F", "1")))
		c.Start(finished)
		c.Put(c.Page("a", product("A", "17.50")), c.Page("b", product("B", "1.50")), c.Page("d", product("D", "8")),
			c.Page("e", table.Values{table.String("E"), table.Null{}}), c.Page("f", product("F", "1")))
		if got, _ := compare(t, c); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestRemovedOrUnknown(t *testing.T) {
	skipped := func(status int) store.Record { return store.Record{State: store.Skipped, Status: status} }
	stuck := store.Record{State: store.Stuck, Status: 503}
	type pages = map[string]store.Record
	for name, c := range map[string]struct {
		yaml   string
		second store.Iteration
		pages  pages
		want   Kind
	}{
		"parsed":             {"", store.Iteration{Phase: store.Partial}, pages{"item": processed}, Removed},
		"404":                {"", finished, pages{"item": skipped(404)}, Removed},
		"410":                {"", finished, pages{"item": skipped(410)}, Removed},
		"redirected":         {"", finished, pages{"item": skipped(301)}, Removed},
		"no longer linked":   {"", finished, pages{"home": processed, "list": processed}, Removed},
		"its listing went":   {"", finished, pages{"home": processed}, Removed},
		"a loop of parents":  {"", finished, nil, Removed},
		"403":                {"", finished, pages{"item": skipped(403)}, Unknown},
		"robots.txt":         {"", finished, pages{"item": skipped(0)}, Unknown},
		"stuck":              {"", finished, pages{"item": stuck}, Unknown},
		"open":               {"", finished, pages{"item": {State: store.Crawled, Status: 200}}, Unknown},
		"its listing failed": {"", finished, pages{"home": processed, "list": stuck}, Unknown},
		"the seed failed":    {"", finished, pages{"home": stuck}, Unknown},
		"running":            {"", store.Iteration{Phase: store.Running}, nil, Unknown},
		"partial":            {"", store.Iteration{Phase: store.Partial}, nil, Unknown},
		"cancelled":          {"", store.Iteration{Phase: store.Cancelled}, nil, Unknown},
		"limited":            {"", store.Iteration{Phase: store.Finished, Limited: true}, nil, Unknown},
		"narrowed":           {"", store.Iteration{Phase: store.Finished, Overrides: spec.Overrides{Depth: new(0)}}, nil, Unknown},
		"failures collected": {"", store.Iteration{Phase: store.Finished, Collected: true, Counts: store.Counts{Stuck: 1}}, nil, Unknown},
		"revisit new":        {"revisit: new\n", finished, nil, Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			crawl := newCrawl(t, c.yaml+bySKU)
			for page, parent := range map[string]string{"item": "list", "list": "home", "home": "list"} {
				crawl.Record(page, store.Record{State: store.Processed, Parent: rowtest.URL(parent)})
			}
			crawl.Put(crawl.Page("item", product("A", "1")))
			crawl.Start(c.second)
			for page, record := range c.pages {
				crawl.Record(page, record)
			}
			if _, got := compare(t, crawl); !maps.Equal(got, Counts{c.want: 1}) {
				t.Errorf("got %v, want one %s", got, c.want)
			}
		})
	}
}

func TestMoreChangesThanAreJudgedAtOnce(t *testing.T) {
	c := newCrawl(t, bySKU)
	good, bad := c.Page("good"), c.Page("bad")
	for i := range 2 * lookahead {
		good.Values, bad.Values = append(good.Values, product(fmt.Sprint(i, "g"), "1")), append(bad.Values, product(fmt.Sprint(i, "b"), "1"))
	}
	c.Put(good, bad)
	c.Start(finished)
	c.Record("good", processed)
	c.Record("bad", store.Record{State: store.Stuck})
	if _, got := compare(t, c); got.String() != "0 added, 512 removed, 0 changed, 512 unknown (their pages failed or were not reached)" {
		t.Errorf("got %v", got)
	}
}

func TestAnIterationThatNeverRan(t *testing.T) {
	c := newCrawl(t, products)
	var last error
	for _, err := range Between(t.Context(), c.Store, c.Crawl, c.Tables[0], 1, 2) {
		last = err
	}
	if !errors.Is(last, store.ErrNotFound) {
		t.Errorf("got %v", last)
	}
}

func TestPrinter(t *testing.T) {
	row := func(text string) *table.Row {
		return &table.Row{PageURL: "u", Iteration: 1, FetchedAt: rowtest.Fetched, Values: table.Values{table.String(text)}}
	}
	p := NewPrinter(rowtest.Schema("note", "text string"))
	same := strings.Repeat("é", 200)
	got := string(p.AppendText(nil, Change{Changed, row(same + "a"), row(same + "\x1b" + same), []int{0}}))
	if want := fmt.Sprintf("~ note u\n    text: …%sa\" -> …%[1]s\\u001b%s…\n", same[:40], same[:108]); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	const origin = `"page_url":"u","iteration":1,"fetched_at":"2026-03-01T08:00:00.25Z"}`
	got = string(p.AppendJSON(nil, Change{Changed, row("a"), row("b"), []int{0}}))
	if want := `{"change":"changed","type":"note","fields":["text"],"old":{"text":"a",` + origin + `,"new":{"text":"b",` + origin + "}\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
