package chaos

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"trawl/internal/store"
	"trawl/schemas"
	"trawl/topics"
)

// A step is the moment before or after one kind of write by one service.
type step struct {
	name  string // such as fetcher.Change
	after bool
}

// readsHugePage is the one step that is no write.
const readsHugePage = "parser.Blob"

// An agent is one service in one life.
type agent struct {
	life *life
	role string
}

func (a agent) write(name string, do func() error) error {
	name = a.role + "." + name
	if err := a.life.reach(step{name, false}); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return a.life.reach(step{name, true})
}

// writeSome is write for a batch, which may be empty.
func (a agent) writeSome(name string, size int, do func() error) error {
	if size == 0 {
		return do()
	}
	return a.write(name, do)
}

// A faultyStore lets a scenario in at each write that a crawl makes.
type faultyStore struct {
	store.Store
	agent
}

func (s faultyStore) SwapDoc(ctx context.Context, set store.SetKey, old int64, doc store.Doc) (swapped bool, err error) {
	kind, _, _ := strings.Cut(set.Name, "/")
	err = s.write("SwapDoc."+kind, func() (err error) {
		swapped, err = s.Store.SwapDoc(ctx, set, old, doc)
		return err
	})
	return swapped && err == nil, err
}

func (s faultyStore) Change(ctx context.Context, run store.Run, ids []store.ID, edit func(int, *store.Record) bool) ([]store.Record, error) {
	var changed []store.Record
	err := s.writeSome("Change", len(ids), func() (err error) {
		changed, err = s.Store.Change(ctx, run, ids, edit)
		for _, r := range changed {
			if r.State != store.Queued && !s.life.dead.Load() {
				s.life.site.noteStored(r.URL)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return changed, nil
}

func (s faultyStore) Park(ctx context.Context, lanes []store.Lane, chunks []store.Chunk) error {
	name := "Park.progress"
	if len(chunks) > 0 {
		name = "Park.chunks"
	}
	return s.write(name, func() error { return s.Store.Park(ctx, lanes, chunks) })
}

func (s faultyStore) PutCells(ctx context.Context, c store.CrawlRef, cells []store.Cell, durable bool) error {
	return s.writeSome("PutCells", len(cells), func() error { return s.Store.PutCells(ctx, c, cells, durable) })
}

func (s faultyStore) IndexRows(ctx context.Context, c store.CrawlRef, rows []string) error {
	return s.writeSome("IndexRows", len(rows), func() error { return s.Store.IndexRows(ctx, c, rows) })
}

func (s faultyStore) PutBlobs(ctx context.Context, c store.CrawlRef, blobs []store.Blob) error {
	return s.writeSome("PutBlobs", len(blobs), func() error { return s.Store.PutBlobs(ctx, c, blobs) })
}

func (s faultyStore) PutRows(ctx context.Context, c store.CrawlRef, pages []store.PageRows) error {
	return s.writeSome("PutRows", len(pages), func() error { return s.Store.PutRows(ctx, c, pages) })
}

func (s faultyStore) Blob(ctx context.Context, c store.CrawlRef, key string) ([]byte, error) {
	data, err := s.Store.Blob(ctx, c, key)
	if s.role == "parser" && len(data) > schemas.MaxInline {
		err = s.life.reach(step{readsHugePage, true})
	}
	return data, err
}

// Tally takes time, since the sweeper rests in proportion to that and would otherwise poll without a break.
func (s faultyStore) Tally(ctx context.Context, run store.Run) (store.Tally, error) {
	time.Sleep(2 * time.Millisecond)
	return s.Store.Tally(ctx, run)
}

// A faultyBus lets a scenario in at each message that is published, and before each offset that is committed.
type faultyBus struct {
	topics.Bus
	agent
}

func (b faultyBus) Publish(ctx context.Context, t topics.Topic, msgs ...topics.Message) error {
	return b.writeSome("Publish."+string(t), len(msgs), func() error { return b.Bus.Publish(ctx, t, msgs...) })
}

func (b faultyBus) Subscribe(t topics.Topic) topics.Subscription {
	return faultyMember{b.Bus.Subscribe(t), b.agent}
}

type faultyMember struct {
	topics.Subscription
	agent
}

// Run delivers a batch again if its commit fails.
func (m faultyMember) Run(ctx context.Context, parallel int, handle topics.Handler) error {
	return m.Subscription.Run(ctx, parallel, func(ctx context.Context, batch []topics.Message) error {
		for {
			if err := handle(ctx, batch); err != nil {
				return err
			}
			if err := m.write("Commit", func() error { return nil }); err == nil || m.life.dead.Load() {
				return err
			}
		}
	})
}

// A carelessBus drops a fifth of all messages, doubles a fifth, and holds some copies back for up to ten seconds.
type carelessBus struct {
	topics.Bus
	mu     sync.Mutex
	random *rand.Rand
}

func careless(random *rand.Rand) func(topics.Bus) topics.Bus {
	return func(b topics.Bus) topics.Bus { return &carelessBus{Bus: b, random: random} }
}

func (b *carelessBus) Publish(ctx context.Context, t topics.Topic, msgs ...topics.Message) error {
	var prompt []topics.Message
	b.mu.Lock()
	for _, m := range msgs {
		for range []int{0, 1, 1, 1, 2}[b.random.IntN(5)] {
			if b.random.IntN(3) > 0 {
				prompt = append(prompt, m)
				continue
			}
			time.AfterFunc(upTo(b.random, 10*time.Second), func() { _ = b.Bus.Publish(context.WithoutCancel(ctx), t, m) })
		}
	}
	b.mu.Unlock()
	return b.Bus.Publish(ctx, t, prompt...)
}
