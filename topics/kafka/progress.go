package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// progress knows, for each partition that a member owns, the offset before which every message is handled.
// A partition that is lost and assigned again is a new one, which the batches of the old one cannot move.
type progress struct {
	mu         sync.Mutex
	partitions map[int32]*partition
	advanced   chan struct{} // holds a token when there is something new to commit
}

type partition struct {
	spans    []*span // from the oldest that is not handled
	finished kgo.EpochOffset
	sent     int64 // the offset last committed
}

// A span is one batch's share of one partition.
type span struct {
	of       *partition
	end      kgo.EpochOffset
	handled  bool
	returned chan struct{} // closed when the handler has, with or without success
}

func newProgress() *progress {
	return &progress{partitions: map[int32]*partition{}, advanced: make(chan struct{}, 1)}
}

func (p *progress) add(ids []int32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range ids {
		p.partitions[id] = new(partition)
	}
}

func (p *progress) remove(ids []int32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range ids {
		delete(p.partitions, id)
	}
}

func (p *progress) owns(id int32) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.partitions[id] != nil
}

// begin enters a batch, and returns its spans.
func (p *progress) begin(records []*kgo.Record) (spans []*span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, r := range records {
		if i+1 < len(records) && records[i+1].Partition == r.Partition {
			continue
		}
		if of := p.partitions[r.Partition]; of != nil {
			s := &span{of: of, end: kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}, returned: make(chan struct{})}
			of.spans, spans = append(of.spans, s), append(spans, s)
		}
	}
	return spans
}

// finish notes that a batch's handler has returned. One that failed holds its partitions back for good.
func (p *progress) finish(spans []*span, handled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range spans {
		s.handled = handled
		close(s.returned)
		for of := s.of; len(of.spans) > 0 && of.spans[0].handled; {
			of.finished, of.spans = of.spans[0].end, of.spans[1:]
		}
	}
	select {
	case p.advanced <- struct{}{}:
	default:
	}
}

// awaitIdle waits up to limit for the handlers that hold messages of these partitions.
func (p *progress) awaitIdle(ctx context.Context, ids []int32, limit time.Duration) {
	var spans []*span
	p.mu.Lock()
	for id, partition := range p.partitions {
		if slices.Contains(ids, id) {
			spans = append(spans, partition.spans...)
		}
	}
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, s := range spans {
		select {
		case <-s.returned:
		case <-ctx.Done():
		}
	}
}

func (p *progress) uncommitted() map[int32]kgo.EpochOffset {
	p.mu.Lock()
	defer p.mu.Unlock()
	offsets := map[int32]kgo.EpochOffset{}
	for id, partition := range p.partitions {
		if partition.finished.Offset != partition.sent {
			offsets[id] = partition.finished
		}
	}
	return offsets
}

// committed notes that the broker has taken offsets from uncommitted. No partition may be removed between the two.
func (p *progress) committed(offsets map[int32]kgo.EpochOffset) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, o := range offsets {
		p.partitions[id].sent = o.Offset
	}
}
