package storetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

func cell(row, family, column string, t time.Time, value string) store.Cell {
	return store.Cell{CellKey: store.CellKey{Row: row, Family: family, Column: column, Time: t}, Value: []byte(value)}
}

func putCells(t *testing.T, s store.Store, c store.CrawlRef, cells ...store.Cell) {
	t.Helper()
	for _, cell := range cells {
		if cell.Family == spec.Contents {
			check(t, s.IndexRows(t.Context(), c, []string{cell.Row}))
		}
	}
	check(t, s.PutCells(t.Context(), c, cells, len(cells)%2 == 0))
}

// byColumn checks that each column's cells are together, and then sorts the columns.
func byColumn(t *testing.T, cells []store.Cell) []store.Cell {
	t.Helper()
	column := func(c store.Cell) string { return c.Row + "\x00" + c.Column }
	seen := map[string]bool{}
	for i, c := range cells {
		if seen[column(c)] && column(c) != column(cells[i-1]) {
			t.Fatalf("the cells of %q are not together", column(c))
		}
		seen[column(c)] = true
	}
	return sorted(cells, column)
}

func (s suite) cells(t *testing.T) {
	ctx, row := t.Context(), rowOf(longURL)
	for _, family := range familyNames {
		want := []store.Cell{
			cell(row, family, "", time.UnixMilli(1<<50).UTC(), "far ahead"),
			cell(row, family, "", at(0), ""),
			cell(row, family, "", time.UnixMilli(-5).UTC(), "\x00\xff before 1970"),
			cell(row, family, longURL, at(0), "long"),
		}
		putCells(t, s, s.crawl, want[1], want[3], want[0], want[2])
		same(t, family, byColumn(t, all(t, s.Cells(ctx, s.crawl, family, row))), want)
		same(t, "a row that another starts with", all(t, s.Cells(ctx, s.crawl, family, row[:len(row)-1])), nil)

		key := want[1].CellKey
		check(t, s.DeleteCells(ctx, s.crawl, []store.CellKey{key}))
		same(t, "below a deleted version", get(s.CellsAt(ctx, s.crawl, []store.CellKey{key}))(t), want[2:3])
	}
}

// cellsModel compares the store with a map, through random puts and deletions. A later put replaces a value.
func (s suite) cellsModel(t *testing.T) {
	type step struct {
		Row, Column, Time int
		Delete            bool
	}
	steps := rapid.Custom(func(t *rapid.T) step {
		small := rapid.IntRange(0, 2)
		return step{small.Draw(t, "row") / 2, small.Draw(t, "column"), small.Draw(t, "time"), small.Draw(t, "delete") == 2}
	})
	ctx, columns, round := t.Context(), []string{"", "a", "a\x00\x01é"}, 0
	examples(t, rapid.SliceOfN(steps, 5, 20), func(steps []step) {
		round++
		family, site := familyNames[round%len(familyNames)], rowOf(fmt.Sprintf("https://cells%d.example/", round))
		rows := []string{site, site + "a"}
		model := map[store.CellKey]store.Cell{}
		for n, st := range steps {
			c := cell(rows[st.Row], family, columns[st.Column], at(2*st.Time), fmt.Sprint(99-n))
			if st.Delete {
				check(t, s.DeleteCells(ctx, s.crawl, []store.CellKey{c.CellKey}))
				delete(model, c.CellKey)
			} else {
				putCells(t, s, s.crawl, c)
				model[c.CellKey] = c
			}
		}
		var want []store.Cell
		for _, c := range model {
			want = append(want, c)
		}
		slices.SortFunc(want, func(a, b store.Cell) int { return b.Time.Compare(a.Time) })
		want = sorted(want, func(c store.Cell) string { return c.Row + "\x00" + c.Column })

		byRow := slices.Concat(all(t, s.Cells(ctx, s.crawl, family, rows[0])), all(t, s.Cells(ctx, s.crawl, family, rows[1])))
		same(t, "cells by row", byColumn(t, byRow), want)
		everything := byColumn(t, all(t, s.AllCells(ctx, s.crawl, family)))
		same(t, "all cells", slices.DeleteFunc(everything, func(c store.Cell) bool { return !strings.HasPrefix(c.Row, site) }), want)
		s.checkCellsAt(t, family, rows, columns, want)
	})
}

func (s suite) checkCellsAt(t *testing.T, family string, rows, columns []string, stored []store.Cell) {
	t.Helper()
	var keys []store.CellKey
	for _, row := range rows {
		for _, column := range columns {
			for _, when := range []time.Time{{}, at(-1), at(0), at(3), at(4)} {
				keys = append(keys, store.CellKey{Row: row, Family: family, Column: column, Time: when})
			}
		}
	}
	got := get(s.CellsAt(t.Context(), s.crawl, keys))(t)
	for i, k := range keys {
		j := slices.IndexFunc(stored, func(c store.Cell) bool {
			return c.Row == k.Row && c.Column == k.Column && (k.Time.IsZero() || !c.Time.After(k.Time))
		})
		if j < 0 {
			same(t, fmt.Sprint("no cell at ", k), got[i].Time.IsZero(), true)
		} else {
			same(t, fmt.Sprint("the cell at ", k), got[i], stored[j])
		}
	}
}

