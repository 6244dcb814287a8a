package storetest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

func dec(s string) table.Value { return table.Decimal{Decimal: decimal.RequireFromString(s)} }

// samples holds four awkward values of each kind.
var samples = map[table.Kind]table.List{
	table.KindString:    {table.String(""), table.String("it's \"né\"\x00\n😀"), table.String("null"), table.String("")},
	table.KindMarkdown:  {table.String("# a\n"), table.String(""), table.String("*"), table.String(" ")},
	table.KindInt:       {table.Int(0), table.Int(math.MinInt64), table.Int(math.MaxInt64), table.Int(-1)},
	table.KindFloat:     {table.Float(0), table.Float(math.MaxFloat64), table.Float(math.SmallestNonzeroFloat64), table.Float(-0.1)},
	table.KindDecimal:   {dec("0.00"), dec("1.50"), dec("-123456789012345678901234567890.123456789"), dec("12e3")},
	table.KindBool:      {table.Bool(false), table.Bool(true), table.Bool(true), table.Bool(false)},
	table.KindTimestamp: {table.Time{Time: time.UnixMilli(0).UTC()}, table.Time{Time: epoch}, table.Time{Time: epoch.AddDate(-500, 0, 0)}, table.Time{Time: epoch.AddDate(7000, 0, 0)}},
	table.KindURL:       {table.String(longURL), table.String("https://a.example/"), table.String("mailto:a"), table.String("x:")},
	table.KindJSON:      {table.String(`{"b":1,"a":1.0}`), table.String("null"), table.String("[]"), table.String(`""`)},
}

var (
	// everyType has a column of each type, and everyValue has rows for it.
	everyType, everyValue = typesAndValues()

	// pair's columns are named with words that CQL reserves.
	pair = table.Schema{Name: "pair", Columns: []table.Column{
		{Name: "select", Type: table.Type{Kind: table.KindInt}},
		{Name: "from", Type: table.Type{Kind: table.KindString}},
	}}
)

func typesAndValues() (table.Schema, []table.Values) {
	schema, rows := table.Schema{Name: "every"}, make([]table.Values, 6)
	for _, kind := range table.Kinds {
		schema.Columns = append(schema.Columns,
			table.Column{Name: "one_" + string(kind), Type: table.Type{Kind: kind}},
			table.Column{Name: "list_" + string(kind), Type: table.Type{Kind: kind, List: true}})
		for i, v := range samples[kind] {
			rows[i] = append(rows[i], v, samples[kind][:i+i/3])
		}
		rows[4] = append(rows[4], nil, nil)
		rows[5] = append(rows[5], table.Null{}, table.Null{})
	}
	return schema, rows
}

func page(schema table.Schema, url string, iteration, generation, first int, values ...table.Values) store.PageRows {
	rows := table.Rows{Schema: schema, First: first, Values: values}
	return store.PageRows{Rows: rows, PageURL: url, Iteration: iteration, Generation: generation, FetchedAt: at(generation)}
}

func rowsOf(pages ...store.PageRows) []table.Row {
	var rows []table.Row
	for _, p := range pages {
		for i, values := range p.Values {
			rows = append(rows, table.Row{PageURL: p.PageURL, Iteration: p.Iteration, Index: p.First + i, FetchedAt: p.FetchedAt, Values: values})
		}
	}
	return rows
}

func putRows(t *testing.T, s store.Store, c store.CrawlRef, pages ...store.PageRows) {
	t.Helper()
	check(t, s.PutRows(t.Context(), c, pages))
}

// allRows checks that each page's rows are together, and then sorts the pages.
func allRows(t *testing.T, s store.Store, c store.CrawlRef, schema table.Schema, iteration int) []table.Row {
	t.Helper()
	rows := all(t, s.Rows(t.Context(), c, schema, iteration))
	seen := map[string]bool{}
	for i, r := range rows {
		if seen[r.PageURL] && r.PageURL != rows[i-1].PageURL {
			t.Fatalf("the rows of %s are not together", r.PageURL)
		}
		seen[r.PageURL] = true
	}
	return sorted(rows, func(r table.Row) string { return r.PageURL })
}

