package coding

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is four times what RFC 9659 lets a server use.
const maxZstdWindow = 32 << 20

// An opener starts undoing one coding of src on behalf of d.
type opener func(d *decoder, src *bufio.Reader) (io.Reader, error)

var openers = map[string]opener{
	"gzip":    openGzip,
	"x-gzip":  openGzip,
	"deflate": openDeflate,
	"br":      openBrotli,
	"zstd":    openZstd,
}

// A decoder's window and tables cost more to allocate than a page to decode.
var gzipPool, brotliPool, zstdPool sync.Pool

// borrow takes a *T from pool, or makes one, until d is closed.
func borrow[T any](d *decoder, pool *sync.Pool) *T {
	v, ok := pool.Get().(*T)
	if !ok {
		v = new(T)
	}
	d.release = append(d.release, func() { pool.Put(v) })
	return v
}

func openGzip(d *decoder, src *bufio.Reader) (io.Reader, error) {
	if !startsGzip(src) {
		return src, nil
	}
	m := &gzipMembers{src: src, member: borrow[gzip.Reader](d, &gzipPool)}
	return m, m.next()
}

func startsGzip(src *bufio.Reader) bool {
	magic, _ := src.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// gzipMembers reads a series of gzip members and, as browsers do, ignores
// whatever follows the last.
type gzipMembers struct {
	src    *bufio.Reader
	member *gzip.Reader
}

func (m *gzipMembers) next() error {
	err := m.member.Reset(m.src)
	m.member.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (m *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if n, err = m.member.Read(p); errors.Is(err, io.EOF) && startsGzip(m.src) {
			err = m.next()
		}
	}
	return n, err
}

// openDeflate takes the zlib wrapper that the coding calls for, or the bare
// stream that some servers send (RFC 9110, 8.4.1.2).
func openDeflate(_ *decoder, src *bufio.Reader) (io.Reader, error) {
	if h, err := src.Peek(2); err == nil && h[0]&0x8f == 8 && (int(h[0])<<8|int(h[1]))%31 == 0 {
		return zlib.NewReader(src)
	}
	return flate.NewReader(src), nil
}

func openBrotli(d *decoder, src *bufio.Reader) (io.Reader, error) {
	r := borrow[brotli.Reader](d, &brotliPool)
	return r, r.Reset(src)
}

func openZstd(d *decoder, src *bufio.Reader) (io.Reader, error) {
	slot := borrow[*zstd.Decoder](d, &zstdPool)
	if *slot != nil {
		return *slot, (*slot).Reset(src)
	}
	var err error
	*slot, err = zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return *slot, err
}
