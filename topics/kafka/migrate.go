package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"golang.org/x/sync/errgroup"

	"trawl/topics"
)

// DefaultPartitions shares a topic evenly among 1, 2, 3, 4, 6 or 12 workers.
const DefaultPartitions = 12

// topicConfigs holds what differs from the broker's defaults. A raw-page message is a copy of a stored page,
// and Kafka's usual week of them would fill its disks for nothing.
var topicConfigs = map[topics.Topic]map[string]*string{topics.RawPage: {"retention.ms": new("86400000")}}

// Migrate creates the topics that are missing, and gives more partitions to those that have fewer. It never removes any.
// Zero partitions means [DefaultPartitions] for a new topic, and no change to an old one.
// Zero replication means three copies, or one on each broker if there are fewer.
func (b *Bus) Migrate(ctx context.Context, partitions, replication int) error {
	if partitions < 0 || replication < 0 {
		return errors.New("partitions and replication must be at least 1")
	}
	brokers, err := b.admin.ListBrokers(ctx)
	if err != nil {
		return fmt.Errorf("list Kafka's brokers: %w", err)
	}
	if replication > len(brokers) {
		return fmt.Errorf("a replication of %d needs as many Kafka brokers, and there are %d", replication, len(brokers))
	}
	seen, err := b.look(ctx)
	if err != nil {
		return err
	}
	var changes errgroup.Group
	for _, t := range topics.All {
		switch {
		case seen[t] == nil:
			changes.Go(func() error {
				return b.create(ctx, t, cmp.Or(partitions, DefaultPartitions), cmp.Or(replication, min(3, len(brokers))))
			})
		case seen[t].partitions < partitions:
			changes.Go(func() error { return b.grow(ctx, t, partitions) })
		}
	}
	return changes.Wait()
}

func (b *Bus) create(ctx context.Context, t topics.Topic, partitions, replication int) error {
	_, err := b.admin.CreateTopic(ctx, int32(partitions), int16(replication), topicConfigs[t], b.name(t))
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) { // another worker was first
		return fmt.Errorf("create topic %s: %w", b.name(t), err)
	}
	return b.await(ctx, t, 1)
}

func (b *Bus) grow(ctx context.Context, t topics.Topic, partitions int) error {
	results, err := b.admin.UpdatePartitions(ctx, partitions, b.name(t))
	if err = cmp.Or(err, results.Error()); err != nil && !errors.Is(err, kerr.InvalidPartitions) { // it has that many by now
		return fmt.Errorf("add partitions to %s: %w", b.name(t), err)
	}
	return b.await(ctx, t, partitions)
}

// await returns once a change that the controller accepted has reached a broker.
func (b *Bus) await(ctx context.Context, t topics.Topic, partitions int) error {
	for attempt := 0; ; attempt++ {
		seen, err := b.look(ctx)
		if err != nil || seen[t] != nil && seen[t].partitions >= partitions {
			return err
		}
		if !pause(ctx, attempt) {
			return cmp.Or(ctx.Err(), fmt.Errorf("topic %s is not ready: see the broker's log", b.name(t)))
		}
	}
}

// DeleteTopics deletes the namespace's topics, and with them the groups' offsets.
// Any other bus that is open creates them again. This one is then only fit to be closed.
func (b *Bus) DeleteTopics(ctx context.Context) error {
	b.stop()
	b.watcher.Wait()
	var names []string
	for _, t := range topics.All {
		names = append(names, b.name(t))
	}
	results, err := b.admin.DeleteTopics(ctx, names...)
	for _, r := range results {
		if !missing(r.Err) {
			err = cmp.Or(err, r.Err)
		}
	}
	return err
}
