package embedded

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"trawl/internal/pack"
	"trawl/internal/store"
	"trawl/internal/table"
)

// A page's rows sort by generation, highest first, and readers take only the first generation that they meet.
// So writers need no lock. A generation also has an empty entry, which hides older ones even if it has no rows.

func iterationKey(c store.CrawlRef, recordType string, iteration int) key {
	// As text, because a number's bytes could look like the place to split the key.
	return rowKind.of(c.ID).text(recordType).text(strconv.FormatInt(int64(iteration), 16))
}

// PutRows implements [store.Tables].
func (s *Store) PutRows(ctx context.Context, c store.CrawlRef, pages []store.PageRows) error {
	return s.update(ctx, nil, lazy, func(t *txn) error {
		w := make(pack.Writer, 0, 512)
		for _, p := range pages {
			generation := iterationKey(c, p.Schema.Name, p.Iteration).lastText(p.PageURL).descending(int64(p.Generation))
			if p.Generation > 0 {
				for k, _ := t.seek(generation.end()); k != nil; k, _ = t.next() {
					t.delete(k)
				}
				t.set(generation, nil)
			}
			for i, values := range p.Values {
				w = w[:0]
				w.Time(p.FetchedAt)
				writeValues(&w, p.Schema, values)
				t.set(generation.number(int64(p.First+i)), w)
			}
		}
		return nil
	})
}

// Rows implements [store.Tables].
func (s *Store) Rows(ctx context.Context, c store.CrawlRef, schema table.Schema, iteration int) iter.Seq2[table.Row, error] {
	prefix := iterationKey(c, schema.Name, iteration)
	return func(yield func(table.Row, error) bool) {
		d := rowDecoder{schema: schema, iteration: iteration, skip: len(prefix)}
		scan(ctx, s, prefix, d.decode)(yield)
	}
}

// PageRows implements [store.Tables].
func (s *Store) PageRows(ctx context.Context, c store.CrawlRef, schema table.Schema, iteration int, pageURL string) (rows []table.Row, err error) {
	prefix := iterationKey(c, schema.Name, iteration)
	d := rowDecoder{schema: schema, iteration: iteration, skip: len(prefix)}
	err = s.view(ctx, func(t *txn) error {
		for k, v := t.seek(prefix.lastText(pageURL)); k != nil; k, v = t.next() {
			if row, err := d.decode(t, k, v); err == nil {
				rows = append(rows, row)
			} else if !errors.Is(err, errSkip) {
				return err
			}
		}
		return nil
	})
	return rows, err
}

// A rowDecoder reads an iteration's entries in key order.
type rowDecoder struct {
	schema     table.Schema
	iteration  int
	skip       int // the length of the iteration's key
	page       string
	generation int64 // the page's highest
}

func (d *rowDecoder) decode(_ *txn, k, v []byte) (table.Row, error) {
	f := fields(k[d.skip:])
	page, generation := f.text(), f.descending()
	if page != d.page {
		d.page, d.generation = page, generation
	}
	if generation != d.generation || len(f) == 0 {
		return table.Row{}, errSkip
	}
	r := pack.NewReader(v)
	row := table.Row{PageURL: d.page, Iteration: d.iteration, Index: int(f.number()), FetchedAt: r.Time(), Values: readValues(r, d.schema)}
	if err := r.Err(); err != nil {
		return table.Row{}, fmt.Errorf("row %d of %s: %w", row.Index, page, err)
	}
	return row, nil
}
