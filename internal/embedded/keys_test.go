package embedded

import (
	"bytes"
	"cmp"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trawl/internal/store"
)

func TestCellKeysSortAndDecode(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 'a', 0xff}), 0, 3), func(b []byte) string { return string(b) })
	keys := rapid.Custom(func(t *rapid.T) store.CellKey {
		ms := rapid.Int64Range(-1<<50, 1<<50).Draw(t, "time")
		return store.CellKey{Family: "f", Row: text.Draw(t, "row"), Column: text.Draw(t, "column"), Time: time.UnixMilli(ms).UTC()}
	})
	rapid.Check(t, func(t *rapid.T) {
		var c store.CrawlRef
		a, b := keys.Draw(t, "a"), keys.Draw(t, "b")
		want := cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Column, b.Column), b.Time.Compare(a.Time))
		if got := bytes.Compare(cellKey(c, a), cellKey(c, b)); got != want {
			t.Fatalf("the keys compare as %d, want %d", got, want)
		}
		if got, _ := decodeCell(nil, cellKey(c, a), nil); got.CellKey != a {
			t.Fatalf("decoded as %q", got.CellKey)
		}
		if got := split(cellKey(c, a)); got != len(columnKey(c, a)) {
			t.Fatalf("split at %d", got)
		}
	})
}
