package embedded_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"

	"trawl/internal/embedded"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

var (
	crawl  = store.CrawlRef{ID: uuid.UUID{1}, Name: "test"}
	run    = store.Run{Crawl: crawl.ID, Iteration: 1}
	schema = table.Schema{Name: "page", Columns: []table.Column{{Name: "title", Type: table.Type{Kind: table.KindString}}}}
	noise  = func() []byte {
		b := make([]byte, 1<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(b)
		return b
	}()
)

func pageURL(n int) string {
	return fmt.Sprintf("https://site%d.example/docs/section/page-%d.html", n%8, n)
}

func body(n int) []byte { return noise[n%170*6000:][:6000] }

// crawlPages does to the store what a crawl does for a batch of pages.
func crawlPages(ctx context.Context, s store.Store, from, count int) error {
	var (
		ids   []store.ID
		keys  []store.CellKey
		cells []store.Cell
		blobs []store.Blob
		rows  []store.PageRows
		now   = store.Now()
	)
	for n := from; n < from+count; n++ {
		url := pageURL(n)
		id, row := run.ID(url), weburl.Stored(url).Key()
		ids = append(ids, id)
		keys = append(keys, store.CellKey{Row: row, Family: spec.Contents})
		cells = append(cells,
			store.Cell{CellKey: store.CellKey{Row: row, Family: spec.Contents, Time: now}, Value: append(body(n)[:60:60], make([]byte, 200)...)},
			store.Cell{CellKey: store.CellKey{Row: row, Family: spec.Language, Time: now}, Value: []byte("en")})
		blobs = append(blobs, store.Blob{Key: id.String(), Data: body(n)})
		rows = append(rows, store.PageRows{Rows: table.Rows{Schema: schema, Values: []table.Values{{table.String(url)}}}, PageURL: url, Iteration: 1, FetchedAt: now})
	}
	move := func(to store.State) func() error {
		return func() error {
			if _, err := s.Records(ctx, run, ids); err != nil {
				return err
			}
			_, err := s.Change(ctx, run, ids, func(i int, r *store.Record) bool {
				r.URL, r.Parent, r.State, r.Status, r.Created, r.Updated = rows[i].PageURL, rows[0].PageURL, to, http.StatusOK, now, time.Now()
				return true
			})
			return err
		}
	}
	seq := int64(from / count)
	lane := store.Lane{LaneKey: store.LaneKey{Run: run, Origin: "https://site.example"}, Head: seq, Tail: seq + 1}
	for _, step := range []func() error{
		move(store.Queued),
		func() error {
			return s.Park(ctx, []store.Lane{lane}, []store.Chunk{{Lane: lane.LaneKey, Seq: seq, Data: noise[:80*count]}})
		},
		func() error { _, err := s.CellsAt(ctx, crawl, keys); return err },
		func() error { return s.PutBlobs(ctx, crawl, blobs) },
		func() error { return s.PutCells(ctx, crawl, cells, false) },
		move(store.Crawled),
		func() error { return s.PutRows(ctx, crawl, rows) },
		move(store.Processed),
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// BenchmarkPage is the store's share of crawling one page.
func BenchmarkPage(b *testing.B) {
	s := open(b, embedded.Config{Dir: b.TempDir()})
	for n := 0; b.Loop(); n++ {
		if n%(4*batch) == 0 {
			must(b, crawlPages(b.Context(), s, n, 4*batch))
		}
	}
}

func BenchmarkOpenAndClose(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		must(b, open(b, embedded.Config{Dir: dir}).Close())
	}
}
