package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"trawl/topics"
)

// A commit's metadata names the topic's id. Brokers before 4.2 take commits by name, so a late one for a deleted topic
// would otherwise skip the first messages of its successor.
const stampPrefix = "topic-id="

func (l *layout) stamp() string { return stampPrefix + hex.EncodeToString(l.id[:]) }

// stale reports whether a commit was meant for an earlier topic of this name. One made by Kafka's tools never is.
func (l *layout) stale(metadata string) bool {
	return strings.HasPrefix(metadata, stampPrefix) && metadata != l.stamp()
}

// Offsets implements [topics.Bus]. It gives every partition or an error.
// Both offsets start again from zero if the topic is deleted.
func (b *Bus) Offsets(ctx context.Context, t topics.Topic) ([]topics.Offset, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		offsets, err := b.offsets(ctx, t)
		if err == nil {
			return offsets, nil
		}
		if !kerr.IsRetriable(err) || !pause(ctx, attempt) {
			return nil, fmt.Errorf("read the offsets of %s: %w", b.name(t), err)
		}
	}
}

func (b *Bus) offsets(ctx context.Context, t topics.Topic) ([]topics.Offset, error) {
	if err := b.refresh(ctx); err != nil {
		return nil, err
	}
	l, err := b.layout(ctx, t)
	if err != nil {
		return nil, err
	}
	// The ends are read last, so that no true commit is beyond them.
	commits, err := b.admin.FetchOffsets(ctx, b.group(t))
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, err
	}
	name := b.name(t)
	starts, err := b.admin.ListStartOffsets(ctx, name)
	if err != nil {
		return nil, err
	}
	ends, err := b.admin.ListEndOffsets(ctx, name)
	if err != nil {
		return nil, err
	}
	offsets := make([]topics.Offset, max(l.partitions, len(ends[name])))
	for p := range offsets {
		start, end, commit := listed(starts, name, p), listed(ends, name, p), commits[name][int32(p)]
		if err := cmp.Or(start.Err, end.Err, commit.Err); err != nil {
			return nil, fmt.Errorf("partition %d: %w", p, err)
		}
		// Where there is no commit, or one outside the log, a member begins at the start.
		if commit.At < start.Offset || commit.At > end.Offset || l.stale(commit.Metadata) {
			commit.At = start.Offset
		}
		offsets[p] = topics.Offset{Partition: p, Committed: commit.At, End: end.Offset}
	}
	return offsets, nil
}

func listed(all kadm.ListedOffsets, name string, partition int) kadm.ListedOffset {
	o, ok := all.Lookup(name, int32(partition))
	if !ok {
		o.Err = kerr.UnknownTopicOrPartition
	}
	return o
}
