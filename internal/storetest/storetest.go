// Package storetest checks that a back end keeps the promises of package store.
package storetest

import (
	"crypto/rand"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

// Run runs the suite on one store, which open should close when the test ends. Tables are slow to create in some
// back ends, so most tests share a crawl and keep to rows and iterations of their own.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	s := suite{Store: open(t)}
	s.crawl = s.newCrawl(t, "c"+strings.ToLower(rand.Text()[:8]), everyType, pair)
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"Docs", s.docs},
		{"DocsRace", s.docsRace},
		{"RecordFields", s.recordFields},
		{"RecordsRace", s.recordsRace},
		{"RecordsModel", s.recordsModel},
		{"ManyRecords", s.manyRecords},
		{"Backlog", s.backlog},
		{"LongBacklog", s.longBacklog},
		{"Cells", s.cells},
		{"CellsModel", s.cellsModel},
		{"CellsTogether", s.cellsTogether},
		{"WideRow", s.wideRow},
		{"ScanRows", s.scanRows},
		{"Blobs", s.blobs},
		{"Values", s.values},
		{"GenerationsModel", s.generationsModel},
		{"GenerationsRace", s.generationsRace},
		{"ManyRows", s.manyRows},
		{"EmptyBatches", s.emptyBatches},
		{"SchemaGrowth", s.schemaGrowth},
		{"Drop", s.drop},
		{"Fixture", s.fixture},
	} {
		t.Run(test.name, test.run)
	}
}

type suite struct {
	store.Store
	crawl store.CrawlRef
}

const userFamily = "score"

var (
	familyNames = []string{spec.Contents, spec.Anchor, spec.Language, userFamily}
	epoch       = time.Date(2026, 3, 4, 5, 6, 7, 8e6, time.UTC)
	longURL     = "https://long.example/" + strings.Repeat("0123456789", 797)
)

func families() []spec.Family {
	all := make([]spec.Family, len(familyNames))
	for i, name := range familyNames {
		all[i] = spec.Family{Name: name, Compression: "fast"}
	}
	return all
}

func (s suite) newCrawl(t *testing.T, name string, schemas ...table.Schema) store.CrawlRef {
	t.Helper()
	c := store.CrawlRef{ID: uuid.New(), Name: name}
	get(s.Prepare(t.Context(), c, families(), schemas, false))(t)
	return c
}

func newRun() store.Run { return store.Run{Crawl: uuid.New(), Iteration: 1} }

func at(ms int) time.Time { return epoch.Add(time.Duration(ms) * time.Millisecond) }

func rowOf(url string) string { return weburl.Stored(url).Key() }

func (s suite) emptyBatches(t *testing.T) {
	ctx, run := t.Context(), newRun()
	same(t, "records", len(get(s.Records(ctx, run, nil))(t)), 0)
	same(t, "changed", len(get(s.Change(ctx, run, nil, nil))(t)), 0)
	same(t, "cells", len(get(s.CellsAt(ctx, s.crawl, nil))(t)), 0)
	check(t, s.Park(ctx, nil, nil))
	check(t, s.PutCells(ctx, s.crawl, nil, true))
	check(t, s.DeleteCells(ctx, s.crawl, nil))
	check(t, s.IndexRows(ctx, s.crawl, nil))
	check(t, s.PutBlobs(ctx, s.crawl, nil))
	check(t, s.DeleteBlobs(ctx, s.crawl, nil))
	check(t, s.PutRows(ctx, s.crawl, nil))
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// get takes a call's results, as in get(f())(t).
func get[T any](v T, err error) func(failer) T {
	return func(t failer) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func all[T any](t failer, seq iter.Seq2[T, error]) []T {
	t.Helper()
	var items []T
	for v, err := range seq {
		check(t, err)
		items = append(items, v)
	}
	for range seq {
		break // an iterator must survive being left early
	}
	return items
}

func sorted[T any](items []T, key func(T) string) []T {
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	return items
}

// exactly tells apart what Equal methods would not: a time's zone and a decimal's scale.
var exactly = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b time.Time) bool { return a.Equal(b) && a.Location() == b.Location() }),
	cmp.Comparer(func(a, b table.Decimal) bool { return a.String() == b.String() }),
	cmpopts.EquateComparable(weburl.URL{}),
}

func same[T any](t failer, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(want, got, exactly) {
		t.Fatalf("%s (-want +got):\n%.4000s", what, cmp.Diff(want, got, exactly))
	}
}
