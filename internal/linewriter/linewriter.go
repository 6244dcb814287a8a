// Package linewriter writes lists whose items may come by the million, or one a minute.
package linewriter

import (
	"bufio"
	"io"
	"sync"
	"time"
)

// A Writer buffers a long list, and still lets the lines of a slow one through as they come.
type Writer struct {
	mu      sync.Mutex
	buf     *bufio.Writer
	flushed func()
	timer   *time.Timer // set while output waits
}

// New returns a writer that calls flushed, if it is not nil, after each timed flush.
func New(w io.Writer, flushed func()) *Writer {
	return &Writer{buf: bufio.NewWriterSize(w, 64<<10), flushed: flushed}
}

func (l *Writer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer == nil {
		l.timer = time.AfterFunc(10*time.Millisecond, l.flush)
	}
	return l.buf.Write(p)
}

func (l *Writer) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil && l.buf.Flush() == nil && l.flushed != nil {
		l.flushed()
	}
	l.timer = nil
}

// Close writes what is left.
func (l *Writer) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = nil
	return l.buf.Flush()
}
