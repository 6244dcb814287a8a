package membus

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"trawl/internal/bustest"
	"trawl/topics"
)

func open(t *testing.T) topics.Bus {
	bus := New()
	t.Cleanup(func() { bus.Close() })
	return bus
}

func TestConformance(t *testing.T) { bustest.Run(t, open) }

// fill publishes more than a topic holds.
func fill(ctx context.Context, bus topics.Bus) error {
	return bus.Publish(ctx, topics.RawPage, slices.Repeat([]topics.Message{{Value: make([]byte, 1000)}}, capacity/1000)...)
}

func TestPublishWaitsForRoom(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*testing.T, topics.Bus, context.CancelFunc)
		want error
	}{
		"consumed": {func(t *testing.T, bus topics.Bus, _ context.CancelFunc) {
			bustest.Join(t, bus, topics.RawPage, 1, func(_ context.Context, batch []topics.Message) error {
				if len(batch) > batchMessages {
					t.Errorf("a batch has %d messages", len(batch))
				}
				return nil
			})
		}, nil},
		"cancelled": {func(_ *testing.T, _ topics.Bus, cancel context.CancelFunc) { cancel() }, context.Canceled},
		"closed":    {func(_ *testing.T, bus topics.Bus, _ context.CancelFunc) { bus.Close() }, errClosed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				bus := open(t)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if err := fill(ctx, bus); err != nil {
					t.Fatal(err)
				}
				second := make(chan error, 1)
				go func() { second <- fill(ctx, bus) }()
				synctest.Wait()
				if len(second) > 0 {
					t.Fatal("a full topic took more")
				}
				c.then(t, bus, cancel)
				if err := <-second; !errors.Is(err, c.want) {
					t.Errorf("Publish returned %v, want %v", err, c.want)
				}
			})
		})
	}
}

func TestAStalledTailHoldsNobodyUp(t *testing.T) {
	bus := New()
	q := bus.queues[topics.RawPage]
	tail := q.watch(false)
	bustest.Join(t, bus, topics.RawPage, 1, func(context.Context, []topics.Message) error { return nil })
	for range 10 {
		if err := fill(t.Context(), bus); err != nil {
			t.Fatal(err)
		}
	}
	if tail.bytes > 2*capacity {
		t.Errorf("the tail holds %d bytes", tail.bytes)
	}
}
