package cassandra

import (
	"testing"

	"trawl/internal/store"
)

func TestALaneFreesItsChunksAsItGoes(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, migrated(t))
	lane := store.Lane{LaneKey: store.LaneKey{Run: newRun(), Origin: "https://a.example"}, Start: 1 << 40, Head: 1 << 40}
	var chunks []store.Chunk
	for lane.Tail = lane.Start; lane.Tail < lane.Start+3*segmentChunks+5; lane.Tail++ {
		chunks = append(chunks, store.Chunk{Lane: lane.LaneKey, Seq: lane.Tail, Data: []byte{1}})
	}
	for _, step := range []struct{ served, left int64 }{{0, 3*segmentChunks + 5}, {segmentChunks + 1, 2*segmentChunks + 5}, {3*segmentChunks + 5, 0}} {
		lane.Head = lane.Start + step.served
		check(t, s.Park(ctx, []store.Lane{lane}, chunks))
		chunks = nil
		if left, _, err := selectRow(ctx, s.conn, cql("SELECT count(*) FROM chunks"), scanOne[int64]); err != nil || left != step.left {
			t.Errorf("after %d chunks, %d are left, want %d (%v)", step.served, left, step.left, err)
		}
	}
}
