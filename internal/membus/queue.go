package membus

import (
	"context"
	"errors"
	"slices"
	"sync"

	"trawl/topics"
)

const (
	// capacity is how many bytes a topic holds, counting those in handlers' hands, before Publish waits.
	capacity = 4 << 20
	// A batch is large enough to share a sync, and small enough to leave work for the other handlers and room for publishers.
	batchMessages = 256
	batchBytes    = capacity / 4
	// overhead is the memory that a message takes beyond its bytes.
	overhead = 64
)

var errClosed = errors.New("the bus is closed")

// A queue is one topic. A tail's lock is taken after its topic's.
type queue struct {
	mu       sync.Mutex
	arrived  sync.Cond        // there may be something to take
	freed    sync.Cond        // there may be room
	waiting  []topics.Message // the messages just before end
	end      int64
	out      []*batch // taken and not finished, oldest first
	bytes    int      // in waiting and out
	watchers []*queue
	closed   bool
}

type batch struct {
	offset   int64
	msgs     []topics.Message
	bytes    int
	returned bool // its handler failed, so it is the next to be taken
}

func newQueue() *queue {
	q := new(queue)
	q.arrived.L, q.freed.L = &q.mu, &q.mu
	return q
}

func weight(m topics.Message) int { return len(m.Key) + len(m.Value) + overhead }

// await waits, with the lock held, until ready is true.
func (q *queue) await(ctx context.Context, change *sync.Cond, ready func() bool) error {
	if !ready() {
		defer context.AfterFunc(ctx, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			change.Broadcast()
		})()
	}
	for !ready() && !q.closed && ctx.Err() == nil {
		change.Wait()
	}
	if q.closed {
		return errClosed
	}
	return ctx.Err()
}

// put waits for any room at all and then adds every message, so a batch larger than the queue still gets in.
func (q *queue) put(ctx context.Context, msgs []topics.Message) error {
	if len(msgs) == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.await(ctx, &q.freed, func() bool { return q.bytes < capacity }); err != nil {
		return err
	}
	q.add(msgs)
	for _, w := range q.watchers {
		w.offer(msgs)
	}
	return nil
}

// offer adds the messages unless the queue is full.
func (q *queue) offer(msgs []topics.Message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes < capacity {
		q.add(msgs)
	}
}

func (q *queue) add(msgs []topics.Message) {
	for _, m := range msgs {
		q.bytes += weight(m)
	}
	q.waiting = append(q.waiting, msgs...)
	q.end += int64(len(msgs))
	q.arrived.Broadcast()
}

func (q *queue) firstReturned() int {
	return slices.IndexFunc(q.out, func(b *batch) bool { return b.returned })
}

// take waits for a batch, which the caller must finish.
func (q *queue) take(ctx context.Context) (*batch, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.await(ctx, &q.arrived, func() bool { return len(q.waiting) > 0 || q.firstReturned() >= 0 }); err != nil {
		return nil, err
	}
	if i := q.firstReturned(); i >= 0 {
		q.out[i].returned = false
		return q.out[i], nil
	}
	b := &batch{offset: q.end - int64(len(q.waiting))}
	n := 0
	for ; n < min(len(q.waiting), batchMessages) && b.bytes < batchBytes; n++ {
		b.bytes += weight(q.waiting[n])
	}
	b.msgs = slices.Clone(q.waiting[:n])
	clear(q.waiting[:n]) // or the array would keep their bytes alive
	q.waiting, q.out = q.waiting[n:], append(q.out, b)
	return b, nil
}

// finish frees a batch that was handled, or else returns it to the queue.
func (q *queue) finish(b *batch, handled bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !handled {
		b.returned = true
		q.arrived.Broadcast()
		return
	}
	q.out = slices.DeleteFunc(q.out, func(other *batch) bool { return other == b })
	q.bytes -= b.bytes
	q.freed.Broadcast()
}

func (q *queue) offset() topics.Offset {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.out) > 0 {
		return topics.Offset{Committed: q.out[0].offset, End: q.end}
	}
	return topics.Offset{Committed: q.end - int64(len(q.waiting)), End: q.end}
}

// watch returns a queue that is offered every message from now on, or from the oldest unfinished one.
func (q *queue) watch(fromStart bool) *queue {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := newQueue()
	w.closed = q.closed
	if fromStart {
		for _, b := range q.out {
			w.add(b.msgs)
		}
		w.add(q.waiting)
	}
	q.watchers = append(q.watchers, w)
	return w
}

func (q *queue) unwatch(w *queue) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watchers = slices.DeleteFunc(q.watchers, func(other *queue) bool { return other == w })
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.arrived.Broadcast()
	q.freed.Broadcast()
	for _, w := range q.watchers {
		w.close()
	}
}
