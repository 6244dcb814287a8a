package bustest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"trawl/topics"
)

// Key returns the key of the message with this number.
func Key(number int) string { return fmt.Sprint("key-", number%61) }

// Publish sends the messages numbered from first up to, but not including, end.
func Publish(t *testing.T, bus topics.Bus, topic topics.Topic, first, end int) {
	t.Helper()
	var msgs []topics.Message
	for i := first; i < end; i++ {
		msgs = append(msgs, topics.Message{Key: []byte(Key(i)), Value: fmt.Append(nil, i)})
	}
	if err := bus.Publish(t.Context(), topic, msgs...); err != nil {
		t.Fatal(err)
	}
}

// Lag returns the lag of a topic's group.
func Lag(t *testing.T, bus topics.Bus, topic topics.Topic) int64 {
	t.Helper()
	offsets, err := bus.Offsets(t.Context(), topic)
	if err != nil {
		t.Fatal(err)
	}
	return topics.Lag(offsets)
}

// Drained waits until a topic's group has committed everything.
func Drained(t *testing.T, bus topics.Bus, topic topics.Topic) {
	t.Helper()
	Eventually(t, "the lag is zero", func() bool { return Lag(t, bus, topic) == 0 })
}

// Eventually polls, since a broker has no fake clock. Its limit only turns a hang into a message.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// A Member is a running subscription.
type Member struct {
	topics.Subscription
	// Stop ends it and returns what Run did. The test's end calls it too.
	Stop func() error
}

// Join runs a new member of a topic's group.
func Join(t *testing.T, bus topics.Bus, topic topics.Topic, parallel int, handle topics.Handler) *Member {
	sub := bus.Subscribe(topic)
	return &Member{sub, background(t, func(ctx context.Context) error { return sub.Run(ctx, parallel, handle) })}
}

// Watch tails a topic until the test ends.
func Watch(t *testing.T, bus topics.Bus, topic topics.Topic, fromStart bool) *Inbox {
	in := new(Inbox)
	background(t, func(ctx context.Context) error {
		for m, err := range bus.Tail(ctx, topic, fromStart) {
			if err != nil {
				return err
			}
			_ = in.Take(ctx, []topics.Message{m})
		}
		return nil
	})
	return in
}

func background(t *testing.T, run func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
	return stop
}

// An Inbox collects messages.
type Inbox struct {
	mu   sync.Mutex
	msgs []topics.Message
	seen map[string]bool
}

// Take is a [topics.Handler] that never fails.
func (in *Inbox) Take(_ context.Context, batch []topics.Message) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.seen == nil {
		in.seen = map[string]bool{}
	}
	for _, m := range batch {
		in.msgs, in.seen[string(m.Value)] = append(in.msgs, m), true
	}
	return nil
}

// Messages returns what has come so far.
func (in *Inbox) Messages() []topics.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.msgs)
}

// AwaitAll waits for the messages that [Publish] sends for these numbers.
func (in *Inbox) AwaitAll(t *testing.T, first, end int) {
	t.Helper()
	Eventually(t, fmt.Sprintf("messages %d to %d have come", first, end-1), func() bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		for first < end && in.seen[strconv.Itoa(first)] {
			first++
		}
		return first == end
	})
}
