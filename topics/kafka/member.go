package kafka

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"trawl/topics"
)

const (
	// sessionTimeout is how long a dead member keeps its partitions. Brokers refuse less than six seconds by default.
	sessionTimeout = 7 * time.Second
	// heartbeat is how soon members hear of a newcomer. It goes on while handlers block.
	heartbeat = 250 * time.Millisecond
	// handover is how long a rebalance waits for batches in hand. What takes longer is delivered again.
	handover = 3 * time.Second
	// commitInterval is the least time between two commits.
	commitInterval = 50 * time.Millisecond
	// topUpWait is how long a member that is behind waits to fill a small batch.
	topUpWait = 5 * time.Millisecond
)

// Subscribe implements [topics.Bus].
func (b *Bus) Subscribe(t topics.Topic) topics.Subscription { return b.SubscribeAs(t, b.group(t)) }

// SubscribeAs returns a new member of a group that is not trawl's. A new group begins with the oldest message.
func (b *Bus) SubscribeAs(t topics.Topic, group string) topics.Subscription {
	return &member{bus: b, topic: t, group: group}
}

type member struct {
	bus     *Bus
	topic   topics.Topic
	group   string
	session atomic.Pointer[session]
}

// byKey is made once, as that seeds a random generator. It keeps no state for records that have a key.
var byKey = partitioner.ForTopic("")

func (m *member) Owns(key string) bool {
	s := m.session.Load()
	if s == nil || s.layout.outdated() {
		return false
	}
	partition := byKey.Partition(&kgo.Record{Key: []byte(key)}, s.layout.partitions)
	return s.progress.owns(int32(partition))
}

func (m *member) Run(ctx context.Context, parallel int, handle topics.Handler) error {
	for ctx.Err() == nil {
		l, err := m.bus.layout(ctx, m.topic)
		if err == nil {
			s := &session{member: m, layout: l, progress: newProgress()}
			m.session.Store(s)
			err = s.run(ctx, max(1, parallel), handle)
			m.session.Store(nil)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// A session is a member's stay in its group while the topic's layout lasts.
type session struct {
	*member
	layout   *layout
	progress *progress
	stale    []int32 // see findStale
	// committing is held from reading the progress until the broker answers, so that no commit outlives its partition.
	committing sync.Mutex
}

func (s *session) run(ctx context.Context, parallel int, handle topics.Handler) error {
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	client, err := s.bus.newReader(s.topic,
		kgo.WithContext(connected), kgo.ConsumerGroup(s.group), kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(heartbeat),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.KeepControlRecords(),
		kgo.OnOffsetsFetched(s.findStale), kgo.AdjustFetchOffsetsFn(s.dropStale),
		kgo.OnPartitionsAssigned(s.assigned), kgo.OnPartitionsRevoked(s.revoked), kgo.OnPartitionsLost(s.lost),
	)
	if err != nil {
		return err
	}
	var committer sync.WaitGroup
	committer.Go(func() { s.commitPromptly(connected, client) })

	err = s.consume(ctx, client, parallel, handle)

	giveUp := time.AfterFunc(handover, disconnect) // on a broker that does not answer
	defer giveUp.Stop()
	s.commit(connected, client)
	client.CloseAllowingRebalance()
	disconnect()
	committer.Wait()
	return err
}

// consume polls only when a handler is free, so that a backlog waits in Kafka and not in memory.
func (s *session) consume(ctx context.Context, client *kgo.Client, parallel int, handle topics.Handler) error {
	handlers, ctx := errgroup.WithContext(ctx)
	polling, cancel := s.layout.during(ctx)
	defer cancel()
	busy := make(chan struct{}, parallel)
	for polling.Err() == nil {
		behind := len(busy) == parallel
		select {
		case busy <- struct{}{}:
		case <-polling.Done():
			continue
		}
		msgs, spans, err := s.next(polling, client, behind)
		handlers.Go(func() error {
			if err == nil && len(msgs) > 0 {
				err = handle(ctx, msgs)
			}
			s.progress.finish(spans, err == nil)
			if err == nil {
				<-busy
			}
			return err
		})
	}
	return handlers.Wait()
}

// next polls for a batch, and enters it in the progress before a rebalance can take its partitions.
func (s *session) next(ctx context.Context, client *kgo.Client, behind bool) ([]topics.Message, []*span, error) {
	defer client.AllowRebalance()
	records, err := s.bus.poll(ctx, client, batchMessages)
	// The client fetches once ahead, at the first message to arrive. What came after it is one more fetch away.
	if err == nil && behind && len(records) < batchMessages/2 && size(records) < fetchBytes/4 {
		ctx, cancel := context.WithTimeout(ctx, topUpWait)
		defer cancel()
		var more []*kgo.Record
		more, err = s.bus.poll(ctx, client, batchMessages-len(records))
		records = append(records, more...)
	}
	msgs := make([]topics.Message, 0, len(records))
	for _, r := range records {
		if !r.Attrs.IsControl() { // the end of a seed producer's transaction, which only needs committing
			msgs = append(msgs, message(r))
		}
	}
	return msgs, s.progress.begin(records), err
}

func size(records []*kgo.Record) (bytes int) {
	for _, r := range records {
		bytes += len(r.Value)
	}
	return bytes
}

func (s *session) assigned(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	s.progress.add(partitions[s.bus.name(s.topic)])
}

func (s *session) revoked(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
	if len(partitions) == 0 {
		return
	}
	s.progress.awaitIdle(ctx, partitions[s.bus.name(s.topic)], handover)
	s.commit(ctx, client)
	s.lost(ctx, client, partitions)
}

func (s *session) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	s.committing.Lock()
	defer s.committing.Unlock()
	s.progress.remove(partitions[s.bus.name(s.topic)])
}
