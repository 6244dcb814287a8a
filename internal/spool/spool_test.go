package spool

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trawl/internal/rowtest"
	"trawl/internal/table"
)

type rows = iter.Seq2[table.Row, error]

func from(all []table.Row) rows {
	return func(yield func(table.Row, error) bool) {
		for _, row := range all {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func collect(t rapid.TB, seq rows) (all []table.Row) {
	for row, err := range seq {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	return all
}

func keyed(columns ...string) table.Schema {
	s := rowtest.Schema("item", columns...)
	for _, c := range s.Columns {
		s.Key = append(s.Key, c.Name)
	}
	return s
}

func TestAFileGivesBackItsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		made := rowtest.Rows(t)
		f, err := Create(made.Schema)
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		var want []table.Row
		for i, values := range made.Values {
			want = append(want, table.Row{PageURL: rowtest.URL("p"), Iteration: 3, Index: i, FetchedAt: rowtest.Fetched, Values: values})
			if err := f.Add(want[i]); err != nil {
				t.Fatal(err)
			}
		}
		if got := collect(t, f.Rows()); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTheNewestRowOfAKeyWinsInAnyOrder(t *testing.T) {
	long := table.String(strings.Repeat("x", maxIdentity))
	part := rapid.SampledFrom([]table.Value{nil, table.String(""), table.String("a"), table.String("a\x00"), long, long + "y"})
	schema := keyed("a string", "b string")
	rapid.Check(t, func(t *rapid.T) {
		var all []table.Row
		newest := map[[3]table.Value]table.Row{}
		identity := func(r table.Row) [3]table.Value {
			if r.Values[0] == nil && r.Values[1] == nil {
				return [3]table.Value{2: table.Int(r.Index)}
			}
			return [3]table.Value{r.Values[0], r.Values[1]}
		}
		age := func(a, b table.Row) int { return cmp.Or(a.Iteration-b.Iteration, a.FetchedAt.Compare(b.FetchedAt)) }
		for i := range rapid.IntRange(0, 30).Draw(t, "rows") {
			row := table.Row{
				PageURL: rapid.SampledFrom([]string{"p", "q"}).Draw(t, "page"), Index: i, Iteration: rapid.IntRange(1, 2).Draw(t, "iteration"),
				FetchedAt: time.UnixMilli(rapid.Int64Range(-1, 1).Draw(t, "fetched")), Values: table.Values{part.Draw(t, "a"), part.Draw(t, "b")},
			}
			if all = append(all, row); age(row, newest[identity(row)]) > 0 {
				newest[identity(row)] = row
			}
		}
		got := collect(t, Distinct(t.Context(), schema, from(all)))
		if len(got) != len(newest) || slices.ContainsFunc(got, func(r table.Row) bool { return age(r, newest[identity(r)]) != 0 }) {
			t.Fatalf("got %v, want %v", got, newest)
		}
		if again := collect(t, Distinct(t.Context(), schema, from(rapid.Permutation(all).Draw(t, "order")))); !reflect.DeepEqual(again, got) {
			t.Fatalf("another order gave %v, not %v", again, got)
		}
	})
}

// numbers yields each number from -n/2 twice, downwards, and then err if there is one.
func numbers(n int, err error) rows {
	return func(yield func(table.Row, error) bool) {
		for i := range 2 * n {
			if !yield(table.Row{Values: table.Values{table.Int(n - 1 - i%n - n/2)}}, nil) {
				return
			}
		}
		if err != nil {
			yield(table.Row{}, err)
		}
	}
}

func TestMoreThanMemoryHolds(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const n = chunkEntries * 3 / 4
	got := collect(t, Distinct(t.Context(), keyed("n int"), numbers(n, nil)))
	for i, row := range got {
		if row.Values[0] != table.Int(i-n/2) {
			t.Fatalf("row %d is %v", i, row.Values)
		}
	}
	if left, _ := os.ReadDir(dir); len(got) != n || len(left) > 0 {
		t.Errorf("got %d rows, and left %v behind", len(got), left)
	}
}

func TestFailuresAreNotTakenForTheEnd(t *testing.T) {
	broken := errors.New("broken")
	if _, err := Sort(t.Context(), keyed("n int"), numbers(10, broken)); !errors.Is(err, broken) {
		t.Errorf("a failed read gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range Distinct(ctx, keyed("n int"), numbers(10_000, nil)) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled sort ended with %v", last)
	}
}

func BenchmarkDistinct(b *testing.B) {
	for _, err := range Distinct(b.Context(), keyed("n int"), numbers(b.N/2+1, nil)) {
		if err != nil {
			b.Fatal(err)
		}
	}
}
