// Package scheduler brings work into crawls: it starts iterations on schedule, seeds them, drives their sequences
// and consumes the seeds topic. Any number of schedulers may run, and any of them may die at any point.
package scheduler

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/topics"
)

const (
	role = "scheduler"

	pollInterval = 200 * time.Millisecond
	idleInterval = 5 * time.Second // between looks at an iteration that needed nothing
	planAge      = time.Second     // how soon work in hand notices a pause, a cancel or a new spec
)

// Config holds what a scheduler needs.
type Config struct {
	stage.Env
	Frontier *frontier.Frontier
	NoTicks  bool // start no iteration on schedule
}

// A Scheduler is the service.
type Scheduler struct {
	env      stage.Env
	frontier *frontier.Frontier
	noTicks  bool
	wake     chan struct{}
}

// New returns a scheduler.
func New(c Config) *Scheduler {
	return &Scheduler{env: c.Env, frontier: c.Frontier, noTicks: c.NoTicks, wake: make(chan struct{}, 1)}
}

// Wake makes the scheduler look at every crawl now, which spares a starter in the same process the wait for a poll.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run works until ctx ends.
func (s *Scheduler) Run(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		seeds := stage.Consumer[seed]{Topic: topics.Seeds, Decode: decodeSeed, Handle: s.takeSeeds}
		return seeds.Run(ctx, s.env, s.env.Bus.Subscribe(topics.Seeds))
	})
	g.Go(func() error { s.watch(ctx); return nil })
	return g.Wait()
}

// A watched crawl is what a scheduler remembers between polls. All of it can be forgotten.
type watched struct {
	clock clock
	busy  atomic.Bool // a goroutine is feeding it

	// Its latest iteration was last looked at then, with this number and revision.
	looked           time.Time
	number, revision int
}

// watch polls the crawls. Each is fed by a goroutine of its own, so that a million seeds delay no other crawl.
func (s *Scheduler) watch(ctx context.Context) {
	var feeders sync.WaitGroup
	defer feeders.Wait()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	known := map[uuid.UUID]*watched{}
	for woken := false; ; {
		var crawls []store.Crawl
		if s.env.Retry(ctx, role, func() (err error) { crawls, err = store.Crawls(s.env.Store).All(ctx); return err }) != nil {
			return
		}
		current := make(map[uuid.UUID]*watched, len(crawls))
		for _, c := range crawls {
			w := known[c.ID]
			if w == nil {
				w = new(watched)
			}
			if current[c.ID] = w; c.Removing {
				continue
			}
			if !s.noTicks {
				c = s.tick(ctx, c, &w.clock)
			}
			if w.claim(c, woken) {
				feeders.Go(func() {
					defer w.busy.Store(false)
					_ = s.env.Retry(ctx, role, func() error { return s.feed(ctx, c) }) // fails only when ctx ends
				})
			}
		}
		known = current
		select {
		case <-ticker.C:
			woken = false
		case <-s.wake:
			woken = true
		case <-ctx.Done():
			return
		}
	}
}

// claim reports whether the crawl's latest iteration should be looked at now, and if so marks it busy.
func (w *watched) claim(c store.Crawl, woken bool) bool {
	if woken || c.Latest.Number != w.number || c.Revision != w.revision {
		w.looked = time.Time{}
	}
	if c.Latest.Number == 0 || time.Since(w.looked) < idleInterval || !w.busy.CompareAndSwap(false, true) {
		return false
	}
	w.looked, w.number, w.revision = time.Now(), c.Latest.Number, c.Revision
	return true
}

// errStale ends work on a run that has stopped, or whose spec has changed.
var errStale = errors.New("the plan is out of date")

// feed gives a crawl's latest iteration its seeds, and then the ids of its sequence.
func (s *Scheduler) feed(ctx context.Context, c store.Crawl) error {
	it, err := frontier.Edit(ctx, s.env.Store, c, c.Latest.Number, nil)
	if err != nil || it.Phase != store.Running || it.Seeded && !it.Sequencing {
		return unlessOver(err)
	}
	p, err := s.env.Plans.Get(ctx, store.Run{Crawl: c.ID, Iteration: it.Number}, 0)
	if err == nil && !it.Seeded {
		if err = s.seed(ctx, p); err == nil {
			p, err = s.refresh(ctx, p, 0)
		}
	}
	if err == nil && it.Sequencing {
		err = s.drive(ctx, p)
	}
	return unlessOver(err)
}

// unlessOver drops the errors which mean that there is nothing left to do.
func unlessOver(err error) error {
	if errors.Is(err, errStale) || errors.Is(err, plan.ErrGone) || errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// refresh returns a recent plan of p's run, or errStale.
func (s *Scheduler) refresh(ctx context.Context, p *plan.Plan, maxAge time.Duration) (*plan.Plan, error) {
	now, err := s.env.Plans.Get(ctx, p.Run, maxAge)
	if err == nil && (now.Iteration.Phase != store.Running || now.Crawl.Revision != p.Crawl.Revision) {
		return nil, errStale
	}
	return now, err
}

// edit changes the iteration of p.
func (s *Scheduler) edit(ctx context.Context, p *plan.Plan, change func(*store.Iteration) error) error {
	_, err := frontier.Edit(ctx, s.env.Store, p.Crawl, p.Run.Iteration, change)
	return err
}
