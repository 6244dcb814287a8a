// Package bustest is the conformance suite for implementations of [topics.Bus].
package bustest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"trawl/topics"
)

// Run tests a bus. open returns an empty one, and arranges for it to be closed.
func Run(t *testing.T, open func(*testing.T) topics.Bus) {
	for name, test := range map[string]func(*testing.T, topics.Bus){
		"KeepsTheOrderOfAKey":               keepsTheOrderOfAKey,
		"KeepsTopicsApart":                  keepsTopicsApart,
		"CarriesTheLargestMessages":         carriesTheLargestMessages,
		"CommitsOnlyTheFinishedPrefix":      commitsOnlyTheFinishedPrefix,
		"DeliversAFailedBatchAgain":         deliversAFailedBatchAgain,
		"CommitsWhatFinishesDuringShutdown": commitsWhatFinishesDuringShutdown,
		"LosesNothingAsMembersComeAndGo":    losesNothingAsMembersComeAndGo,
		"TailsApartFromTheGroup":            tailsApartFromTheGroup,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

func keepsTheOrderOfAKey(t *testing.T, bus topics.Bus) {
	const n = 5000
	Publish(t, bus, topics.Frontier, 0, n)
	if lag := Lag(t, bus, topics.Frontier); lag != n {
		t.Errorf("lag before any member is %d, want %d", lag, n)
	}
	var got Inbox
	m := Join(t, bus, topics.Frontier, 1, got.Take)
	Drained(t, bus, topics.Frontier)
	last := map[string]int{}
	for _, msg := range got.Messages() {
		number, _ := strconv.Atoi(string(msg.Value))
		if previous, ok := last[string(msg.Key)]; ok && previous >= number {
			t.Fatalf("key %s: %d came after %d", msg.Key, number, previous)
		}
		last[string(msg.Key)] = number
		if !m.Owns(string(msg.Key)) {
			t.Fatalf("the only member does not own %s", msg.Key)
		}
	}
	got.AwaitAll(t, 0, n)
}

func keepsTopicsApart(t *testing.T, bus topics.Bus) {
	for i, topic := range topics.All {
		Publish(t, bus, topic, 0, i)
	}
	for i, topic := range topics.All {
		if lag := Lag(t, bus, topic); lag != int64(i) {
			t.Errorf("%s holds %d messages, want %d", topic, lag, i)
		}
	}
}

// The batch is larger than any buffer on the way.
func carriesTheLargestMessages(t *testing.T, bus topics.Bus) {
	largest := topics.Message{Key: []byte("k"), Value: bytes.Repeat([]byte{0xff}, topics.MaxMessage-1)}
	var got Inbox
	Join(t, bus, topics.RawPage, 2, got.Take)
	if err := bus.Publish(t.Context(), topics.RawPage, slices.Repeat([]topics.Message{largest}, 24)...); err != nil {
		t.Fatal(err)
	}
	Drained(t, bus, topics.RawPage)
	if msgs := got.Messages(); len(msgs) != 24 || !bytes.Equal(msgs[23].Value, largest.Value) {
		t.Errorf("got %d messages, want 24 whole ones", len(msgs))
	}
	if bus.Publish(t.Context(), topics.RawPage, topics.Message{Key: []byte("kk"), Value: largest.Value}) == nil {
		t.Error("a message over the limit was taken")
	}
}

func commitsOnlyTheFinishedPrefix(t *testing.T, bus topics.Bus) {
	var got Inbox
	release := make(chan struct{})
	m := Join(t, bus, topics.RawPage, 2, func(ctx context.Context, batch []topics.Message) error {
		_ = got.Take(ctx, batch)
		if string(batch[0].Value) == "1" {
			<-release
		}
		return nil
	})
	for i := range 5 {
		if err := bus.Publish(t.Context(), topics.RawPage, topics.Message{Key: []byte("k"), Value: fmt.Append(nil, i)}); err != nil {
			t.Fatal(err)
		}
		got.AwaitAll(t, i, i+1)
	}
	Eventually(t, "the first message is committed", func() bool { return Lag(t, bus, topics.RawPage) <= 4 })
	if lag := Lag(t, bus, topics.RawPage); lag != 4 {
		t.Errorf("lag is %d with the second of 5 messages unfinished, want 4", lag)
	}
	close(release)
	Drained(t, bus, topics.RawPage)
	if err := m.Stop(); err != nil {
		t.Errorf("Run returned %v when its context ended", err)
	}
}

func deliversAFailedBatchAgain(t *testing.T, bus topics.Bus) {
	Publish(t, bus, topics.Seeds, 0, 100)
	broken := errors.New("broken")
	err := bus.Subscribe(topics.Seeds).Run(t.Context(), 3, func(context.Context, []topics.Message) error { return broken })
	if !errors.Is(err, broken) {
		t.Fatalf("Run returned %v, want the handler's error", err)
	}
	if lag := Lag(t, bus, topics.Seeds); lag != 100 {
		t.Errorf("lag is %d, want 100", lag)
	}
	var got Inbox
	Join(t, bus, topics.Seeds, 1, got.Take)
	got.AwaitAll(t, 0, 100)
	Drained(t, bus, topics.Seeds)
}

func commitsWhatFinishesDuringShutdown(t *testing.T, bus topics.Bus) {
	Publish(t, bus, topics.DeadLetter, 0, 1)
	var got Inbox
	m := Join(t, bus, topics.DeadLetter, 1, func(ctx context.Context, batch []topics.Message) error {
		_ = got.Take(ctx, batch)
		<-ctx.Done()
		return nil
	})
	got.AwaitAll(t, 0, 1)
	if err := m.Stop(); err != nil {
		t.Fatal(err)
	}
	if lag := Lag(t, bus, topics.DeadLetter); lag != 0 {
		t.Errorf("lag is %d after Run returned, want 0", lag)
	}
}

// A member that leaves in good order hands over exactly, so nothing is doubled either.
func losesNothingAsMembersComeAndGo(t *testing.T, bus topics.Bus) {
	var (
		got     Inbox
		members []*Member
		sent    int
	)
	for range 4 {
		var served atomic.Bool
		members = append(members, Join(t, bus, topics.ParsedRecord, 2, func(ctx context.Context, batch []topics.Message) error {
			served.Store(true)
			return got.Take(ctx, batch)
		}))
		Eventually(t, "the new member gets work", func() bool {
			Publish(t, bus, topics.ParsedRecord, sent, sent+600)
			sent += 600
			return served.Load()
		})
		if len(members) > 2 {
			if err := members[len(members)-3].Stop(); err != nil {
				t.Fatal(err)
			}
		}
	}
	Drained(t, bus, topics.ParsedRecord)
	got.AwaitAll(t, 0, sent)
	if n := len(got.Messages()); n != sent {
		t.Errorf("%d messages were handled, want %d", n, sent)
	}
}

func tailsApartFromTheGroup(t *testing.T, bus topics.Bus) {
	Publish(t, bus, topics.Seeds, 0, 10)
	old, recent := Watch(t, bus, topics.Seeds, true), Watch(t, bus, topics.Seeds, false)
	sent := 10
	Eventually(t, "the tail shows a new message", func() bool {
		Publish(t, bus, topics.Seeds, sent, sent+1)
		sent++
		return len(recent.Messages()) > 0
	})
	old.AwaitAll(t, 0, sent)
	if first, _ := strconv.Atoi(string(recent.Messages()[0].Value)); first < 10 {
		t.Errorf("a tail from the end showed message %d", first)
	}
	if lag := Lag(t, bus, topics.Seeds); lag != int64(sent) {
		t.Errorf("lag is %d after tailing, want %d", lag, sent)
	}
}
