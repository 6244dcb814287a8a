package webtable_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"trawl/internal/embedded"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

var (
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	home  = weburl.Stored("https://www.example.com/")
)

func day(n int) time.Time { return epoch.AddDate(0, 0, n) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func all[T any](seq iter.Seq2[T, error]) (items []T) {
	for v, err := range seq {
		items = append(items, must(v, err))
	}
	return items
}

func same[T any](t interface {
	Helper()
	Errorf(string, ...any)
}, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func noise(seed byte, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

// spy is a store that knows its blobs, and can be interrupted.
type spy struct {
	store.Store
	mu     sync.Mutex
	blobs  map[string]bool
	before func(call string) error
}

func (s *spy) hook(call string) error {
	if s.before == nil {
		return nil
	}
	return s.before(call)
}

func (s *spy) PutBlobs(ctx context.Context, c store.CrawlRef, blobs []store.Blob) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range blobs {
		s.blobs[b.Key] = true
	}
	return s.Store.PutBlobs(ctx, c, blobs)
}

func (s *spy) DeleteBlobs(ctx context.Context, c store.CrawlRef, keys []string) error {
	if err := s.hook("DeleteBlobs"); err != nil {
		return err
	}
	for _, key := range keys {
		delete(s.blobs, key)
	}
	return s.Store.DeleteBlobs(ctx, c, keys)
}

func (s *spy) PutCells(ctx context.Context, c store.CrawlRef, cells []store.Cell, durable bool) error {
	if err := s.hook("PutCells"); err != nil {
		return err
	}
	return s.Store.PutCells(ctx, c, cells, durable)
}

func (s *spy) DeleteCells(ctx context.Context, c store.CrawlRef, keys []store.CellKey) error {
	if err := s.hook("DeleteCells"); err != nil {
		return err
	}
	return s.Store.DeleteCells(ctx, c, keys)
}

func (s *spy) Records(ctx context.Context, run store.Run, ids []store.ID) ([]store.Record, error) {
	if err := s.hook("Records"); err != nil {
		return nil, err
	}
	return s.Store.Records(ctx, run, ids)
}

// A world is one crawl's Webtable.
type world struct {
	*webtable.Table
	ctx   context.Context
	store *spy
	crawl store.Crawl
	ref   store.CrawlRef
}

func newWorld(t testing.TB) *world {
	return openWorld(t, embedded.Config{Dir: "data", FS: vfs.NewMem()}, uuid.New())
}

func openWorld(t testing.TB, c embedded.Config, id uuid.UUID) *world {
	s := &spy{Store: must(embedded.Open(c)), blobs: map[string]bool{}}
	t.Cleanup(func() { s.Close() })
	ref := store.CrawlRef{ID: id, Name: "test"}
	crawl := store.Crawl{CrawlRef: ref, Families: []string{spec.Contents, spec.Anchor, spec.Language, "score", "label"}}
	return &world{webtable.New(s, webtable.Options{}), t.Context(), s, crawl, ref}
}

func page(u weburl.URL, at time.Time, body string) webtable.Response {
	return webtable.Response{URL: u, FetchedAt: at, Status: 200, Header: http.Header{"Etag": {"v1"}}, Body: []byte(body)}
}

func (w *world) prepare(r webtable.Response) webtable.Prepared {
	return must(w.Prepare(w.ctx, w.ref, r))
}

func (w *world) save(p webtable.Prepared) time.Time {
	return must(w.Save(w.ctx, w.ref, []webtable.Prepared{p}))[0]
}

func (w *world) put(r webtable.Response) time.Time { return w.save(w.prepare(r)) }

func (w *world) latest(u weburl.URL) webtable.Version {
	return must(w.Latest(w.ctx, w.ref, []weburl.URL{u}))[0]
}

func (w *world) text(b webtable.Body) string {
	data, err := w.Read(w.ctx, w.ref, b, 1<<30)
	if errors.Is(err, webtable.ErrCollected) {
		return "collected"
	}
	return string(must(data, err))
}

// history returns a URL's bodies, newest first.
func (w *world) history(u weburl.URL) (bodies []string) {
	for _, v := range all(w.Versions(w.ctx, w.ref, u)) {
		bodies = append(bodies, w.text(v.Body))
	}
	return bodies
}

func TestHistory(t *testing.T) {
	w := newWorld(t)
	for i, body := range []string{"a", "a", "", "a"} {
		same(t, "the time for the record", w.put(page(home, day(i), body)), day(i))
	}
	same(t, "history", w.history(home), []string{"a", "", "a", "a"})
	same(t, "blobs", len(w.store.blobs), 3)

	v := must(w.At(w.ctx, w.ref, home, day(1).Add(time.Hour)))
	same(t, "the version in force, and its body's age", []time.Time{v.Time, v.Body.Since}, []time.Time{day(1), day(0)})
	_, err := w.At(w.ctx, w.ref, home, day(-1))
	same(t, "nothing before the first", errors.Is(err, store.ErrNotFound), true)
}

func TestNotModified(t *testing.T) {
	w := newWorld(t)
	r := page(home, day(0), "body")
	r.Header.Set("Content-Encoding", "br")
	r.Rendered = []byte("dom")
	w.put(r)
	w.put(webtable.Response{URL: home, FetchedAt: day(1), Status: 304, Header: http.Header{"Etag": {"v2"}, "Content-Encoding": {"gzip"}}})

	v := w.latest(home)
	etag, _ := v.Validators()
	same(t, "version", []any{v.Status, v.NotModified, etag, v.Header.Get("Content-Encoding"), w.text(v.Body), w.text(v.Rendered)},
		[]any{200, true, "v2", "br", "body", "dom"})
	same(t, "blobs", len(w.store.blobs), 2)

	r.FetchedAt, r.Status = day(2), 301
	w.put(r)
	etag, _ = w.latest(home).Validators()
	same(t, "a redirect's validator", etag, "")
}

func TestRecordsKeepTheirVersions(t *testing.T) {
	w := newWorld(t)
	w.put(page(home, day(0), "first"))
	zombie := w.prepare(page(home, day(1), "zombie"))
	twins := []webtable.Prepared{w.prepare(page(home, day(2), "one")), w.prepare(page(home, day(2), "two"))}
	times := append(must(w.Save(w.ctx, w.ref, twins[:1])), w.save(twins[1]))
	times = append(times, w.put(webtable.Response{URL: home, FetchedAt: day(3), Status: 304}))

	w.Table = webtable.New(w.store, webtable.Options{}) // another process
	w.save(zombie)
	times = append(times, w.put(page(home, day(-5), "clock stepped back")), day(9), time.Time{})

	var got []string
	for _, at := range times {
		if v := must(w.Named(w.ctx, w.ref, []store.Record{{URL: home.String(), Fetched: at}}))[0]; !v.IsZero() {
			got = append(got, w.text(v.Body))
		}
	}
	same(t, "what the records name", got, []string{"one", "two", "two", "clock stepped back"})
	same(t, "latest", w.text(w.latest(home).Body), "clock stepped back")
}

func TestFetchRepeatedAfterACrashLeavesNoOrphan(t *testing.T) {
	w := newWorld(t)
	w.store.before = func(string) error { return io.ErrClosedPipe }
	_, err := w.Save(w.ctx, w.ref, []webtable.Prepared{w.prepare(page(home, day(0), "body"))})
	w.store.before = nil
	w.put(page(home, day(1), "body"))
	same(t, "failed, and blobs", []any{err != nil, len(w.store.blobs)}, []any{true, 1})
}

func TestBodiesOfEverySize(t *testing.T) {
	const chunk = webtable.ChunkSize
	for _, size := range []int{0, 1, chunk, chunk + 1, 2 * chunk} {
		for _, head := range []int{0, size / 2, size} {
			w, body := newWorld(t), noise(1, size)
			for i := range 2 {
				r := webtable.Response{URL: home, FetchedAt: day(i), Body: body[:head], Compression: "best"}
				if head < size {
					r.Rest = iotest.DataErrReader(bytes.NewReader(body[head:]))
				}
				p := w.prepare(r)
				same(t, "whether it can travel inline", p.Compressed() != nil, size <= chunk && i == 0)
				w.save(p)
			}
			v := w.latest(home)
			streamed := must(io.ReadAll(must(w.Open(w.ctx, w.ref, v.Body))))
			same(t, "the body is intact", bytes.Equal(streamed, body) && w.text(v.Body) == string(body), true)
			same(t, "blobs", len(w.store.blobs), max(1, (size+chunk-1)/chunk))
			_, err := w.Read(w.ctx, w.ref, v.Body, int64(size-1))
			same(t, "refused past a limit", errors.Is(err, webtable.ErrTooLarge), true)
			w.store.Close()
		}
	}
}

func TestBodyCutShortIsNotStored(t *testing.T) {
	for _, size := range []int{10, 3 * webtable.ChunkSize} {
		w := newWorld(t)
		rest := io.MultiReader(bytes.NewReader(make([]byte, size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		_, err := w.Prepare(w.ctx, w.ref, webtable.Response{URL: home, FetchedAt: epoch, Rest: rest})
		cells := all(w.store.AllCells(w.ctx, w.ref, spec.Contents))
		same(t, "error, blobs, cells", []any{errors.Is(err, io.ErrUnexpectedEOF), len(w.store.blobs), len(cells)}, []any{true, 0, 0})
	}
}

func TestDecompress(t *testing.T) {
	for _, body := range []string{"", "a", strings.Repeat("a", 5000)} {
		compressed := newWorld(t).prepare(page(home, epoch, body)).Compressed()
		same(t, "body", string(must(webtable.Decompress(compressed, 5000))), body)
		_, err := webtable.Decompress(compressed, 4999)
		same(t, "too large", errors.Is(err, webtable.ErrTooLarge), len(body) == 5000)
		for _, bad := range [][]byte{compressed[:len(compressed)-1], bytes.Repeat(compressed, 100)} {
			if data, err := webtable.Decompress(bad, 5000); err == nil && len(data) > 0 {
				t.Errorf("%d bytes came from damaged input", len(data))
			}
		}
	}
}

func TestScan(t *testing.T) {
	w := newWorld(t)
	urls := []string{
		"https://example.com/", "https://example.com/docs/a", "https://example.com/docs/b", "https://example.com/e",
		"https://a.example.com/", "https://www.example.com/docs/", "https://example-two.com/", "https://examples.com/",
	}
	for _, url := range slices.Backward(urls) {
		w.put(page(weburl.Stored(url), epoch, ""))
	}
	for within, want := range map[string][]string{
		"Example.com": urls[:6], "www.example.com": urls[5:6], "https://example.com/docs/": urls[1:3], "example.org": nil,
	} {
		var got []string
		for _, v := range all(w.Scan(w.ctx, w.ref, within)) {
			got = append(got, v.URL.String())
		}
		same(t, within, got, want)
	}
	same(t, "everything", len(all(w.Scan(w.ctx, w.ref, ""))), len(urls))
	for _, err := range w.Scan(w.ctx, w.ref, "ftp://a b/") {
		same(t, "nonsense is refused", err != nil, true)
	}
}

func TestDeclaredFamilies(t *testing.T) {
	w := newWorld(t)
	cells := []webtable.Cell{
		{Family: "score", Column: "rank", Time: day(2), Value: []byte("2")},
		{Family: "score", Column: "rank", Time: day(1), Value: []byte("1")},
		{Family: "label", Time: day(1), Value: []byte("news")},
	}
	must(0, w.Put(w.ctx, w.crawl, home, cells))
	for _, bad := range []webtable.Cell{{Family: spec.Contents}, {Family: "other"}, {Family: "score", Value: make([]byte, 2<<20)}} {
		err := w.Put(w.ctx, w.crawl, home, []webtable.Cell{{Family: "label"}, bad})
		same(t, "refused", errors.Is(err, webtable.ErrInvalidCell), true)
	}
	same(t, "row", must(w.Row(w.ctx, w.crawl, home)), cells)
	same(t, "one family", must(w.Row(w.ctx, w.crawl, home, "label")), cells[2:])

	w.put(page(home, day(0), "body"))
	w.put(page(home, day(1), "body"))
	var got [][]int64
	for _, s := range must(w.Stats(w.ctx, w.crawl)) {
		got = append(got, []int64{s.Columns, s.Cells, s.Bodies, s.RawBytes})
	}
	same(t, "stats", got, [][]int64{{1, 2, 1, 4}, {0, 0, 0, 0}, {0, 0, 0, 0}, {1, 2, 0, 0}, {1, 1, 0, 0}})
}

func TestRowSeesWholePuts(t *testing.T) {
	w := newWorld(t)
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := range 90 {
			must(0, w.Put(w.ctx, w.crawl, home, []webtable.Cell{{Family: "score", Time: day(i)}, {Family: "label", Time: day(i)}}))
		}
	})
	for range 90 {
		same(t, "cells without their partner", len(must(w.Row(w.ctx, w.crawl, home)))%2, 0)
	}
	writer.Wait()
}
