package embedded

import (
	"bytes"
	"context"
	"errors"
	"iter"

	"github.com/google/uuid"

	"trawl/internal/pack"
	"trawl/internal/store"
)

func laneKey(l store.LaneKey) key { return laneKind.in(l.Run).text(l.Origin) }

func chunkKey(l store.LaneKey, seq int64) key { return chunkKind.in(l.Run).text(l.Origin).number(seq) }

// Park implements [store.Backlog].
func (s *Store) Park(ctx context.Context, lanes []store.Lane, chunks []store.Chunk) error {
	return s.update(ctx, nil, lazy, func(t *txn) error {
		heads := make(map[store.LaneKey]int64, len(lanes))
		for _, lane := range lanes {
			heads[lane.LaneKey] = lane.Head
			if err := t.putLane(lane); err != nil {
				return err
			}
		}
		for _, c := range chunks {
			if head, ok := heads[c.Lane]; !ok || c.Seq >= head {
				t.set(chunkKey(c.Lane, c.Seq), c.Data)
			}
		}
		return nil
	})
}

func (t *txn) putLane(lane store.Lane) error {
	old, err := t.lane(lane.LaneKey)
	if errors.Is(err, store.ErrNotFound) {
		old.Head = lane.Start
	} else if err != nil {
		return err
	}
	for from := chunkKey(lane.LaneKey, old.Head); from != nil && old.Head < lane.Head; {
		from, err = t.each(from, chunkKey(lane.LaneKey, lane.Head), func(k, _ []byte) error {
			t.delete(k)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if lane.Head >= lane.Tail {
		t.delete(laneKey(lane.LaneKey))
		return nil
	}
	w := make(pack.Writer, 0, 64)
	for _, n := range [...]int64{lane.Start, lane.Head, lane.Tail, lane.Parked} {
		w.Int64(n)
	}
	w.Time(lane.Oldest)
	w.Time(lane.Updated)
	t.set(laneKey(lane.LaneKey), w)
	return nil
}

func decodeLane(k store.LaneKey, v []byte) (store.Lane, error) {
	r := pack.NewReader(v)
	lane := store.Lane{LaneKey: k, Start: r.Int64(), Head: r.Int64(), Tail: r.Int64(), Parked: r.Int64(), Oldest: r.Time(), Updated: r.Time()}
	return lane, r.Err()
}

func (t *txn) lane(k store.LaneKey) (store.Lane, error) {
	v, ok := t.get(laneKey(k))
	if !ok {
		return store.Lane{}, store.ErrNotFound
	}
	return decodeLane(k, v)
}

// Chunk implements [store.Backlog].
func (s *Store) Chunk(ctx context.Context, lane store.LaneKey, seq int64) (data []byte, err error) {
	err = s.view(ctx, func(t *txn) error {
		v, _ := t.get(chunkKey(lane, seq))
		data = bytes.Clone(v)
		return nil
	})
	return data, err
}

// Lane implements [store.Backlog].
func (s *Store) Lane(ctx context.Context, k store.LaneKey) (lane store.Lane, err error) {
	err = s.view(ctx, func(t *txn) (err error) {
		lane, err = t.lane(k)
		return err
	})
	return lane, err
}

// Lanes implements [store.Backlog].
func (s *Store) Lanes(ctx context.Context) iter.Seq2[store.Lane, error] {
	return scan(ctx, s, key{byte(laneKind)}, func(_ *txn, k, v []byte) (store.Lane, error) {
		f := fields(k[crawlKeyLen:])
		run := store.Run{Crawl: uuid.UUID(k[1:crawlKeyLen]), Iteration: int(f.number())}
		return decodeLane(store.LaneKey{Run: run, Origin: f.text()}, v)
	})
}
