package storetest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"trawl/internal/store"
)

func chunks(lane store.LaneKey, from, to int64) []store.Chunk {
	var all []store.Chunk
	for seq := from; seq < to; seq++ {
		all = append(all, store.Chunk{Lane: lane, Seq: seq, Data: fmt.Append([]byte{0, 0xff}, lane.Origin, seq)})
	}
	return all
}

func lanesOf(t *testing.T, s store.Store, run store.Run) []store.Lane {
	t.Helper()
	lanes := slices.DeleteFunc(all(t, s.Lanes(t.Context())), func(l store.Lane) bool { return l.Run != run })
	return sorted(lanes, func(l store.Lane) string { return l.Origin })
}

func hasChunks(t *testing.T, s store.Store, want []store.Chunk) {
	t.Helper()
	for _, c := range want {
		same(t, fmt.Sprint("chunk ", c.Seq), get(s.Chunk(t.Context(), c.Lane, c.Seq))(t), c.Data)
	}
}

func (s suite) backlog(t *testing.T) {
	const start = 1_770_000_000_000_123
	ctx, run := t.Context(), newRun()
	a := store.Lane{LaneKey: store.LaneKey{Run: run, Origin: "https://a.example"}, Start: start, Head: start, Tail: start + 3, Parked: 30, Oldest: at(1), Updated: at(2)}
	b := store.Lane{LaneKey: store.LaneKey{Run: run, Origin: "https://a.example:8443"}, Start: start, Head: start, Tail: start + 1}
	_, err := s.Lane(ctx, a.LaneKey)
	same(t, "a missing lane is not found", errors.Is(err, store.ErrNotFound), true)

	parked := slices.Concat(chunks(a.LaneKey, a.Head, a.Tail), chunks(b.LaneKey, b.Head, b.Tail))
	check(t, s.Park(ctx, []store.Lane{a, b}, parked))
	same(t, "lane", get(s.Lane(ctx, a.LaneKey))(t), a)
	same(t, "lanes", lanesOf(t, s, run), []store.Lane{a, b})
	hasChunks(t, s, parked)
	same(t, "a missing chunk is nil", get(s.Chunk(ctx, a.LaneKey, a.Tail))(t) == nil, true)

	a.Head, a.Tail, a.Oldest = a.Head+2, a.Tail+1, at(3)
	b.Head = b.Tail
	check(t, s.Park(ctx, []store.Lane{a, b}, chunks(a.LaneKey, a.Tail-1, a.Tail)))
	same(t, "lanes after one has drained", lanesOf(t, s, run), []store.Lane{a})
	hasChunks(t, s, chunks(a.LaneKey, a.Head, a.Tail))

	b.Start, b.Head, b.Tail = start+5, start+5, start+6
	check(t, s.Park(ctx, []store.Lane{b}, chunks(b.LaneKey, b.Head, b.Tail)))
	same(t, "a lane that started again", get(s.Lane(ctx, b.LaneKey))(t), b)
	hasChunks(t, s, chunks(b.LaneKey, b.Head, b.Tail))
}

func (s suite) longBacklog(t *testing.T) {
	ctx := t.Context()
	lane := store.Lane{LaneKey: store.LaneKey{Run: newRun(), Origin: "http://long.example"}, Start: 1, Head: 1, Tail: many}
	check(t, s.Park(ctx, []store.Lane{lane}, chunks(lane.LaneKey, lane.Head, lane.Tail)))
	for _, lane.Head = range []int64{2, 255, 256, 257, 1024, many - 1} {
		check(t, s.Park(ctx, []store.Lane{lane}, nil))
		hasChunks(t, s, slices.Concat(chunks(lane.LaneKey, lane.Head, lane.Head+1), chunks(lane.LaneKey, many-1, many)))
	}
	same(t, "a chunk far below the head", get(s.Chunk(ctx, lane.LaneKey, 1))(t), nil)
	lane.Head = lane.Tail
	check(t, s.Park(ctx, []store.Lane{lane}, nil))
	same(t, "a drained lane's last chunk", get(s.Chunk(ctx, lane.LaneKey, many-1))(t), nil)
}
