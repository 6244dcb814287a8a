package export

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"trawl/internal/embedded"
	"trawl/internal/rowtest"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCrawl(t testing.TB, yaml string) *rowtest.Crawl {
	s, err := embedded.Open(embedded.Config{Dir: t.TempDir()})
	check(t, err)
	c := rowtest.NewCrawl(t, s, yaml)
	c.Start(store.Iteration{})
	return c
}

func written(t *testing.T, c *rowtest.Crawl, o Options) string {
	t.Helper()
	var out strings.Builder
	_, err := Write(t.Context(), &out, c.Store, c.Crawl, o)
	check(t, err)
	return out.String()
}

const products = `records:
  product:
    fields:
      name: {css: h1}
      price: {css: b, type: decimal}
`

func product(name, price string) table.Values {
	return table.Values{table.String(name), rowtest.Decimal(price)}
}

func line(name, price, page string, iteration int) string {
	return fmt.Sprintf(`{"name":%q,"price":%s,"page_url":%q,"iteration":%d,"fetched_at":"2026-03-01T08:00:00.25Z"}`+"\n", name, price, rowtest.URL(page), iteration)
}

func TestWhichRows(t *testing.T) {
	first, second := line("tea", "1.50", "a", 1)+line("jam", "3", "a", 1), line("tea", "2.00", "b", 2)
	for name, c := range map[string]struct {
		yaml    string
		options Options
		want    string
	}{
		"the latest":       {products, Options{}, second},
		"an earlier one":   {products, Options{Iterations: []int{1}}, first},
		"revisit new":      {"revisit: new\n" + products, Options{}, first + second},
		"one for each key": {"revisit: new\n" + products + "    key: [name]\n", Options{}, line("jam", "3", "a", 1) + second},
		"since the fetch":  {products, Options{Since: rowtest.Fetched}, second},
		"since later":      {products, Options{Since: rowtest.Fetched.Add(time.Millisecond)}, ""},
		"several types":    {products + "  other: {preset: page}\n", Options{}, `{"_type":"product",` + second[1:]},
		"one of several":   {products + "  other: {preset: page}\n", Options{Type: "product"}, second},
	} {
		t.Run(name, func(t *testing.T) {
			crawl := newCrawl(t, c.yaml)
			crawl.Put(crawl.Page("a", product("tea", "1.50"), product("jam", "3")))
			crawl.Start(store.Iteration{})
			crawl.Put(crawl.Page("b", product("tea", "2.00")))
			if got := written(t, crawl, c.options); got != c.want {
				t.Errorf("got\n%swant\n%s", got, c.want)
			}
		})
	}
}

func TestAnIterationKeepsItsPreset(t *testing.T) {
	c := newCrawl(t, "")
	c.Start(store.Iteration{Overrides: spec.Overrides{Preset: spec.PresetProduct}})
	if got := written(t, c, Options{Format: CSV}); !strings.HasPrefix(got, "name,price,") {
		t.Errorf("the latest has the columns %s", got)
	}
	if got := written(t, c, Options{Format: CSV, Iterations: []int{1}}); !strings.HasPrefix(got, "title,") {
		t.Errorf("the first has the columns %s", got)
	}
}

func TestBadOptions(t *testing.T) {
	c := newCrawl(t, products+"  other: {preset: page}\n")
	for advice, o := range map[string]Options{
		"it has product, other":      {Type: "prodcut"},
		"product, other with --type": {Format: Parquet},
		"use jsonl, csv or parquet":  {Format: "xlsx"},
		"shop has had 1":             {Iterations: []int{2}},
		"only for CSV":               {BOM: true},
	} {
		_, err := Write(t.Context(), nil, c.Store, c.Crawl, o)
		if !errors.Is(err, ErrOptions) || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want %q in it", err, advice)
		}
	}
}

func TestFormatOf(t *testing.T) {
	for path, want := range map[string]Format{"a.CSV": CSV, "a.csv/b.parquet": Parquet, "a.ndjson": JSONLines, "": JSONLines} {
		if got := FormatOf(path); got != want {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}

func seq(values ...table.Values) rows {
	return func(yield func(table.Row, error) bool) {
		for _, v := range values {
			if !yield(table.Row{PageURL: rowtest.URL(""), Iteration: 1, FetchedAt: rowtest.Fetched, Values: v}, nil) {
				return
			}
		}
	}
}

func TestCSV(t *testing.T) {
	var out strings.Builder
	sample := rowtest.Sample()
	check(t, writeCSV(&out, sample.Schema, seq(sample.Values...), Options{BOM: true}))
	const want = "\uFEFFname,id,weight,price,sold,added,extra,sizes,nothing,absent,page_url,iteration,fetched_at\n" +
		`茶 & <b>,9223372036854775807,0.25,-19.90,false,2026-03-01T08:00:00.25Z,"{""a"":[1,null]}","[38,40]",,,https://shop.example/,1,2026-03-01T08:00:00.25Z` + "\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestCSVTextStaysText(t *testing.T) {
	for text, safe := range map[string]string{
		"=2+3": "'=2+3", "+1": "'+1", "-1": "'-1", "@a": "'@a", "\ta": "'\ta", "\ra": `'\u000da`, "  =1": "'  =1", "＝1": "'＝1",
		"a\x1b[2J": `a\u001b[2J`, "a=\"b\",\nc": "a=\"b\",\nc", "": "",
	} {
		for raw, want := range map[bool]string{false: safe, true: text} {
			var out bytes.Buffer
			check(t, writeCSV(&out, rowtest.Schema("t", "text string"), seq(table.Values{table.String(text)}), Options{Raw: raw}))
			cells, err := csv.NewReader(&out).ReadAll()
			check(t, err)
			if cells[1][0] != want {
				t.Errorf("%q, raw %v: got %q, want %q", text, raw, cells[1][0], want)
			}
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	c := newCrawl(t, products)
	c.Put(c.Page("a", product("tea", "1.50")))
	r, w := io.Pipe()
	check(t, r.Close())
	for _, format := range []Format{JSONLines, CSV, Parquet} {
		if _, err := Write(t.Context(), w, c.Store, c.Crawl, Options{Format: format}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

// BenchmarkWrite gives the cost of a row.
func BenchmarkWrite(b *testing.B) {
	for _, format := range []Format{JSONLines, CSV, Parquet} {
		for name, yaml := range map[string]string{"plain": products, "keyed": products + "    key: [name]\n"} {
			b.Run(string(format)+"/"+name, func(b *testing.B) {
				c := newCrawl(b, yaml)
				for first := 0; first < b.N; first += 100 {
					page := c.Page(fmt.Sprint(first))
					for i := first; i < min(first+100, b.N); i++ {
						page.Values = append(page.Values, product(fmt.Sprint("a product with the number ", i), "19.90"))
					}
					c.Put(page)
				}
				b.ResetTimer()
				if n, err := Write(b.Context(), io.Discard, c.Store, c.Crawl, Options{Format: format}); err != nil || n != int64(b.N) {
					b.Fatal(n, err)
				}
			})
		}
	}
}
