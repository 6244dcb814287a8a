// Package sweeper is the service that makes every other one safe to lose. It retries failures, reissues lost work,
// closes iterations, delivers notices and frees what a spec no longer keeps.
//
// Sweepers share out the crawls as their group shares out keys. That only saves work: each of its steps is
// a compare-and-set, or is harmless when done twice.
package sweeper

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"trawl/internal/notify"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/schemas"
	"trawl/topics"
)

// Config configures a Sweeper.
type Config struct {
	stage.Env
	Pages *webtable.Table
	Send  func(context.Context, spec.Notify, notify.Message) error
}

// A Sweeper consumes the dead-letter topic and watches over the crawls.
type Sweeper struct {
	Config
	member  topics.Subscription
	delays  delays
	watched watchList
	outbox  outbox
}

// New returns a sweeper.
func New(c Config) *Sweeper {
	return &Sweeper{Config: c, member: c.Bus.Subscribe(topics.DeadLetter)}
}

const role = "sweeper"

// Run works until ctx ends.
func (s *Sweeper) Run(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		return stage.Consumer[schemas.DeadLetter]{Topic: topics.DeadLetter, Decode: schemas.DecodeDeadLetter, Handle: s.compensate}.
			Run(ctx, s.Env, s.member)
	})
	for _, c := range []chore{
		{s.findReopened, time.Second, time.Minute},
		{s.report, 2 * time.Second, time.Hour},
		{s.Deliver, time.Second, time.Minute},
		{s.Collect, time.Minute, 24 * time.Hour},
	} {
		g.Go(func() error { s.repeat(ctx, c); return nil })
	}
	g.Go(func() error { s.heal(ctx, store.Queued, topics.Frontier, topics.DeadLetter); return nil })
	g.Go(func() error {
		s.heal(ctx, store.Crawled, topics.RawPage, topics.ParsedRecord, topics.DeadLetter)
		return nil
	})
	g.Go(func() error { s.keepWatch(ctx); return nil })
	g.Go(func() error { s.issueWhenDue(ctx); return nil })
	return g.Wait()
}

// restFactor is how much longer a chore rests than it worked, which bounds its share of the store whatever the crawl's size.
const restFactor = 100

// A chore is something done over and over, with a rest between two bounds.
type chore struct {
	do          func(context.Context) error
	least, most time.Duration
}

func (s *Sweeper) repeat(ctx context.Context, c chore) {
	var cost stage.Cost
	for running := true; running; {
		running = s.once(ctx, c, &cost)
	}
}

// once does a chore and rests, and reports whether ctx lasted.
func (s *Sweeper) once(ctx context.Context, c chore, cost *stage.Cost) bool {
	var took time.Duration
	err := s.Retry(ctx, role, func() error {
		defer func(start time.Time) { took = time.Since(start) }(time.Now())
		return c.do(ctx)
	})
	return err == nil && stage.Sleep(ctx, min(max(c.least, restFactor*cost.Note(took)), c.most))
}

// eachCrawl calls do for the crawls that are this sweeper's. One that fails does not hold up the others.
func (s *Sweeper) eachCrawl(ctx context.Context, do func(store.Crawl) error) error {
	crawls, err := store.Crawls(s.Store).All(ctx)
	for _, c := range crawls {
		if !c.Removing && s.member.Owns(c.Name) {
			err = errors.Join(err, do(c))
		}
	}
	return err
}

// eachActive calls do for the iterations of those crawls that have work.
func (s *Sweeper) eachActive(ctx context.Context, do func(*plan.Plan) error) error {
	return s.eachCrawl(ctx, func(c store.Crawl) (errs error) {
		for _, number := range s.watched.numbers(c) {
			it, err := plan.Iteration(ctx, s.Store, c, number)
			if err == nil && it.Active() {
				var p *plan.Plan
				if p, err = s.Plans.Get(ctx, store.Run{Crawl: c.ID, Iteration: number}, 0); err == nil && p.Iteration.Active() {
					err = do(p)
				}
			}
			if !errors.Is(err, plan.ErrGone) && !errors.Is(err, store.ErrNotFound) {
				errs = errors.Join(errs, err)
			}
		}
		return errs
	})
}
