// Package membus is the bus of a single process. It keeps nothing on disk, since the store is the truth.
package membus

import (
	"context"
	"fmt"
	"iter"

	"golang.org/x/sync/errgroup"

	"trawl/topics"
)

// A Bus has one partition for each topic, whose messages go to whichever member asks first.
type Bus struct {
	queues map[topics.Topic]*queue
}

// New returns an empty bus.
func New() *Bus {
	b := &Bus{queues: map[topics.Topic]*queue{}}
	for _, t := range topics.All {
		b.queues[t] = newQueue()
	}
	return b
}

// Publish implements [topics.Bus].
func (b *Bus) Publish(ctx context.Context, t topics.Topic, msgs ...topics.Message) error {
	for _, m := range msgs {
		if size := len(m.Key) + len(m.Value); size > topics.MaxMessage {
			return fmt.Errorf("publish to %s: a message of %d bytes is over the limit of %d", t, size, topics.MaxMessage)
		}
	}
	return b.queues[t].put(ctx, msgs)
}

// Subscribe implements [topics.Bus].
func (b *Bus) Subscribe(t topics.Topic) topics.Subscription { return member{b.queues[t]} }

// Offsets implements [topics.Bus].
func (b *Bus) Offsets(_ context.Context, t topics.Topic) ([]topics.Offset, error) {
	return []topics.Offset{b.queues[t].offset()}, nil
}

// Tail implements [topics.Bus]. A reader that falls far behind misses messages, so that it never slows a crawl.
func (b *Bus) Tail(ctx context.Context, t topics.Topic, fromStart bool) iter.Seq2[topics.Message, error] {
	return func(yield func(topics.Message, error) bool) {
		q := b.queues[t]
		tail := q.watch(fromStart)
		defer q.unwatch(tail)
		for {
			b, err := tail.take(ctx)
			if err != nil {
				return
			}
			for _, m := range b.msgs {
				if !yield(m, nil) {
					return
				}
			}
			tail.finish(b, true)
		}
	}
}

// Close makes those who wait on the bus give up.
func (b *Bus) Close() error {
	for _, q := range b.queues {
		q.close()
	}
	return nil
}

type member struct{ queue *queue }

// Owns is always true: within one process, any member may get any key.
func (member) Owns(string) bool { return true }

func (m member) Run(ctx context.Context, parallel int, handle topics.Handler) error {
	workers, running := errgroup.WithContext(ctx)
	for range max(1, parallel) {
		workers.Go(func() error { return m.work(running, handle) })
	}
	if err := workers.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (m member) work(ctx context.Context, handle topics.Handler) error {
	for {
		b, err := m.queue.take(ctx)
		if err != nil {
			return err
		}
		err = handle(ctx, b.msgs)
		m.queue.finish(b, err == nil)
		if err != nil {
			return err
		}
	}
}
