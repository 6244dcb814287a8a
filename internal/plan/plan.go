// Package plan gives workers the rules of a run: its crawl, its iteration, and the spec as that iteration sees it.
package plan

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"trawl/internal/scope"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// ErrGone means that a run's crawl has been removed, so that its work can be dropped.
var ErrGone = errors.New("the crawl has been removed")

// A Plan is a run as it stood when it was read. It is never modified.
type Plan struct {
	Run       store.Run
	Crawl     store.Crawl
	Iteration store.Iteration
	*Rules
	read time.Time
}

// Rules are the compiled part of a plan. The pointer stays the same until the spec changes,
// so a service can key what it derives from them on it.
type Rules struct {
	Spec  *spec.Spec
	Scope *scope.Scope
}

// Stopped reports whether the run was ended with work left, which workers then drop.
func (p *Plan) Stopped() bool {
	return p.Iteration.Phase == store.Cancelled || p.Iteration.Phase == store.Partial
}

// cachedPlans bounds memory; an evicted plan only has to be compiled again.
const cachedPlans = 1024

// Plans reads plans and keeps their compiled rules.
type Plans struct {
	store   store.Store
	only    string
	cache   *lru.Cache[store.Run, *Plan]
	compile sync.Mutex // a list of a million seeds is read once, not by every caller at once
}

// New returns a reader of plans.
func New(s store.Store) *Plans {
	cache, _ := lru.New[store.Run, *Plan](cachedPlans) // fails only for a size below 1
	return &Plans{store: s, cache: cache}
}

// Only makes every other crawl look paused. It is for a process that runs one crawl in a store of many,
// and must be called before Get.
func (ps *Plans) Only(crawl string) { ps.only = crawl }

// Get returns a run's plan, read from the store no more than maxAge ago, or [ErrGone].
func (ps *Plans) Get(ctx context.Context, run store.Run, maxAge time.Duration) (*Plan, error) {
	old, ok := ps.cache.Get(run)
	if ok && time.Since(old.read) < maxAge && !old.Stopped() {
		return old, nil
	}
	p := &Plan{Run: run, read: time.Now()}
	var err error
	if p.Crawl, err = ps.crawl(ctx, run, old); err != nil {
		return nil, err
	}
	p.Crawl.Paused = p.Crawl.Paused || ps.only != "" && ps.only != p.Crawl.Name
	if p.Iteration, err = Iteration(ctx, ps.store, p.Crawl, run.Iteration); errors.Is(err, store.ErrNotFound) {
		return nil, ErrGone
	} else if err != nil {
		return nil, err
	}

	ps.compile.Lock()
	defer ps.compile.Unlock()
	if old, ok := ps.cache.Get(run); ok && old.Crawl.Revision == p.Crawl.Revision &&
		reflect.DeepEqual(old.Iteration.Overrides, p.Iteration.Overrides) {
		p.Rules = old.Rules
	} else if p.Rules, err = ps.rules(ctx, p.Crawl, p.Iteration.Overrides); err != nil {
		return nil, fmt.Errorf("crawl %s: %w", p.Crawl.Name, err)
	}
	ps.cache.Add(run, p)
	return p, nil
}

func (ps *Plans) crawl(ctx context.Context, run store.Run, old *Plan) (store.Crawl, error) {
	var candidates []store.Crawl
	var err error
	if old != nil {
		candidates = make([]store.Crawl, 1)
		candidates[0], err = store.Crawls(ps.store).Get(ctx, old.Crawl.Name)
	} else {
		candidates, err = store.Crawls(ps.store).All(ctx)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Crawl{}, err
	}
	for _, c := range candidates {
		if c.ID == run.Crawl && !c.Removing {
			return c, nil
		}
	}
	return store.Crawl{}, ErrGone
}

func (ps *Plans) rules(ctx context.Context, c store.Crawl, o spec.Overrides) (*Rules, error) {
	s, err := Spec(c, o)
	if err != nil {
		return nil, err
	}
	sc, err := scope.New(s)
	if err != nil {
		return nil, err
	}
	for list, add := range map[*store.List]func(weburl.URL){&c.SeedList: sc.AddSeed, &c.FeedList: sc.AddFeed} {
		for u, err := range ReadList(ctx, ps.store, c.CrawlRef, *list) {
			if err != nil {
				return nil, err
			}
			add(u)
		}
	}
	return &Rules{s, sc}, nil
}

// Spec returns a crawl's spec with an iteration's overrides.
func Spec(c store.Crawl, o spec.Overrides) (*spec.Spec, error) {
	s, err := spec.Parse([]byte(c.Spec))
	if err != nil {
		return nil, err
	}
	return s.With(o)
}

// Iteration returns one of a crawl's iterations, even one whose start died halfway.
func Iteration(ctx context.Context, docs store.Docs, c store.Crawl, number int) (store.Iteration, error) {
	it, err := store.Iterations(docs, c.ID).Get(ctx, store.IterationName(number))
	if errors.Is(err, store.ErrNotFound) && number > 0 && number == c.Latest.Number {
		return c.Latest, nil
	}
	return it, err
}
