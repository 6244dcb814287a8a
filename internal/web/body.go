package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	pool "github.com/libp2p/go-buffer-pool"
)

// maxInMemory is the largest body kept in memory. It is above nearly every
// page, and bounds what each request in flight can hold.
const maxInMemory = 2 << 20

// Body is a whole response body, in memory when small and otherwise in a
// temporary file. The zero Body is empty.
type Body struct {
	data []byte
	file *os.File
	size int64
}

// Len returns the body's size in bytes.
func (b *Body) Len() int64 { return b.size }

// Bytes returns the body if it is in memory. The slice is valid until Close.
func (b *Body) Bytes() (data []byte, inMemory bool) { return b.data, b.file == nil }

// Reader returns a new reader from the body's start, valid until Close.
func (b *Body) Reader() io.Reader {
	if b.file != nil {
		return io.NewSectionReader(b.file, 0, b.size)
	}
	return bytes.NewReader(b.data)
}

// Close frees the body's memory or file. It may be called again.
func (b *Body) Close() error {
	if b.file == nil {
		pool.Put(b.data)
		*b = Body{}
		return nil
	}
	err := b.file.Close()
	_ = os.Remove(b.file.Name()) // gone already, except on Windows
	*b = Body{}
	return err
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readBody reads r, which is expected to give size bytes (-1 if unknown). With
// an error it also returns what had arrived, which the caller must close.
func readBody(r io.Reader, size, limit int64, tempDir string) (Body, error) {
	switch {
	case size > limit:
		return Body{}, tooLarge(limit)
	case size > maxInMemory:
		return spool(r, limit, tempDir)
	case size >= 0:
		data := pool.Get(int(size))
		n, err := io.ReadFull(r, data)
		return Body{data: data[:n], size: int64(n)}, err
	}
	buf, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buf)
	buf.Reset()
	n, err := buf.ReadFrom(io.LimitReader(r, min(limit, maxInMemory)+1))
	switch {
	case n > limit:
		return Body{}, tooLarge(limit)
	case n > maxInMemory && err == nil:
		return spool(io.MultiReader(buf, r), limit, tempDir)
	}
	return Body{data: append(pool.Get(buf.Len())[:0], buf.Bytes()...), size: n}, err
}

func spool(r io.Reader, limit int64, tempDir string) (Body, error) {
	file, err := os.CreateTemp(tempDir, "trawl-body-")
	if err != nil {
		return Body{}, cannotSpool(err)
	}
	// Where an open file can be removed, not even a crash leaves it behind.
	_ = os.Remove(file.Name())
	n, err := io.Copy(file, io.LimitReader(r, max(limit+1, limit)))
	if n > limit {
		err = tooLarge(limit)
	} else if _, ok := errors.AsType[*os.PathError](err); ok {
		err = cannotSpool(err)
	}
	return Body{file: file, size: n}, err
}

func tooLarge(limit int64) *Error {
	return &Error{Permanent, fmt.Sprintf("%v: over the limit of %d bytes", ErrTooLarge, limit), ErrTooLarge}
}

func cannotSpool(err error) *Error {
	return &Error{Kind: Transient, Reason: "cannot keep a large body in a temporary file: " + err.Error()}
}
