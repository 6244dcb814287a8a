package embedded

import (
	"bytes"
	"context"
	"iter"
	"time"

	"trawl/internal/spec"
	"trawl/internal/store"
)

func familyKey(c store.CrawlRef, family string) key { return cellKind.of(c.ID).text(family) }

func columnKey(c store.CrawlRef, k store.CellKey) key {
	return familyKey(c, k.Family).text(k.Row).lastText(k.Column)
}

func cellKey(c store.CrawlRef, k store.CellKey) key {
	return columnKey(c, k).descending(k.Time.UnixMilli())
}

// PutCells implements [store.Webtable].
func (s *Store) PutCells(ctx context.Context, c store.CrawlRef, cells []store.Cell, durable bool) error {
	return s.update(ctx, nil, durability(durable), func(t *txn) error {
		for _, cell := range cells {
			t.set(cellKey(c, cell.CellKey), cell.Value)
		}
		return nil
	})
}

// CellsAt implements [store.Webtable].
func (s *Store) CellsAt(ctx context.Context, c store.CrawlRef, keys []store.CellKey) ([]store.Cell, error) {
	cells := make([]store.Cell, len(keys))
	return cells, s.view(ctx, func(t *txn) error {
		for i, want := range keys {
			column := columnKey(c, want)
			from := column
			if !want.Time.IsZero() {
				from = column.descending(want.Time.UnixMilli())
			}
			cells[i].CellKey = store.CellKey{Row: want.Row, Family: want.Family, Column: want.Column}
			if k, v := t.seek(from); k != nil {
				f := fields(k[len(column):])
				cells[i].Time, cells[i].Value = time.UnixMilli(f.descending()).UTC(), bytes.Clone(v)
			}
		}
		return nil
	})
}

// Cells implements [store.Webtable].
func (s *Store) Cells(ctx context.Context, c store.CrawlRef, family, row string) iter.Seq2[store.Cell, error] {
	return scan(ctx, s, familyKey(c, family).text(row), decodeCell)
}

// AllCells implements [store.Webtable].
func (s *Store) AllCells(ctx context.Context, c store.CrawlRef, family string) iter.Seq2[store.Cell, error] {
	return scan(ctx, s, familyKey(c, family), decodeCell)
}

func decodeCell(_ *txn, k, v []byte) (store.Cell, error) {
	f := fields(k[crawlKeyLen:])
	key := store.CellKey{Family: f.text(), Row: f.text(), Column: f.text(), Time: time.UnixMilli(f.descending()).UTC()}
	return store.Cell{CellKey: key, Value: bytes.Clone(v)}, nil
}

// DeleteCells implements [store.Webtable].
func (s *Store) DeleteCells(ctx context.Context, c store.CrawlRef, keys []store.CellKey) error {
	return s.update(ctx, nil, lazy, func(t *txn) error {
		for _, k := range keys {
			t.delete(cellKey(c, k))
		}
		return nil
	})
}

// IndexRows has nothing to do: cells are in key order here.
func (s *Store) IndexRows(context.Context, store.CrawlRef, []string) error { return nil }

// ScanRows implements [store.Webtable].
func (s *Store) ScanRows(ctx context.Context, c store.CrawlRef, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		family := familyKey(c, spec.Contents)
		var last string
		scan(ctx, s, family.textStart(prefix), func(_ *txn, k, _ []byte) (string, error) {
			f := fields(k[len(family):])
			row := f.text()
			if row == last {
				return "", errSkip
			}
			last = row
			return row, nil
		})(yield)
	}
}
