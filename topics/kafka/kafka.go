// Package kafka carries trawl's topics on Apache Kafka.
//
// Topics and groups are named <namespace>.<name>, and groups commit ordinary offsets, so Kafka's own tools show their lag.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"trawl/topics"
)

const (
	// requestTimeout bounds a request that a healthy broker answers at once.
	requestTimeout = 10 * time.Second
	// deliveryTimeout outlasts a broker's restart. After it, the caller hears why Publish is stuck.
	deliveryTimeout = 30 * time.Second
	// producerBuffer is how many bytes may await a broker's answer before Publish blocks.
	producerBuffer = 16 << 20
)

// partitioner hashes a key as Java's client does.
var partitioner = kgo.StickyKeyPartitioner(nil)

// A Bus is a connection to a Kafka cluster. It implements [topics.Bus].
type Bus struct {
	namespace string
	log       *slog.Logger
	dial      []kgo.Opt   // what all of its clients share
	client    *kgo.Client // produces and administers; each consumer has its own
	admin     *kadm.Client
	layouts   layouts
	stop      context.CancelFunc
	watcher   sync.WaitGroup
}

// Open connects to the cluster. The topics need not exist yet: see [Bus.Migrate].
func Open(ctx context.Context, c Config) (*Bus, error) {
	dial, err := c.options()
	if err != nil {
		return nil, err
	}
	b := &Bus{namespace: cmp.Or(c.Namespace, "trawl"), log: cmp.Or(c.Log, slog.Default()), dial: dial}
	b.layouts.seen = map[topics.Topic]sighting{}
	b.client, err = b.newClient(
		kgo.RecordPartitioner(partitioner), kgo.MaxBufferedBytes(producerBuffer),
		kgo.RecordDeliveryTimeout(deliveryTimeout), kgo.AllowIdempotentProduceCancellation(), // a doubled message is harmless
	)
	if err != nil {
		return nil, err
	}
	b.admin = kadm.NewClient(b.client)
	if err := b.greet(ctx); err != nil {
		b.client.Close()
		return nil, fmt.Errorf("cannot use Kafka at %s: %w; %s", strings.Join(c.Brokers, ","), err, c.advice(err))
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	b.stop = stop
	b.watcher.Go(func() { b.watch(watching) })
	return b, nil
}

func (b *Bus) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := b.client.Ping(ctx); err != nil { // unlike other requests, it is not retried
		return err
	}
	return b.refresh(ctx)
}

func (b *Bus) newClient(opts ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append(opts, b.dial...)...)
	if err != nil {
		return nil, fmt.Errorf("bad Kafka settings: %w", err)
	}
	return client, nil
}

// Close disconnects. Subscriptions and tails end with their own contexts.
func (b *Bus) Close() error {
	b.stop()
	b.watcher.Wait()
	b.client.Close()
	return nil
}

func (b *Bus) name(t topics.Topic) string  { return b.namespace + "." + string(t) }
func (b *Bus) group(t topics.Topic) string { return b.namespace + "." + t.Group() }

// Publish implements [topics.Bus]. It returns once every in-sync replica has the messages.
func (b *Bus) Publish(ctx context.Context, t topics.Topic, msgs ...topics.Message) error {
	if slices.ContainsFunc(msgs, func(m topics.Message) bool { return len(m.Key)+len(m.Value) > topics.MaxMessage }) {
		return fmt.Errorf("publish to %s: %w", b.name(t), kerr.MessageTooLarge)
	}
	for attempt := 0; len(msgs) > 0; attempt++ {
		used, err := b.layout(ctx, t)
		if err != nil {
			return err
		}
		if msgs, err = b.produce(ctx, t, msgs); err == nil {
			break
		}
		// If the topic was deleted meanwhile, the messages go to its successor.
		if missing(err) {
			err = errors.Join(err, b.refresh(ctx))
		}
		if !missing(err) && !used.outdated() || !pause(ctx, attempt) {
			return fmt.Errorf("publish to %s: %w", b.name(t), err)
		}
	}
	return nil
}

// produce returns the messages that failed, and the first error.
func (b *Bus) produce(ctx context.Context, t topics.Topic, msgs []topics.Message) (failed []topics.Message, err error) {
	name, records := b.name(t), make([]*kgo.Record, len(msgs))
	for i, m := range msgs {
		records[i] = &kgo.Record{Topic: name, Key: m.Key, Value: m.Value}
	}
	for _, result := range b.client.ProduceSync(ctx, records...) {
		if result.Err != nil {
			failed, err = append(failed, message(result.Record)), cmp.Or(err, result.Err)
		}
	}
	return failed, err
}

func message(r *kgo.Record) topics.Message { return topics.Message{Key: r.Key, Value: r.Value} }

func missing(err error) bool {
	return errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.UnknownTopicID)
}

// backoff is short at first, because most refusals come from a topic or a leader that is a few milliseconds old.
func backoff(failures int) time.Duration { return 10 * time.Millisecond << min(failures, 7) }

// pause waits before another attempt, and reports whether to make one. It gives up after some 15 seconds in all.
func pause(ctx context.Context, attempt int) bool {
	return attempt < 18 && sleep(ctx, backoff(attempt))
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
