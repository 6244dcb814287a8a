package records

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// A Table holds the newest rows of one record type, each scanned into a T. It ends up the same
// whatever the order in which pages are added, and however often. It is safe for concurrent use.
type Table[T any] struct {
	recordType string
	mu         sync.Mutex
	pages      map[pageKey]*heldPage[T]
}

type pageKey struct{ url, crawlID string }

type heldPage[T any] struct {
	version Version
	rows    map[int]T
}

// NewTable returns an empty table of the named record type.
func NewTable[T any](recordType string) *Table[T] {
	return &Table[T]{recordType: recordType, pages: map[pageKey]*heldPage[T]{}}
}

// Add takes in a page's rows, unless it holds newer ones. Pass it to [Follow] or [ReadExport].
func (t *Table[T]) Add(p Page) error {
	if !slices.Contains(p.Types, t.recordType) {
		return nil
	}
	rows := map[int]T{}
	for _, row := range p.Rows {
		if row.Type != t.recordType {
			continue
		}
		var v T
		if err := row.Scan(&v); err != nil {
			return err
		}
		rows[row.Index] = v
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	key := pageKey{p.URL, p.CrawlID}
	switch held := t.pages[key]; {
	case held == nil || p.Version.Compare(held.version) > 0:
		t.pages[key] = &heldPage[T]{p.Version, rows}
	case p.Version == held.version:
		maps.Copy(held.rows, rows)
	}
	return nil
}

// Rows returns the rows in order of page and place.
func (t *Table[T]) Rows() []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	var all []T
	for _, key := range slices.SortedFunc(maps.Keys(t.pages), func(a, b pageKey) int {
		return cmp.Or(cmp.Compare(a.url, b.url), cmp.Compare(a.crawlID, b.crawlID))
	}) {
		rows := t.pages[key].rows
		for _, index := range slices.Sorted(maps.Keys(rows)) {
			all = append(all, rows[index])
		}
	}
	return all
}
