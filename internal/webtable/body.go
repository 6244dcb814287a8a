package webtable

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/spec"
	"trawl/internal/store"
)

// ChunkSize is the most bytes of a body that one blob holds. Compressed, they stay under [store.MaxBlob].
const ChunkSize = 1 << 20

// blobs is a place for chunks: the store or a bucket.
type blobs interface {
	PutBlobs(ctx context.Context, c store.CrawlRef, blobs []store.Blob) error
	Blob(ctx context.Context, c store.CrawlRef, key string) ([]byte, error)
	DeleteBlobs(ctx context.Context, c store.CrawlRef, keys []string) error
}

func (t *Table) place(b Body) (blobs, error) {
	switch {
	case !b.inBucket:
		return t.store, nil
	case t.bucket == nil:
		return nil, errors.New("a large body is kept in a bucket: give the --bucket that the crawl ran with")
	}
	return t.bucket, nil
}

func (b Body) chunkKey(i int) string { return fmt.Sprintf("%s.%06d", b.key, i) }

func (b Body) chunkKeys() []string {
	keys := make([]string, b.chunks)
	for i := range keys {
		keys[i] = b.chunkKey(i)
	}
	return keys
}

// uploadKey names the cell that lets a collection find an upload's chunks if it is never saved.
func uploadKey(row string, b Body) store.CellKey {
	column := uploadColumn + " " + b.key + " " + strconv.FormatBool(b.inBucket)
	return store.CellKey{Row: row, Family: spec.Contents, Column: column, Time: store.Now()}
}

// uploaded returns what an upload's cell says of its body, which leaves out the number of chunks.
func uploaded(k store.CellKey) Body {
	key, inBucket, _ := strings.Cut(strings.TrimPrefix(k.Column, uploadColumn+" "), " ")
	return Body{key: key, inBucket: inBucket == "true"}
}

// upload stores a large body chunk by chunk. If it turns out to be the previous one, the chunks are removed again.
func (t *Table) upload(ctx context.Context, c store.CrawlRef, p *Prepared, r io.Reader, previous Body, compression string) (Body, error) {
	b := Body{Since: p.version.Time, key: "large-" + rand.Text(), inBucket: t.bucket != nil}
	mark := uploadKey(p.row, b)
	if err := t.store.IndexRows(ctx, c, []string{p.row}); err != nil {
		return Body{}, err
	}
	if err := t.store.PutCells(ctx, c, []store.Cell{{CellKey: mark}}, true); err != nil {
		return Body{}, err
	}
	if err := t.putChunks(ctx, c, &b, r, compression); err != nil {
		// The usual cause is the fetch's own deadline, which must not stop the cleaning up.
		return Body{}, errors.Join(err, t.abandon(context.WithoutCancel(ctx), c, []store.CellKey{mark}))
	}
	if b.Hash == previous.Hash {
		return previous, t.abandon(ctx, c, []store.CellKey{mark})
	}
	p.uploads = append(p.uploads, mark)
	return b, nil
}

func (t *Table) putChunks(ctx context.Context, c store.CrawlRef, b *Body, r io.Reader, compression string) error {
	place, err := t.place(*b)
	if err != nil {
		return err
	}
	hash := sha256.New()
	buf := make([]byte, ChunkSize)
	for {
		chunk := buf[:0]
		// io.ReadFull would hide a body that was cut short, whose reader also says io.ErrUnexpectedEOF.
		for len(chunk) < ChunkSize && err == nil {
			var n int
			n, err = r.Read(buf[len(chunk):])
			chunk = buf[:len(chunk)+n]
		}
		if err != nil && err != io.EOF { //nolint:errorlint // only io.EOF itself is a clean end
			return fmt.Errorf("reading the body: %w", err)
		}
		if len(chunk) == 0 {
			hash.Sum(b.Hash[:0])
			return nil
		}
		hash.Write(chunk)
		blob := store.Blob{Key: b.chunkKey(b.chunks), Data: compress(chunk, compression)}
		if err := place.PutBlobs(ctx, c, []store.Blob{blob}); err != nil {
			return err
		}
		b.chunks++
		b.Size += int64(len(chunk))
		b.Stored += int64(len(blob.Data))
	}
}

// abandon removes uploads that no version points to.
func (t *Table) abandon(ctx context.Context, c store.CrawlRef, uploads []store.CellKey) error {
	for _, mark := range uploads {
		b := uploaded(mark)
		place, err := t.place(b)
		if err != nil {
			return err
		}
		for ; ; b.chunks++ {
			if _, err := place.Blob(ctx, c, b.chunkKey(b.chunks)); errors.Is(err, store.ErrNotFound) {
				break
			} else if err != nil {
				return err
			}
		}
		// Last first, so that what a crash leaves can be counted again.
		for _, key := range slices.Backward(b.chunkKeys()) {
			if err := place.DeleteBlobs(ctx, c, []string{key}); err != nil {
				return err
			}
		}
	}
	return t.store.DeleteCells(ctx, c, uploads)
}

// Open streams a version's Body or Rendered, exactly as it was received. It or the reader fails with [ErrCollected].
func (t *Table) Open(ctx context.Context, c store.CrawlRef, b Body) (io.Reader, error) {
	r := &bodyReader{chunks: b.chunks, chunk: func(i int) ([]byte, error) { return t.chunk(ctx, c, b, i) }}
	return r, r.advance()
}

// Read returns a version's Body or Rendered whole, or [ErrTooLarge] if it has more than limit bytes.
func (t *Table) Read(ctx context.Context, c store.CrawlRef, b Body, limit int64) ([]byte, error) {
	if b.Size > limit {
		return nil, ErrTooLarge
	}
	if b.chunks <= 1 {
		return t.chunk(ctx, c, b, 0)
	}
	r, err := t.Open(ctx, c, b)
	if err != nil {
		return nil, err
	}
	data := make([]byte, b.Size)
	_, err = io.ReadFull(r, data)
	return data, err
}

func (t *Table) chunk(ctx context.Context, c store.CrawlRef, b Body, i int) ([]byte, error) {
	if b.IsZero() {
		return nil, store.ErrNotFound
	}
	place, err := t.place(b)
	if err != nil {
		return nil, err
	}
	blob, err := place.Blob(ctx, c, b.chunkKey(i))
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrCollected
	} else if err != nil {
		return nil, err
	}
	return Decompress(blob, ChunkSize)
}

type bodyReader struct {
	chunk        func(i int) ([]byte, error)
	next, chunks int
	data         []byte
}

func (r *bodyReader) advance() (err error) {
	if r.data, err = r.chunk(r.next); err == nil {
		r.next++
	}
	return err
}

func (r *bodyReader) Read(p []byte) (int, error) {
	if len(r.data) == 0 {
		if r.next >= r.chunks {
			return 0, io.EOF
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}