func (s suite) values(t *testing.T) {
	p := page(everyType, longURL, 1, 0, 0, everyValue...)
	putRows(t, s, s.crawl, p, page(everyType, longURL, 2, 0, 0, everyValue[0]))
	same(t, "rows", allRows(t, s, s.crawl, everyType, 1), rowsOf(p))
	same(t, "the page's rows", get(s.PageRows(t.Context(), s.crawl, everyType, 1, longURL))(t), rowsOf(p))
	same(t, "another page's rows", get(s.PageRows(t.Context(), s.crawl, everyType, 1, longURL[:100]))(t), nil)
	same(t, "another type's rows", allRows(t, s, s.crawl, pair, 1), nil)

	// No value of the older generation may show through a missing one.
	reversed := slices.Clone(everyValue)
	slices.Reverse(reversed)
	p = page(everyType, longURL, 1, 1, 0, reversed...)
	putRows(t, s, s.crawl, p)
	same(t, "rows of the next generation", allRows(t, s, s.crawl, everyType, 1), rowsOf(p))
}

// part returns one of a generation's parts. Part 0 has no rows.
func part(url string, iteration, generation, n int) store.PageRows {
	if n == 0 {
		return page(pair, url, iteration, generation, 0)
	}
	values := table.Values{table.Int(generation), nil}
	if generation%2 == 0 {
		values[1] = table.String("even")
	}
	return page(pair, url, iteration, generation, 2*(n-1), values, values)
}

// generationsModel delivers parts of several generations late, twice or never.
func (s suite) generationsModel(t *testing.T) {
	type call struct{ Generation, Part int }
	calls := rapid.Custom(func(t *rapid.T) call {
		return call{rapid.IntRange(0, 3).Draw(t, "generation"), rapid.IntRange(0, 3).Draw(t, "part")}
	})
	const url = "https://generations.example/"
	iteration := 250 // and on past a byte's range
	examples(t, rapid.SliceOfN(rapid.SliceOfN(calls, 1, 3), 2, 6), func(batches [][]call) {
		iteration++
		var highest int
		var parts [4]store.PageRows
		for _, batch := range batches {
			var pages []store.PageRows
			for _, c := range batch {
				p := part(url, iteration, c.Generation, c.Part)
				pages = append(pages, p)
				if c.Generation > highest {
					highest, parts = c.Generation, [4]store.PageRows{}
				}
				if c.Generation == highest {
					parts[c.Part] = p
				}
			}
			putRows(t, s, s.crawl, pages...)
			same(t, "the page's rows", get(s.PageRows(t.Context(), s.crawl, pair, iteration, url))(t), rowsOf(parts[:]...))
		}
		same(t, "rows", allRows(t, s, s.crawl, pair, iteration), rowsOf(parts[:]...))
	})
}

func (s suite) generationsRace(t *testing.T) {
	const url, iteration, highest = "https://race.example/", 3, 7
	var g errgroup.Group
	for generation := range highest + 1 {
		g.Go(func() error {
			return s.PutRows(t.Context(), s.crawl, []store.PageRows{part(url, iteration, generation, highest+1-generation)})
		})
	}
	check(t, g.Wait())
	same(t, "rows", allRows(t, s, s.crawl, pair, iteration), rowsOf(part(url, iteration, highest, 1)))
}

func (s suite) manyRows(t *testing.T) {
	const iteration = 4
	pages := []store.PageRows{page(pair, "https://many.example/", iteration, 1, 0)}
	for i := range many / 2 {
		values := table.Values{table.Int(i), table.String("v")}
		pages[0].Values = append(pages[0].Values, values)
		pages = append(pages, page(pair, fmt.Sprintf("https://many.example/%04d", i), iteration, 0, 0, values))
	}
	putRows(t, s, s.crawl, pages...)
	same(t, "rows", allRows(t, s, s.crawl, pair, iteration), rowsOf(pages...))
}

