// Package diff compares the rows of two iterations, in memory that does not grow with them.
package diff

import (
	"context"
	"errors"
	"iter"
	"slices"

	"trawl/internal/spool"
	"trawl/internal/store"
	"trawl/internal/table"
)

// A Kind is what became of a row.
type Kind string

// The kinds.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
	Unknown Kind = "unknown" // it is not in the second iteration, which failed on its page or did not get that far
)

// A Change is a row that differs between two iterations.
type Change struct {
	Kind     Kind
	Old, New *table.Row // nil in the iteration that lacks the row
	Fields   []int      // of a changed row, the columns that differ
}

// lookahead is how many changes share one look at their pages' records.
const lookahead = 256

// Between yields the rows of one record type that differ, in order of identity: the schema's key, or else page and place.
// An iteration that the crawl has not had is a [store.ErrNotFound].
func Between(ctx context.Context, s store.Store, crawl store.Crawl, schema table.Schema, from, to int) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		if err := between(ctx, s, crawl, schema, from, to, func(c Change) bool { return yield(c, nil) }); err != nil {
			yield(Change{}, err)
		}
	}
}

func between(ctx context.Context, s store.Store, crawl store.Crawl, schema table.Schema, from, to int, yield func(Change) bool) error {
	reach, err := newReach(ctx, s, crawl, from, to)
	if err != nil {
		return err
	}
	var m merge
	for i, side := range []*side{&m.old, &m.new} {
		if side.rows, err = spool.Sort(ctx, schema, s.Rows(ctx, crawl.CrawlRef, schema, [...]int{from, to}[i])); err != nil {
			return err
		}
		defer side.rows.Close()
		if err := side.advance(); err != nil {
			return err
		}
	}
	for !m.done() {
		changes, err := m.take(lookahead)
		if err == nil {
			err = reach.judge(ctx, changes)
		}
		if err != nil {
			return err
		}
		for _, c := range changes {
			if !yield(c) {
				return nil
			}
		}
	}
	return nil
}

// A side is one iteration's rows, read in order of identity.
type side struct {
	rows *spool.Sorted
	head spool.Entry // empty at the end
}

func (s *side) advance() (err error) {
	s.head, err = s.rows.Next()
	return err
}

func (s *side) pop() (*table.Row, error) {
	row, err := s.rows.Row(s.head)
	return &row, errors.Join(err, s.advance())
}

// before reports whether s's next row is one that other lacks.
func (s *side) before(other *side) bool {
	return other.head == "" || s.head != "" && s.head.Identity() < other.head.Identity()
}

type merge struct{ old, new side }

func (m *merge) done() bool { return m.old.head == "" && m.new.head == "" }

// take returns the next n changes, with every row that is gone as Removed.
func (m *merge) take(n int) (changes []Change, err error) {
	for err == nil && len(changes) < n && !m.done() {
		var c Change
		if c, err = m.step(); c.Kind != "" {
			changes = append(changes, c)
		}
	}
	return changes, err
}

// step passes one identity. The change has no kind if its row is as it was.
func (m *merge) step() (c Change, err error) {
	switch {
	case m.old.before(&m.new):
		c.Kind = Removed
		c.Old, err = m.old.pop()
	case m.new.before(&m.old):
		c.Kind = Added
		c.New, err = m.new.pop()
	case m.old.head.SameValues(m.new.head):
		err = errors.Join(m.old.advance(), m.new.advance())
	default:
		if c.Old, err = m.old.pop(); err == nil {
			c.New, err = m.new.pop()
		}
		for i := 0; err == nil && i < len(c.Old.Values); i++ {
			if !equal(c.Old.Values[i], c.New.Values[i]) {
				c.Kind, c.Fields = Changed, append(c.Fields, i)
			}
		}
	}
	return c, err
}

// equal takes 1.5 and 1.50 for one price.
func equal(a, b table.Value) bool {
	switch a := a.(type) {
	case table.Decimal:
		b, ok := b.(table.Decimal)
		return ok && a.Equal(b.Decimal)
	case table.Time:
		b, ok := b.(table.Time)
		return ok && a.Equal(b.Time)
	case table.List:
		b, ok := b.(table.List)
		return ok && slices.EqualFunc(a, b, equal)
	}
	return a == b
}
