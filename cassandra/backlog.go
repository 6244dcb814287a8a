package cassandra

import (
	"context"
	"fmt"
	"hash/crc32"
	"iter"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"trawl/internal/store"
)

// The first two are part of the stored format.
const (
	laneShards    = 256 // ten million lanes make partitions of 40,000 rows
	segmentChunks = 256
	shardsPerRead = 8 // a read fails at 100,000 tombstones, and each finished lane leaves one for ten minutes
)

const (
	selectLanes = "SELECT crawl, iteration, origin, start, head, tail, parked, oldest, updated FROM lanes"
	whereLane   = " WHERE shard = ? AND crawl = ? AND iteration = ? AND origin = ?"
	inSegment   = " FROM chunks WHERE crawl = ? AND iteration = ? AND origin = ? AND segment = ?"
)

func shardOf(text string, shards uint32) int { return int(crc32.ChecksumIEEE([]byte(text)) % shards) }

func scanLane(it *gocql.Iter, l *store.Lane) bool {
	return it.Scan((*[16]byte)(&l.Run.Crawl), &l.Run.Iteration, &l.Origin, &l.Start, &l.Head, &l.Tail, &l.Parked, &l.Oldest, &l.Updated)
}

// laneCQL binds a lane's key to the statement's first four markers.
func laneCQL(text string, k store.LaneKey, args ...any) statement {
	return cql(text, append([]any{shardOf(k.Origin, laneShards), k.Run.Crawl[:], k.Run.Iteration, k.Origin}, args...)...)
}

// A segment names one partition of a lane's chunks.
type segment struct {
	store.LaneKey
	number int64
}

// cql binds the segment's key to the statement's first four markers.
func (g segment) cql(text string, args ...any) statement {
	return cql(text, append([]any{g.Run.Crawl[:], g.Run.Iteration, g.Origin, g.number}, args...)...)
}

// Park implements [store.Backlog].
func (s *Store) Park(ctx context.Context, lanes []store.Lane, chunks []store.Chunk) error {
	inserts := map[segment][]statement{}
	for _, c := range chunks {
		g := segment{c.Lane, c.Seq / segmentChunks}
		inserts[g] = append(inserts[g], g.cql("INSERT INTO chunks (crawl, iteration, origin, segment, seq, data) VALUES (?, ?, ?, ?, ?, ?)", c.Seq, c.Data))
	}
	if err := write(ctx, s.conn, inserts); err != nil {
		return err
	}
	frees, err := s.finishedSegments(ctx, lanes)
	if err != nil {
		return err
	}
	shards := map[int][]statement{}
	for _, l := range lanes {
		st := laneCQL("INSERT INTO lanes (shard, crawl, iteration, origin, start, head, tail, parked, oldest, updated) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			l.LaneKey, l.Start, l.Head, l.Tail, l.Parked, l.Oldest, l.Updated)
		if l.Head >= l.Tail {
			st = laneCQL("DELETE FROM lanes"+whereLane, l.LaneKey)
		}
		shard := shardOf(l.Origin, laneShards)
		shards[shard] = append(shards[shard], st)
	}
	if err := write(ctx, s.conn, shards); err != nil {
		return err
	}
	return write(ctx, s.conn, frees)
}

// finishedSegments returns the deletes for the segments that the lanes' heads have left since they were stored.
func (s *Store) finishedSegments(ctx context.Context, lanes []store.Lane) (map[segment][]statement, error) {
	type span struct {
		store.Lane
		from, to int64 // chunk numbers
	}
	var spans []*span
	for _, l := range lanes {
		to := l.Head - l.Head%segmentChunks
		if l.Head >= l.Tail {
			to = l.Tail
		}
		if to > l.Start {
			spans = append(spans, &span{l, l.Start, to})
		}
	}
	err := each(ctx, spans, func(ctx context.Context, sp *span) error {
		stored, _, err := selectRow(ctx, s.conn, laneCQL(selectLanes+whereLane, sp.LaneKey), scanLane)
		sp.from = max(sp.from, stored.Head)
		return err
	})
	deletes := map[segment][]statement{}
	for _, sp := range spans {
		for g := (segment{sp.LaneKey, sp.from / segmentChunks}); g.number*segmentChunks < sp.to; g.number++ {
			deletes[g] = []statement{g.cql("DELETE"+inSegment+" AND seq < ?", sp.to)}
		}
	}
	return deletes, err
}

// Chunk implements [store.Backlog].
func (s *Store) Chunk(ctx context.Context, lane store.LaneKey, seq int64) ([]byte, error) {
	data, _, err := selectRow(ctx, s.conn, segment{lane, seq / segmentChunks}.cql("SELECT data"+inSegment+" AND seq = ?", seq), scanOne[[]byte])
	return data, err
}

// Lane implements [store.Backlog].
func (s *Store) Lane(ctx context.Context, key store.LaneKey) (store.Lane, error) {
	lane, found, err := selectRow(ctx, s.conn, laneCQL(selectLanes+whereLane, key), scanLane)
	if err == nil && !found {
		err = fmt.Errorf("lane of %s: %w", key.Origin, store.ErrNotFound)
	}
	return lane, err
}

// Lanes implements [store.Backlog].
func (s *Store) Lanes(ctx context.Context) iter.Seq2[store.Lane, error] {
	return func(yield func(store.Lane, error) bool) {
		for _, shards := range chunked(upTo(laneShards), shardsPerRead) {
			for lane, err := range selectRows(ctx, s.conn, cql(selectLanes+" WHERE shard IN ?", shards), scanLane) {
				if !yield(lane, err) || err != nil {
					return
				}
			}
		}
	}
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (s *Store) dropBacklog(ctx context.Context, crawl uuid.UUID) error {
	err := each(ctx, upTo(laneShards), func(ctx context.Context, shard int) error {
		return s.exec(ctx, cql("DELETE FROM lanes WHERE shard = ? AND crawl = ?", shard, crawl[:]))
	})
	if err != nil {
		return err
	}
	scan := func(it *gocql.Iter, g *segment) bool {
		return it.Scan((*[16]byte)(&g.Run.Crawl), &g.Run.Iteration, &g.Origin, &g.number)
	}
	list := cql("SELECT DISTINCT crawl, iteration, origin, segment FROM chunks WHERE crawl = ? ALLOW FILTERING", crawl[:])
	segments, err := collect(selectRows(ctx, s.conn, list, scan))
	if err != nil {
		return err
	}
	return each(ctx, segments, func(ctx context.Context, g segment) error { return s.exec(ctx, g.cql("DELETE"+inSegment)) })
}
