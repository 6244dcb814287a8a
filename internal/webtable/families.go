package webtable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// A Cell is a value in a family that the spec declares.
type Cell struct {
	Family string
	Column string
	Time   time.Time
	Value  []byte
}

// ErrInvalidCell reports cells that [Table.Put] or [Table.Row] refuses.
var ErrInvalidCell = errors.New("invalid cell")

// Limits on one Put, which is one mutation in Cassandra.
const (
	maxPut    = 1 << 20 // bytes of columns and values
	maxColumn = 1 << 10 // a column is a label, and part of every key
)

var builtIn = []string{spec.Contents, spec.Anchor, spec.Language}

func checkFamily(c store.Crawl, family string) error {
	if slices.Contains(builtIn, family) {
		return fmt.Errorf("%w: the family %s is trawl's own", ErrInvalidCell, family)
	}
	if !slices.Contains(c.Families, family) {
		return fmt.Errorf("%w: crawl %s has no family %q: declare it under families in the spec, and apply that", ErrInvalidCell, c.Name, family)
	}
	return nil
}

// Put stores cells in a URL's row, atomically and durably. Those with no time share the present one.
func (t *Table) Put(ctx context.Context, c store.Crawl, u weburl.URL, cells []Cell) error {
	row, now, size := u.Key(), store.Now(), 0
	stored := make([]store.Cell, len(cells))
	for i, cell := range cells {
		if err := checkFamily(c, cell.Family); err != nil {
			return err
		}
		if size += len(cell.Column) + len(cell.Value); size > maxPut || len(cell.Column) > maxColumn {
			return fmt.Errorf("%w: a column's name may have %d bytes, and one write %d", ErrInvalidCell, maxColumn, maxPut)
		}
		if cell.Time.IsZero() {
			cell.Time = now
		}
		key := store.CellKey{Row: row, Family: cell.Family, Column: cell.Column, Time: cell.Time.UTC().Truncate(time.Millisecond)}
		stored[i] = store.Cell{CellKey: key, Value: cell.Value}
	}
	return t.store.PutCells(ctx, c.CrawlRef, stored, true)
}

// Row returns a URL's cells in the named families, or in all that the spec declares: each column's together,
// newest first. It sees all of a Put or none of it.
func (t *Table) Row(ctx context.Context, c store.Crawl, u weburl.URL, families ...string) ([]Cell, error) {
	if len(families) == 0 {
		families = slices.DeleteFunc(slices.Clone(c.Families), func(f string) bool { return slices.Contains(builtIn, f) })
	}
	// Families are read one after another, but two readings that agree were true at a moment between them.
	var last []Cell
	for reading := range maxReadings {
		cells, err := t.readRow(ctx, c, u.Key(), families)
		if err != nil || len(families) == 1 || reading > 0 && slices.EqualFunc(cells, last, Cell.equal) {
			return cells, err
		}
		last = cells
	}
	return nil, fmt.Errorf("the row of %s keeps changing: try again, or read one family at a time", u)
}

// maxReadings is only reached by a row that is written without a pause.
const maxReadings = 100

func (c Cell) equal(d Cell) bool {
	return c.Family == d.Family && c.Column == d.Column && c.Time.Equal(d.Time) && bytes.Equal(c.Value, d.Value)
}

func (t *Table) readRow(ctx context.Context, c store.Crawl, row string, families []string) ([]Cell, error) {
	var cells []Cell
	for _, family := range families {
		if err := checkFamily(c, family); err != nil {
			return nil, err
		}
		for cell, err := range t.store.Cells(ctx, c.CrawlRef, family, row) {
			if err != nil {
				return nil, err
			}
			cells = append(cells, Cell{family, cell.Column, cell.Time, cell.Value})
		}
	}
	return cells, nil
}

// FamilyStats is the size of one family.
type FamilyStats struct {
	Family  string `json:"family"`
	Columns int64  `json:"columns"` // over all rows; in contents and language, the pages
	Cells   int64  `json:"cells"`   // with every version
	Bytes   int64  `json:"bytes"`   // keys, values and compressed bodies, before the store's own compression

	Bodies   int64 `json:"bodies,omitempty"`    // distinct ones
	RawBytes int64 `json:"raw_bytes,omitempty"` // those bodies as received
}

// Stats reads all of a crawl's cells, and returns the size of each family.
func (t *Table) Stats(ctx context.Context, c store.Crawl) ([]FamilyStats, error) {
	families := slices.Clone(builtIn)
	for _, f := range c.Families {
		if !slices.Contains(families, f) {
			families = append(families, f)
		}
	}
	all := make([]FamilyStats, len(families))
	for i, family := range families {
		all[i].Family = family
		for column, err := range columns(t.store.AllCells(ctx, c.CrawlRef, family)) {
			if err == nil {
				err = all[i].add(column)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func (s *FamilyStats) add(column []store.Cell) error {
	if s.Family == spec.Contents && column[0].Column != versionColumn {
		return nil
	}
	s.Columns++
	counted := map[string]bool{"": true}
	for _, cell := range column {
		s.Cells++
		s.Bytes += int64(len(cell.Row) + len(cell.Column) + len(cell.Value))
		if s.Family != spec.Contents {
			continue
		}
		v, err := decodeVersion(cell)
		if err != nil {
			return err
		}
		for _, b := range v.bodies() {
			if v.life != collected && !counted[b.key] {
				counted[b.key] = true
				s.Bodies++
				s.Bytes += b.Stored
				s.RawBytes += b.Size
			}
		}
	}
	return nil
}
