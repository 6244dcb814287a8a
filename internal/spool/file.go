// Package spool holds more rows than memory would, in temporary files, and puts them in order of identity.
package spool

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"trawl/internal/table"
	"trawl/schemas"
)

// A File holds rows of one record type. It is not safe for concurrent use.
type File struct {
	columns []table.Column
	file    *os.File
	w       *bufio.Writer
	size    int64
	buf     []byte
}

// A stored row is a header, the page's URL and the values.
type header [5]uint64

// What a header holds.
const (
	urlSize = iota
	valuesSize
	iteration
	index
	fetchedAt

	headerSize = 8 * len(header{})
	bufferSize = 256 << 10
)

// An extent is where a row is in a file.
type extent struct{ offset, size int64 }

// Create returns an empty file, which the caller must close.
func Create(schema table.Schema) (*File, error) {
	file, err := os.CreateTemp("", "trawl-rows-")
	if err != nil {
		return nil, noRoom(err)
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a crash leaves it behind
	return &File{columns: schema.Columns, file: file, w: bufio.NewWriterSize(file, bufferSize)}, nil
}

func noRoom(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: rows are sorted in the temporary folder, which TMPDIR sets", err)
}

// Close removes the file.
func (f *File) Close() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

// Add appends a row.
func (f *File) Add(row table.Row) error {
	_, _, err := f.add(row)
	return err
}

// add also returns the encoded values, which last until the next call.
func (f *File) add(row table.Row) (at extent, values []byte, err error) {
	f.buf = append(append(f.buf[:0], make([]byte, headerSize)...), row.PageURL...)
	start := len(f.buf)
	if f.buf, err = schemas.AppendRow(f.buf, f.columns, row.Values); err != nil {
		return at, nil, fmt.Errorf("%s: %w", row.PageURL, err)
	}
	for i, n := range (header{
		urlSize: uint64(len(row.PageURL)), valuesSize: uint64(len(f.buf) - start),
		iteration: uint64(row.Iteration), index: uint64(row.Index), fetchedAt: uint64(row.FetchedAt.UnixMilli()),
	}) {
		binary.BigEndian.PutUint64(f.buf[8*i:], n)
	}
	at = extent{f.size, int64(len(f.buf))}
	f.size += at.size
	_, err = f.w.Write(f.buf)
	return at, f.buf[start:], noRoom(err)
}

func field(stored []byte, i int) int64 { return int64(binary.BigEndian.Uint64(stored[8*i:])) }

func (f *File) decode(stored []byte) (table.Row, error) {
	start := int64(headerSize) + field(stored, urlSize)
	values, err := schemas.DecodeRow(stored[start:], f.columns)
	return table.Row{
		PageURL: string(stored[headerSize:start]), Iteration: int(field(stored, iteration)), Index: int(field(stored, index)),
		FetchedAt: time.UnixMilli(field(stored, fetchedAt)).UTC(), Values: values,
	}, err
}

// read reads a row of a known size.
func (f *File) read(r io.Reader, size int64) (table.Row, error) {
	f.buf = slices.Grow(f.buf[:0], int(size))[:size]
	if _, err := io.ReadFull(r, f.buf); err != nil {
		return table.Row{}, err
	}
	return f.decode(f.buf)
}

func (f *File) rowAt(at extent) (table.Row, error) {
	if err := f.w.Flush(); err != nil {
		return table.Row{}, noRoom(err)
	}
	return f.read(io.NewSectionReader(f.file, at.offset, at.size), at.size)
}

// Rows yields the rows in the order in which they were added.
func (f *File) Rows() iter.Seq2[table.Row, error] {
	return func(yield func(table.Row, error) bool) {
		if err := f.w.Flush(); err != nil {
			yield(table.Row{}, noRoom(err))
			return
		}
		r := bufio.NewReaderSize(io.NewSectionReader(f.file, 0, f.size), bufferSize)
		for {
			head, err := r.Peek(headerSize)
			if errors.Is(err, io.EOF) {
				return
			}
			var row table.Row
			if err == nil {
				row, err = f.read(r, int64(headerSize)+field(head, urlSize)+field(head, valuesSize))
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}
