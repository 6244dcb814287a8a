package webtable

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"trawl/internal/store"
	"trawl/internal/weburl"
)

// A Response is what a server answered.
type Response struct {
	URL       weburl.URL
	FetchedAt time.Time
	Iteration int
	Method    string
	Status    int // 304 repeats Previous
	Header    http.Header
	Body      []byte    // as received, with its content coding
	Rest      io.Reader // if set, the body goes on here; it is read to its end in bounded memory
	Rendered  []byte    // the DOM from a browser, or nil

	Previous    *Version // what [Table.Latest] gave for the URL, even if zero; nil has Prepare read it
	Compression string   // that of the spec's contents family
}

// Prepared is a response that is ready for [Table.Save].
type Prepared struct {
	row        string
	version    Version
	previous   time.Time
	compressed []byte
	blobs      []store.Blob
	uploads    []store.CellKey
}

// Compressed returns the body under zstd, for [Decompress]. It is nil for a large body,
// and for an unchanged one, which is not compressed again.
func (p Prepared) Compressed() []byte { return p.compressed }

// Version returns what will be stored. Save may make its time later.
func (p Prepared) Version() Version { return p.version }

// Prepare hashes and compresses a response in the caller's goroutine, and keeps no reference to its bodies.
// It uses the store only to read a missing Previous, and to upload a body of more than [ChunkSize].
// An error from Rest is returned wrapped.
func (t *Table) Prepare(ctx context.Context, c store.CrawlRef, r Response) (Prepared, error) {
	if r.Previous == nil {
		latest, err := t.Latest(ctx, c, []weburl.URL{r.URL})
		if err != nil {
			return Prepared{}, err
		}
		r.Previous = &latest[0]
	}
	p := Prepared{row: r.URL.Key(), previous: r.Previous.Time}
	at := r.FetchedAt.UTC().Truncate(time.Millisecond)
	if !at.After(p.previous) {
		// The clock is behind. The jitter parts two processes that both find it so.
		at = p.previous.Add(time.Duration(1+rand.N(1000)) * time.Millisecond)
	}
	var shared Version
	if !r.Previous.Collected() {
		shared = *r.Previous
	}

	if r.Status == http.StatusNotModified && !shared.IsZero() {
		p.version = shared
		p.version.Time, p.version.Iteration, p.version.NotModified = at, r.Iteration, true
		p.version.Header = refresh(shared.Header, r.Header)
		return p, nil
	}
	if r.Method == http.MethodGet {
		r.Method = ""
	}
	p.version = Version{URL: r.URL, Time: at, Iteration: r.Iteration, Method: r.Method, Status: r.Status, Header: r.Header}
	var err error
	if p.version.Body, err = t.prepareBody(ctx, c, &p, r.Body, r.Rest, shared.Body, r.Compression); err != nil {
		return Prepared{}, err
	}
	if len(p.blobs) > 0 {
		p.compressed = p.blobs[0].Data
	}
	if r.Rendered != nil {
		p.version.Rendered, err = t.prepareBody(ctx, c, &p, r.Rendered, nil, shared.Rendered, r.Compression)
	}
	return p, err
}

// refresh takes from a 304 the fields that describe the answer, and none that describe the stored bytes.
func refresh(stored, answer http.Header) http.Header {
	h := make(http.Header, len(stored))
	maps.Copy(h, stored)
	for _, name := range [...]string{"Date", "Etag", "Last-Modified", "Cache-Control", "Expires"} {
		if values, ok := answer[name]; ok {
			h[name] = values
		}
	}
	return h
}

// prepareBody describes a body, and adds to p what Save must do for it.
func (t *Table) prepareBody(ctx context.Context, c store.CrawlRef, p *Prepared, data []byte, rest io.Reader, previous Body, compression string) (Body, error) {
	if rest != nil && len(data) <= ChunkSize {
		head := bytes.NewBuffer(data[:len(data):len(data)])
		if _, err := head.ReadFrom(io.LimitReader(rest, int64(ChunkSize+1-len(data)))); err != nil {
			return Body{}, fmt.Errorf("reading the body: %w", err)
		}
		data = head.Bytes()
	}
	if len(data) > ChunkSize {
		all := io.MultiReader(bytes.NewReader(data), cmp.Or(rest, io.Reader(http.NoBody)))
		return t.upload(ctx, c, p, all, previous, compression)
	}
	b := Body{Hash: sha256.Sum256(data), Size: int64(len(data)), Since: p.version.Time}
	if b.Hash == previous.Hash {
		return previous, nil
	}
	blob := compress(data, compression)
	b.key, b.chunks, b.Stored = p.bodyKey(b.Hash), 1, int64(len(blob))
	p.blobs = append(p.blobs, store.Blob{Key: b.chunkKey(0), Data: blob})
	return b, nil
}