// cellsTogether reads a row while pairs of cells are written to it.
func (s suite) cellsTogether(t *testing.T) {
	ctx, row := t.Context(), rowOf("https://together.example/")
	var g errgroup.Group
	g.Go(func() (err error) {
		for i := 0; i < 50 && err == nil; i++ {
			err = s.PutCells(ctx, s.crawl, []store.Cell{cell(row, userFamily, "a", at(i), "1"), cell(row, userFamily, "b", at(i), "2")}, false)
		}
		return err
	})
	for range 50 {
		same(t, "cells without their partner", len(all(t, s.Cells(ctx, s.crawl, userFamily, row)))%2, 0)
	}
	check(t, g.Wait())
}

func (s suite) wideRow(t *testing.T) {
	ctx, row := t.Context(), rowOf("https://popular.example/")
	var want []store.Cell
	var keys []store.CellKey
	for i := range many {
		want = append(want, cell(row, spec.Anchor, fmt.Sprintf("site%04d.example", i/2), at(-i%2), "text"))
		keys = append(keys, want[i].CellKey)
	}
	putCells(t, s, s.crawl, want...)
	same(t, "anchors", byColumn(t, all(t, s.Cells(ctx, s.crawl, spec.Anchor, row))), want)
	check(t, s.DeleteCells(ctx, s.crawl, keys[1:]))
	same(t, "anchors left", all(t, s.Cells(ctx, s.crawl, spec.Anchor, row)), want[:1])
}

func (s suite) scanRows(t *testing.T) {
	ctx := t.Context()
	var rows []string
	for _, url := range []string{
		"http://scan.test/", "https://scan.test/", "https://scan.test/a", "https://scan.test/a/b?c", "https://scan.test/ab", "https://scan.test:8443/a",
		"https://www.scan.test/", "https://a.b.scan.test/", "https://scan-two.test/", "https://scanner.test/", "http://127.0.0.1:8080/", longURL,
	} {
		rows = append(rows, rowOf(url))
	}
	for i := range many {
		rows = append(rows, rowOf(fmt.Sprintf("https://big.scan.test/%d/%d", i%7, i)))
	}
	var cells []store.Cell
	for _, row := range rows {
		cells = append(cells, cell(row, spec.Contents, "", at(0), "v"))
	}
	check(t, s.IndexRows(ctx, s.crawl, rows))
	check(t, s.IndexRows(ctx, s.crawl, rows[:5]))
	check(t, s.PutCells(ctx, s.crawl, cells, false))
	putCells(t, s, s.crawl, cell(rows[0], spec.Contents, "", at(1), "v"), cell(rowOf("https://linked.scan.test/"), spec.Anchor, "a.example", at(0), ""))
	slices.Sort(rows)

	prefixes := slices.Concat(weburl.DomainPrefixes("scan.test"), weburl.DomainPrefixes("b.scan.test"), weburl.DomainPrefixes("127.0.0.1"), weburl.DomainPrefixes("test"))
	prefixes = append(prefixes, rowOf("https://scan.test/a"), rowOf("https://scan.test/a/"), rowOf("https://big.scan.test/3/"), rowOf("https://none.test/"), rowOf(longURL))
	for _, prefix := range prefixes {
		want := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return !strings.HasPrefix(row, prefix) })
		same(t, "rows under "+prefix, all(t, s.ScanRows(ctx, s.crawl, prefix)), want)
	}
	everything := all(t, s.ScanRows(ctx, s.crawl, ""))
	same(t, "all rows are in order", slices.IsSorted(everything), true)
	others := func(row string) bool { _, found := slices.BinarySearch(rows, row); return !found }
	same(t, "all rows", slices.DeleteFunc(everything, others), rows)
}

func (s suite) blobs(t *testing.T) {
	ctx, largest := t.Context(), make([]byte, store.MaxBlob)
	rand.Read(largest)
	blobs := []store.Blob{{Key: "k", Data: []byte{0}}, {Key: "k.1", Data: largest}, {Key: "k.2", Data: largest}}
	check(t, s.PutBlobs(ctx, s.crawl, blobs))
	check(t, s.PutBlobs(ctx, s.crawl, []store.Blob{blobs[0], blobs[0]}))
	for _, b := range blobs {
		same(t, "blob "+b.Key+" is intact", bytes.Equal(get(s.Blob(ctx, s.crawl, b.Key))(t), b.Data), true)
	}
	check(t, s.DeleteBlobs(ctx, s.crawl, []string{"k", "k.1", "never stored"}))
	for key, gone := range map[string]bool{"k": true, "k.1": true, "k.2": false} {
		_, err := s.Blob(ctx, s.crawl, key)
		same(t, "blob "+key+" is gone", errors.Is(err, store.ErrNotFound), gone)
	}
	check(t, s.PutBlobs(ctx, s.crawl, blobs[:1]))
	same(t, "a blob stored again", get(s.Blob(ctx, s.crawl, "k"))(t), blobs[0].Data)
}
