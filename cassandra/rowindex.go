package cassandra

import (
	"container/heap"
	"context"
	"iter"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/google/uuid"

	"trawl/internal/store"
)

// The row index is a series of sorted segments, one partition each. Writers add to the last until it is full,
// so a batch is one mutation and no site can make a partition large. A scan merges the segments.
const (
	segmentRows   = 50_000
	countsPerFill = 10     // how often each writer counts a segment's rows while it fills; it may overshoot by one interval
	scanRows      = 50_000 // held in memory by a scan, over all segments
)

// openSegments remembers which segment of each crawl this process adds to.
type openSegments struct {
	capacity int
	mu       sync.Mutex
	byCrawl  map[uuid.UUID]openSegment
}

type openSegment struct {
	number int
	credit int // rows to add before counting again
}

// IndexRows implements [store.Webtable].
func (s *Store) IndexRows(ctx context.Context, c store.CrawlRef, rows []string) error {
	text := "INSERT INTO " + quote(indexTable(c)) + " (segment, row_key) VALUES (?, ?)"
	for part := range slices.Chunk(rows, s.segments.capacity/countsPerFill) {
		number, err := s.segmentFor(ctx, c, len(part))
		if err != nil {
			return err
		}
		inserts := make([]statement, len(part))
		for i, row := range part {
			inserts[i] = cql(text, number, row)
		}
		if err := write(ctx, s.conn, map[int][]statement{number: inserts}); err != nil {
			return err
		}
	}
	return nil
}

// segmentFor returns the segment to which the caller should add some rows.
func (s *Store) segmentFor(ctx context.Context, c store.CrawlRef, rows int) (int, error) {
	s.segments.mu.Lock()
	defer s.segments.mu.Unlock()
	open := s.segments.byCrawl[c.ID]
	if open.credit <= 0 {
		numbers, err := s.indexSegments(ctx, c)
		if err != nil {
			return 0, err
		}
		open = openSegment{slices.Max(append(numbers, 0)), s.segments.capacity / countsPerFill}
		size, _, err := selectRow(ctx, s.conn, cql("SELECT count(*) FROM "+quote(indexTable(c))+" WHERE segment = ?", open.number), scanOne[int])
		if err != nil {
			return 0, err
		}
		if size >= s.segments.capacity {
			open.number++
		}
	}
	open.credit -= rows
	s.segments.byCrawl[c.ID] = open
	return open.number, nil
}

func (s *Store) indexSegments(ctx context.Context, c store.CrawlRef) ([]int, error) {
	return collect(selectRows(ctx, s.conn, cql("SELECT DISTINCT segment FROM "+quote(indexTable(c))), scanOne[int]))
}

// ScanRows implements [store.Webtable].
func (s *Store) ScanRows(ctx context.Context, c store.CrawlRef, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		open, err := s.openCursors(ctx, c, prefix)
		for last := ""; err == nil && len(open) > 0; {
			least := open[0]
			// A row that was indexed twice may be in two segments.
			if row := least.page[0]; row != last {
				if last = row; !yield(row, nil) {
					return
				}
			}
			least.page = least.page[1:]
			if err = least.fill(ctx, s.conn); len(least.page) == 0 {
				heap.Pop(&open)
			} else {
				heap.Fix(&open, 0)
			}
		}
		if err != nil {
			yield("", err)
		}
	}
}

func (s *Store) openCursors(ctx context.Context, c store.CrawlRef, prefix string) (cursors, error) {
	numbers, err := s.indexSegments(ctx, c)
	if err != nil {
		return nil, err
	}
	text := "SELECT row_key FROM " + quote(indexTable(c)) + " WHERE segment = ? AND row_key >= ? AND row_key < ?"
	open := make(cursors, len(numbers))
	for i, number := range numbers {
		open[i] = &cursor{pager: pager[string]{
			statement: cql(text, number, prefix, prefix+string(utf8.MaxRune)),
			scan:      scanOne[string],
			rows:      min(pageRows, scanRows/len(numbers)+10),
		}}
	}
	if err := each(ctx, open, func(ctx context.Context, cur *cursor) error { return cur.fill(ctx, s.conn) }); err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(cur *cursor) bool { return len(cur.page) == 0 })
	heap.Init(&open)
	return open, nil
}

// A cursor is a scan's place in one segment.
type cursor struct {
	pager[string]
	page []string
}

// fill leaves the page empty only at the segment's end.
func (cur *cursor) fill(ctx context.Context, c *conn) (err error) {
	for err == nil && len(cur.page) == 0 && !cur.done {
		cur.page, err = cur.next(ctx, c)
	}
	return err
}

// cursors is a heap, by next row.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return h[i].page[0] < h[j].page[0] }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(cur any)      { *h = append(*h, cur.(*cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
