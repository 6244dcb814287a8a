package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"trawl/internal/store"
	"trawl/topics"
)

// watchInterval is how soon a bus notices that a topic has gone, come back or gained partitions.
const watchInterval = time.Second

// A layout is a topic as last seen. franz-go never follows a topic that was deleted and made again,
// so whoever reads one starts afresh when its layout is outdated.
type layout struct {
	id                      [16]byte
	partitions, replication int
	current                 context.Context // ends when a newer layout is seen
	retire                  context.CancelFunc
}

func (l *layout) outdated() bool { return l.current.Err() != nil }

// during returns a context that also ends when l is outdated.
func (l *layout) during(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.current, cancel)
	return ctx, func() { stop(); cancel() }
}

type layouts struct {
	mu   sync.Mutex
	seen map[topics.Topic]sighting
}

// A sighting is a layout with the time at which it was asked for, so that a slow answer cannot replace a later one.
type sighting struct {
	*layout
	asked time.Time
}

func (ls *layouts) get(t topics.Topic) *layout {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.seen[t].layout
}

// layout returns the last layout seen of t, or looks for the first.
func (b *Bus) layout(ctx context.Context, t topics.Topic) (*layout, error) {
	if l := b.layouts.get(t); l != nil {
		return l, nil
	}
	if err := b.refresh(ctx); err != nil {
		return nil, err
	}
	if l := b.layouts.get(t); l != nil {
		return l, nil
	}
	return nil, fmt.Errorf("topic %s is missing or hidden from this user, so Kafka is %w: run trawl migrate", b.name(t), store.ErrNotMigrated)
}

func (b *Bus) watch(ctx context.Context) {
	for healthy := true; sleep(ctx, watchInterval); {
		err := b.refresh(ctx)
		switch {
		case ctx.Err() != nil:
		case healthy && err != nil:
			b.log.Warn("cannot reach Kafka; waiting for it", "error", err)
		case !healthy && err == nil:
			b.log.Info("Kafka is back")
		}
		healthy = err == nil
	}
}

// refresh looks at the topics, and makes again those that it once saw and are now gone.
func (b *Bus) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	seen, err := b.look(ctx)
	for _, t := range topics.All {
		if last := b.layouts.get(t); err == nil && last != nil && seen[t] == nil {
			b.log.Warn("a topic was deleted; creating it again", "topic", b.name(t))
			err = b.create(ctx, t, last.partitions, last.replication)
		}
	}
	return err
}

// look returns the layouts of the topics that exist now, from no cache.
func (b *Bus) look(ctx context.Context) (map[topics.Topic]*layout, error) {
	req, byName := kmsg.NewPtrMetadataRequest(), map[string]topics.Topic{}
	for _, t := range topics.All {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: new(b.name(t))})
		byName[b.name(t)] = t
	}
	asked := time.Now()
	resp, err := req.RequestWith(ctx, b.client)
	if err != nil {
		return nil, err
	}
	seen := map[topics.Topic]*layout{}
	for _, topic := range resp.Topics {
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case kerr.IsRetriable(err): // missing, or still being made
		case errors.Is(err, kerr.TopicAuthorizationFailed): // a user's consumer may be allowed only one
		case err != nil:
			return nil, fmt.Errorf("topic %s: %w", *topic.Topic, err)
		case len(topic.Partitions) > 0:
			t := byName[*topic.Topic]
			seen[t] = b.note(t, topic, asked)
		}
	}
	return seen, nil
}

// note records a topic's layout, and tells the producer and the readers if it has changed.
func (b *Bus) note(t topics.Topic, topic kmsg.MetadataResponseTopic, asked time.Time) *layout {
	b.layouts.mu.Lock()
	defer b.layouts.mu.Unlock()
	last := b.layouts.seen[t]
	if asked.Before(last.asked) {
		return last.layout
	}
	next := last.layout
	if next == nil || next.id != topic.TopicID || next.partitions < len(topic.Partitions) {
		next = &layout{id: topic.TopicID, partitions: len(topic.Partitions), replication: len(topic.Partitions[0].Replicas)}
		next.current, next.retire = context.WithCancel(context.Background())
		if last.layout != nil {
			last.retire()
			if last.id != next.id {
				b.client.PurgeTopicsFromProducing(b.name(t)) // with the old topic's id and sequence numbers
			}
			b.client.ForceMetadataRefresh()
		}
	}
	b.layouts.seen[t] = sighting{next, asked}
	return next
}