func (s suite) schemaGrowth(t *testing.T) {
	const iteration = 5
	ctx := t.Context()
	grown := table.Schema{Name: pair.Name, Columns: []table.Column{{Name: "added", Type: table.Type{Kind: table.KindBool}}, pair.Columns[1]}}
	putRows(t, s, s.crawl, page(pair, "https://a.example/", iteration, 0, 0, table.Values{table.Int(1), table.String("old")}))
	for _, schema := range []table.Schema{grown, pair} {
		get(s.Prepare(ctx, s.crawl, families(), []table.Schema{schema}, false))(t)
	}
	same(t, "statements left to run", get(s.Prepare(ctx, s.crawl, families(), []table.Schema{grown}, true))(t), nil)
	putRows(t, s, s.crawl, page(grown, "https://b.example/", iteration, 0, 0, table.Values{table.Bool(true), table.String("new")}))

	valuesOf := func(schema table.Schema) (values []table.Values) {
		for _, r := range allRows(t, s, s.crawl, schema, iteration) {
			values = append(values, r.Values)
		}
		return values
	}
	same(t, "the old schema's view", valuesOf(pair), []table.Values{{table.Int(1), table.String("old")}, {nil, table.String("new")}})
	same(t, "the new schema's view", valuesOf(grown), []table.Values{{nil, table.String("old")}, {table.Bool(true), table.String("new")}})
}

// drop fills two crawls alike, drops one, and takes its name for a new crawl with another type of column.
func (s suite) drop(t *testing.T) {
	const url, iteration = "https://drop.example/", 6
	ctx, row := t.Context(), rowOf(url)
	doomed := s.newCrawl(t, s.crawl.Name+"x", pair)
	for _, c := range []store.CrawlRef{doomed, s.crawl} {
		run := store.Run{Crawl: c.ID, Iteration: iteration}
		lane := store.Lane{LaneKey: store.LaneKey{Run: run, Origin: "https://drop.example"}, Start: 1, Head: 1, Tail: 2}
		check(t, store.Iterations(s, c.ID).Put(ctx, store.IterationName(iteration), store.Iteration{Number: iteration}))
		putRecords(t, s, run, fullRecord(run, url))
		check(t, s.Park(ctx, []store.Lane{lane}, chunks(lane.LaneKey, 1, 2)))
		putCells(t, s, c, cell(row, spec.Contents, "", at(0), "v"), cell(row, userFamily, "", at(0), "v"))
		check(t, s.PutBlobs(ctx, c, []store.Blob{{Key: "drop", Data: []byte("v")}}))
		putRows(t, s, c, page(pair, url, iteration, 9, 0, table.Values{table.Int(1), nil}))
	}
	for range 2 {
		check(t, s.Drop(ctx, doomed))
	}
	retyped := table.Schema{Name: pair.Name, Columns: []table.Column{{Name: "select", Type: table.Type{Kind: table.KindString}}}}
	heir := s.newCrawl(t, doomed.Name, retyped)

	for c, n := range map[store.CrawlRef]int{doomed: 0, s.crawl: 1} {
		run := store.Run{Crawl: c.ID, Iteration: iteration}
		same(t, "documents", len(get(store.Iterations(s, c.ID).All(ctx))(t)), n)
		same(t, "records", len(all(t, s.Scan(ctx, run, false))), n)
		same(t, "records counted", get(s.Tally(ctx, run))(t).Found(), int64(n))
		same(t, "lanes", len(lanesOf(t, s, run)), n)
		same(t, "a chunk is left", get(s.Chunk(ctx, store.LaneKey{Run: run, Origin: "https://drop.example"}, 1))(t) != nil, n == 1)
	}
	for c, n := range map[store.CrawlRef]int{heir: 0, s.crawl: 1} {
		same(t, "cells", len(all(t, s.Cells(ctx, c, userFamily, row))), n)
		same(t, "indexed rows", len(all(t, s.ScanRows(ctx, c, row))), n)
		_, err := s.Blob(ctx, c, "drop")
		same(t, "the blob is gone", errors.Is(err, store.ErrNotFound), n == 0)
	}
	same(t, "the other crawl's rows", len(allRows(t, s, s.crawl, pair, iteration)), 1)
	p := page(retyped, url, iteration, 0, 0, table.Values{table.String("text")})
	putRows(t, s, heir, p)
	same(t, "the new crawl's rows", allRows(t, s, heir, retyped, iteration), rowsOf(p))
}
