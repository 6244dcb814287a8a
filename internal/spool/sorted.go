package spool

import (
	"cmp"
	"context"
	"iter"
	"os"

	"github.com/lanrat/extsort"

	"trawl/internal/table"
)

// chunkEntries is how many entries are sorted in memory at once. An entry is at most some 200 bytes,
// whatever its row holds, and a few chunks are in hand at a time.
const chunkEntries = 1 << 16

// Sorted is a set of rows, to be read once in order of identity.
type Sorted struct {
	file    *File
	cancel  context.CancelFunc
	entries <-chan string
	errs    <-chan error
	last    string // the identity last returned
}

// Sort reads all of rows. A row's identity is its schema's key; where there is no key,
// or the row has no value for any part of it, it is the row's page and place. The caller must close the result.
func Sort(ctx context.Context, schema table.Schema, rows iter.Seq2[table.Row, error]) (*Sorted, error) {
	file, err := Create(schema)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	in, fed := make(chan string, 1024), make(chan error, 1)
	sorter, entries, errs := extsort.Strings(in, &extsort.Config{ChunkSize: chunkEntries, SortedChanBuffSize: 1024, TempFilesDir: os.TempDir()})
	s := &Sorted{file: file, cancel: cancel, entries: entries, errs: errs}
	feeding, stop := context.WithCancel(ctx)
	go func() {
		defer close(in)
		fed <- s.feed(feeding, newIdentifier(schema), rows, in)
	}()
	sorter.Sort(ctx) // returns when it has read all, or has failed
	stop()
	if err := <-fed; err != nil {
		select {
		case cause := <-errs:
			err = cmp.Or(noRoom(cause), err)
		default:
		}
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sorted) feed(ctx context.Context, id identifier, rows iter.Seq2[table.Row, error], in chan<- string) error {
	var buf []byte
	for row, err := range rows {
		if err != nil {
			return err
		}
		at, values, err := s.file.add(row)
		if err != nil {
			return err
		}
		buf = appendEntry(id.append(buf[:0], row), row, values, at)
		select {
		case in <- string(buf):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Next returns the entry of the next identity, or the empty entry after the last.
// Of rows with one identity, that of the newest iteration and then the newest fetch stands for them all.
func (s *Sorted) Next() (Entry, error) {
	for text := range s.entries {
		if e := Entry(text); e.Identity() != s.last {
			s.last = e.Identity()
			return e, nil
		}
	}
	return "", <-s.errs
}

// Row returns an entry's row.
func (s *Sorted) Row(e Entry) (table.Row, error) { return s.file.rowAt(e.extent()) }

// Close removes the temporary files.
func (s *Sorted) Close() {
	s.cancel()
	for range s.entries { //nolint:revive // until the sorter has removed its own
	}
	s.file.Close()
}

// Distinct yields one row for each identity, as [Sorted.Next] chooses and orders them.
func Distinct(ctx context.Context, schema table.Schema, rows iter.Seq2[table.Row, error]) iter.Seq2[table.Row, error] {
	return func(yield func(table.Row, error) bool) {
		sorted, err := Sort(ctx, schema, rows)
		if err != nil {
			yield(table.Row{}, err)
			return
		}
		defer sorted.Close()
		for {
			var row table.Row
			e, err := sorted.Next()
			if e != "" {
				row, err = sorted.Row(e)
			} else if err == nil {
				return
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}
