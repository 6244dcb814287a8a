package kafka

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"trawl/internal/bustest"
	"trawl/topics"
)

// A test binary that is given a namespace in this variable becomes a member that takes messages and never finishes them.
const doomedMember = "TRAWL_TEST_DOOMED_MEMBER"

func TestMain(m *testing.M) {
	namespace := os.Getenv(doomedMember)
	if namespace == "" {
		os.Exit(m.Run())
	}
	bus, err := Open(context.Background(), Config{Brokers: strings.Split(os.Getenv("TRAWL_TEST_KAFKA"), ","), Namespace: namespace})
	if err == nil {
		err = bus.Subscribe(topics.Frontier).Run(context.Background(), 1, func(context.Context, []topics.Message) error {
			fmt.Println("holding a batch")
			select {}
		})
	}
	panic(err)
}

func TestAKilledMembersMessagesGoToAnother(t *testing.T) {
	t.Parallel()
	c := config(t)
	bus := migrated(t, c)
	bustest.Publish(t, bus, topics.Frontier, 0, 200)
	doomed := exec.CommandContext(t.Context(), os.Args[0])
	doomed.Env = append(os.Environ(), doomedMember+"="+c.Namespace)
	out, err := doomed.StdoutPipe()
	check(t, err)
	check(t, doomed.Start())
	_, err = out.Read(make([]byte, 1))
	check(t, err)
	check(t, doomed.Process.Kill())
	_ = doomed.Wait()

	var got bustest.Inbox
	bustest.Join(t, bus, topics.Frontier, 1, got.Take)
	got.AwaitAll(t, 0, 200)
	bustest.Drained(t, bus, topics.Frontier)
}

// awaitShares waits until every key has one owner, and every member some keys.
func awaitShares(t *testing.T, members ...*bustest.Member) {
	t.Helper()
	bustest.Eventually(t, "the members share the keys", func() bool {
		shares := make([]int, len(members))
		for key := range 61 {
			owners := 0
			for i, m := range members {
				if m.Owns(bustest.Key(key)) {
					owners, shares[i] = owners+1, shares[i]+1
				}
			}
			if owners != 1 {
				return false
			}
		}
		return !slices.Contains(shares, 0)
	})
}

func TestOwnsFollowsAddedPartitions(t *testing.T) {
	t.Parallel()
	c := config(t)
	bus := migrated(t, c)
	var inboxes [2]bustest.Inbox
	var members []*bustest.Member
	for i := range inboxes {
		members = append(members, bustest.Join(t, bus, topics.Frontier, 1, inboxes[i].Take))
	}
	awaitShares(t, members...)
	operator := open(t, c)
	check(t, operator.Migrate(t.Context(), 7, 0))
	check(t, operator.Migrate(t.Context(), 2, 0))
	check(t, operator.Close())
	offsets, err := bus.Offsets(t.Context(), topics.Frontier)
	if err != nil || len(offsets) != 7 {
		t.Fatalf("got %d partitions, %v", len(offsets), err)
	}
	awaitShares(t, members...)

	bustest.Publish(t, bus, topics.Frontier, 0, 200)
	bustest.Drained(t, bus, topics.Frontier)
	for i, m := range members {
		for _, msg := range inboxes[i].Messages() {
			if !m.Owns(string(msg.Key)) {
				t.Fatalf("member %d got %s, which it does not own", i, msg.Key)
			}
		}
	}
}

func TestABlockedHandlerNeitherHoldsUpNorUndoesARebalance(t *testing.T) {
	t.Parallel()
	bus := migrated(t, config(t))
	bustest.Publish(t, bus, topics.RawPage, 0, 200)
	var held, got bustest.Inbox
	release := make(chan struct{})
	slow := bustest.Join(t, bus, topics.RawPage, 1, func(ctx context.Context, batch []topics.Message) error {
		_ = held.Take(ctx, batch)
		select {
		case <-release:
		case <-ctx.Done():
		}
		return nil
	})
	bustest.Eventually(t, "a batch is held", func() bool { return len(held.Messages()) > 0 })
	awaitShares(t, slow, bustest.Join(t, bus, topics.RawPage, 1, got.Take))
	bustest.Publish(t, bus, topics.RawPage, 200, 400)
	bustest.Eventually(t, "the newcomer commits", func() bool { return bustest.Lag(t, bus, topics.RawPage) < 300 })
	close(release)
	bustest.Drained(t, bus, topics.RawPage)
	check(t, got.Take(t.Context(), held.Messages()))
	got.AwaitAll(t, 0, 400)
}

