// Package pack writes stored values as a sequence of varints and length-prefixed strings.
//
// Fields are known by position. A format grows by adding fields at the end: a reader gets zero for those that
// an older writer left out, and ignores those that it does not know.
package pack

import (
	"encoding/binary"
	"errors"
	"time"
)

// ErrCorrupt reports bytes that no Writer wrote.
var ErrCorrupt = errors.New("a stored value is corrupt")

// A Writer appends fields to itself.
type Writer []byte

// Int appends a signed number.
func (w *Writer) Int(n int) { w.Int64(int64(n)) }

// Int64 appends a signed number.
func (w *Writer) Int64(n int64) { *w = binary.AppendVarint(*w, n) }

// Bool appends a truth value.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Text appends a string.
func (w *Writer) Text(s string) {
	w.Int(len(s))
	*w = append(*w, s...)
}

// Bytes appends a byte string.
func (w *Writer) Bytes(b []byte) {
	w.Int(len(b))
	*w = append(*w, b...)
}

// Time appends a time, to the millisecond.
func (w *Writer) Time(t time.Time) {
	w.Bool(!t.IsZero())
	if !t.IsZero() {
		w.Int64(t.UnixMilli())
	}
}

// A Reader reads fields in the order they were written. After an error it reads zeros.
type Reader struct {
	rest []byte
	err  error
}

// NewReader returns a reader of data.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err returns [ErrCorrupt] if any field was malformed.
func (r *Reader) Err() error { return r.err }

// Fail marks the value as corrupt.
func (r *Reader) Fail() { r.rest, r.err = nil, ErrCorrupt }

// Int reads a signed number.
func (r *Reader) Int() int { return int(r.Int64()) }

// Int64 reads a signed number.
func (r *Reader) Int64() int64 {
	if len(r.rest) == 0 {
		return 0
	}
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Len reads the length of a list whose items take at least a byte each.
func (r *Reader) Len() int {
	n := r.Int64()
	if n < 0 || n > int64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bool reads a truth value.
func (r *Reader) Bool() bool { return r.Int64() != 0 }

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Bytes reads a byte string, which shares the reader's memory.
func (r *Reader) Bytes() []byte {
	n := r.Len()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Time reads a time, in UTC.
func (r *Reader) Time() time.Time {
	if !r.Bool() {
		return time.Time{}
	}
	return time.UnixMilli(r.Int64()).UTC()
}