// bodyKey is the same when a fetch is repeated after a crash, which so overwrites what the first try left.
// It differs when a page returns to old bytes, whose blob a collection may be deleting.
func (p *Prepared) bodyKey(hash [sha256.Size]byte) string {
	buf := append(make([]byte, 0, 256), hash[:]...)
	buf = strconv.AppendInt(append(buf, p.row...), p.previous.UnixMilli(), 10)
	sum := sha256.Sum256(buf)
	// The time in front keeps new keys apart from old ones, so that an ordered store seldom merges them.
	return strconv.FormatInt(max(0, p.previous.Unix())>>12, 36) + "-" + base64.RawURLEncoding.EncodeToString(sum[:15])
}

// Save stores prepared responses, and returns for each the time to put in its record's Fetched.
// They are durable once a record is changed after them. After an error it may be called again.
func (t *Table) Save(ctx context.Context, c store.CrawlRef, batch []Prepared) ([]time.Time, error) {
	times := make([]time.Time, len(batch))
	for i, p := range batch {
		times[i] = t.saved.claim(slot{crawl: c.ID, row: p.row}, p.version.Time)
	}
	return times, t.save(ctx, c, batch, times)
}

func (t *Table) save(ctx context.Context, c store.CrawlRef, batch []Prepared, times []time.Time) error {
	var (
		newRows = make([]string, 0, len(batch))
		blobs   = make([]store.Blob, 0, len(batch))
		cells   = make([]store.Cell, len(batch))
		uploads []store.CellKey
	)
	for i, p := range batch {
		if p.previous.IsZero() {
			newRows = append(newRows, p.row)
		}
		v := p.version
		for _, b := range [...]*Body{&v.Body, &v.Rendered} {
			if b.Since.Equal(v.Time) {
				b.Since = times[i]
			}
		}
		v.Time = times[i]
		cells[i] = v.cell(p.row)
		blobs = append(blobs, p.blobs...)
		uploads = append(uploads, p.uploads...)
	}
	if err := t.store.IndexRows(ctx, c, newRows); err != nil {
		return err
	}
	if err := t.store.PutBlobs(ctx, c, blobs); err != nil {
		return err
	}
	if err := t.store.PutCells(ctx, c, cells, false); err != nil || len(uploads) == 0 {
		return err
	}
	return t.store.DeleteCells(ctx, c, uploads)
}

// Import stores a response from an archive under its own time, even if the URL has later versions, and returns
// the time to put in its record's Fetched. Importing it again adds nothing. It sets r.Previous itself.
func (t *Table) Import(ctx context.Context, c store.CrawlRef, r Response) (time.Time, error) {
	at := r.FetchedAt.UTC().Truncate(time.Millisecond)
	previous, err := t.version(ctx, c, r.URL, at.Add(-time.Millisecond))
	if err != nil {
		return time.Time{}, err
	}
	r.Previous = &previous
	p, err := t.Prepare(ctx, c, r)
	if err != nil {
		return time.Time{}, err
	}
	// Archives often give whole seconds, so another capture may hold this time.
	for ; ; at = at.Add(time.Millisecond) {
		switch there, err := t.version(ctx, c, r.URL, at); {
		case err != nil:
			return time.Time{}, err
		case !there.Time.Equal(at):
			return at, t.save(ctx, c, []Prepared{p}, []time.Time{at})
		case there.Body.Hash != p.version.Body.Hash || there.Status != p.version.Status:
		case there.Collected():
			return at, t.save(ctx, c, []Prepared{p}, []time.Time{at})
		default:
			return at, t.abandon(ctx, c, p.uploads)
		}
	}
}