func TestWorkersOutliveTheirTopics(t *testing.T) {
	t.Parallel()
	c := config(t)
	producer := migrated(t, c)
	worker := open(t, c)
	var got bustest.Inbox
	bustest.Join(t, worker, topics.RawPage, 2, got.Take)
	tailed := bustest.Watch(t, worker, topics.RawPage, true)
	for round := range 3 {
		if round > 0 {
			check(t, open(t, c).DeleteTopics(t.Context()))
			bustest.Eventually(t, "the topic is new", func() bool { // by another bus, so that the producer is caught unawares
				offsets, err := worker.Offsets(t.Context(), topics.RawPage)
				return err == nil && len(offsets) == 4 && !slices.ContainsFunc(offsets, func(o topics.Offset) bool { return o.End > 0 })
			})
		}
		bustest.Publish(t, producer, topics.RawPage, round*300, (round+1)*300)
		got.AwaitAll(t, 0, (round+1)*300)
		tailed.AwaitAll(t, 0, (round+1)*300)
		bustest.Drained(t, producer, topics.RawPage)
	}
}

func TestTopicsDeletedUnderLoad(t *testing.T) {
	t.Parallel()
	c := config(t)
	bus, worker, operator := migrated(t, c), open(t, c), open(t, c)
	var got bustest.Inbox
	bustest.Join(t, bus, topics.RawPage, 2, got.Take)
	bustest.Join(t, worker, topics.RawPage, 2, got.Take)
	first, sent := bus.layouts.get(topics.RawPage), 0
	send := func() {
		bustest.Publish(t, bus, topics.RawPage, sent, sent+100)
		sent += 100
	}
	bustest.Eventually(t, "messages flow", func() bool { send(); return len(got.Messages()) > 0 })
	deleted := make(chan error, 1)
	go func() { deleted <- operator.DeleteTopics(t.Context()) }()
	for !first.outdated() {
		send()
	}
	check(t, <-deleted)
	send()
	got.AwaitAll(t, sent-100, sent)
	bustest.Drained(t, bus, topics.RawPage)
}

func TestCommitsThatDoNotApply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		commit kadm.Offset
		first  int
	}{
		"for a deleted topic": {kadm.Offset{At: 6, Metadata: new(layout).stamp()}, 0},
		"beyond the end":      {kadm.Offset{At: 1000}, 0},
		"but an operator's":   {kadm.Offset{At: 6}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			bus := migrated(t, config(t))
			c.commit.Topic, c.commit.LeaderEpoch = bus.name(topics.Seeds), -1
			producer, err := bus.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
			check(t, err)
			defer producer.Close()
			for i := range 10 {
				check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: c.commit.Topic, Value: fmt.Append(nil, i)}).FirstErr())
			}
			check(t, bus.admin.CommitAllOffsets(t.Context(), bus.group(topics.Seeds), kadm.OffsetsList{c.commit}.Offsets()))
			if lag := bustest.Lag(t, bus, topics.Seeds); lag != int64(10-c.first) {
				t.Errorf("lag is %d", lag)
			}
			var got bustest.Inbox
			bustest.Join(t, bus, topics.Seeds, 1, got.Take)
			got.AwaitAll(t, c.first, 10)
			if n := len(got.Messages()); n != 10-c.first {
				t.Errorf("got %d messages", n)
			}
		})
	}
}

func TestATransactionLeavesNoLag(t *testing.T) {
	t.Parallel()
	bus := migrated(t, config(t))
	producer, err := bus.newClient(kgo.TransactionalID(bus.namespace))
	check(t, err)
	defer producer.Close()
	check(t, producer.BeginTransaction())
	check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: bus.name(topics.Seeds), Value: []byte("0")}).FirstErr())
	check(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	var got bustest.Inbox
	bustest.Join(t, bus, topics.Seeds, 1, got.Take)
	bustest.Drained(t, bus, topics.Seeds)
	if msgs := got.Messages(); len(msgs) != 1 {
		t.Errorf("got %q", msgs)
	}
}
