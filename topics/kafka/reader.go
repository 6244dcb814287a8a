package kafka

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"trawl/topics"
)

const (
	// A batch's cost in the store hardly grows with its size, so a backlog goes in large ones.
	batchMessages = 2000
	// fetchBytes bounds what a reader holds from each broker, beyond the batches in its handlers' hands.
	fetchBytes = 4 << 20
	// A broker answers as soon as it has a message, but a newly assigned partition waits for the fetch under way.
	fetchWait = 250 * time.Millisecond
)

// hopeless lists the errors that waiting does not mend.
var hopeless = []error{
	kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.InvalidGroupID,
	kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol,
}

func (b *Bus) newReader(t topics.Topic, opts ...kgo.Opt) (*kgo.Client, error) {
	return b.newClient(append(opts,
		kgo.ConsumeTopics(b.name(t)), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(fetchWait),
	)...)
}

// poll waits for up to limit records, and returns none if ctx ends first. franz-go recovers from most errors by itself.
func (b *Bus) poll(ctx context.Context, reader *kgo.Client, limit int) ([]*kgo.Record, error) {
	fetches := reader.PollRecords(ctx, limit)
	for _, e := range fetches.Errors() {
		switch {
		case slices.ContainsFunc(hopeless, func(target error) bool { return errors.Is(e.Err, target) }):
			return nil, fmt.Errorf("read from Kafka: %w", e.Err)
		case ctx.Err() == nil && !missing(e.Err): // the watcher reports a deleted topic
			b.log.Warn("reading from Kafka failed; trying again", "topic", e.Topic, "error", e.Err)
		}
	}
	return fetches.Records(), nil
}

// Tail implements [topics.Bus].
func (b *Bus) Tail(ctx context.Context, t topics.Topic, fromStart bool) iter.Seq2[topics.Message, error] {
	return func(yield func(topics.Message, error) bool) {
		if err := b.tail(ctx, t, fromStart, yield); err != nil && ctx.Err() == nil {
			yield(topics.Message{}, err)
		}
	}
}

func (b *Bus) tail(ctx context.Context, t topics.Topic, fromStart bool, yield func(topics.Message, error) bool) error {
	l, err := b.layout(ctx, t)
	if err != nil {
		return err
	}
	start := kgo.NewOffset().AtEnd()
	if fromStart {
		start = kgo.NewOffset().AtStart()
	}
	reader, err := b.newReader(t, kgo.ConsumeStartOffset(start))
	if err != nil {
		return err
	}
	defer reader.Close()
	for ctx.Err() == nil {
		polling, cancel := l.during(ctx)
		records, err := b.poll(polling, reader, batchMessages)
		cancel()
		if err != nil {
			return err
		}
		for _, r := range records {
			if !yield(message(r), nil) {
				return nil
			}
		}
		if next := b.layouts.get(t); next.id != l.id {
			reader.Close()
			return b.tail(ctx, t, true, yield)
		} else if next != l {
			l = next
			reader.ForceMetadataRefresh()
		}
	}
	return nil
}
