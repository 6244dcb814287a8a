package fetcher

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/pace"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

const (
	// turnTime is how long a lane is served while others wait for a place.
	turnTime = 10 * time.Second
	// glance is the longest that a lane waits before it looks again at its plan and its lease.
	glance = time.Second
)

// A lane serves the parked URLs of one run and origin, within one term of its site's lease and one revision of
// the spec. When either changes it ends, and a new lane goes on from the store. One goroutine runs it, and hands
// each request to another.
type lane struct {
	f     *Fetcher
	key   store.LaneKey
	root  weburl.URL
	site  string
	queue *queue
	stop  context.CancelFunc

	term     atomic.Int64 // zero until it has the lease
	ended    atomic.Bool
	disowned bool // guarded by backlog.mu
	givenUp  atomic.Pointer[surrender]
	inHand   sync.WaitGroup // jobs that are being fetched or committed

	rendering atomic.Int64 // pages that are in the browser or wait for it

	// These are set before the first request.
	began   time.Time
	host    *host
	plan    *plan.Plan
	kit     *kit
	limits  pace.Limits // the spec's
	offered []pace.Identity
	named   bool // the identities offered are the spec's

	robots  robotsFile // for the lane's own goroutine only
	cookies cookieKeeping
}

// A surrender ends as STUCK, with no request, every URL of a lane that was issued before it.
// Those issued later, as by trawl retry, get a new chance.
type surrender struct {
	at     time.Time
	status int
	reason string
}

func newLane(f *Fetcher, stored store.Lane, stop context.CancelFunc) *lane {
	root := originURL(stored.LaneKey)
	return &lane{f: f, key: stored.LaneKey, root: root, site: root.Site(), queue: newQueue(stored), stop: stop, began: time.Now()}
}

// serve starts requests until ctx ends or the lane must give way, and returns when they are committed.
func (l *lane) serve(ctx, drain context.Context) {
	if l.plan = l.currentPlan(ctx); l.plan == nil {
		return
	}
	polite := l.plan.Spec.Politeness
	l.limits = pace.Limits{Rate: float64(polite.Rate), Connections: polite.Connections}
	l.kit = l.f.kits.get(l.plan)
	l.offered, l.named = l.kit.offer(l.plan.Scope.Own(l.root))
	if polite.Robots {
		l.robots = l.f.robots.get(l.key)
	}
	l.host = l.f.sites.join(l)
	defer l.host.leave(l)
	defer l.keepCookies(drain)
	defer l.inHand.Wait()
	if !l.claim(ctx) || !l.recallCookies(ctx) {
		return
	}
	for l.awaitBrowser(ctx) {
		j := l.nextJob(ctx)
		if j == nil || !l.start(ctx, drain, j) {
			return
		}
	}
}

// claim waits for the site's lease.
func (l *lane) claim(ctx context.Context) bool {
	for {
		term, err := l.f.sites.claim(ctx, l.host)
		if err == nil {
			l.term.Store(term)
			return true
		}
		if !errors.Is(err, errLeased) {
			warn(ctx, l.f.Env, "take a site's lease", err)
		}
		if !stage.Sleep(ctx, min(tick+time.Since(l.began)/4, glance)) || !l.goesOn(ctx) {
			return false
		}
	}
}

// lapsed reports whether the lane has had the lease and lost it. What it knows of its records is then out of date.
func (l *lane) lapsed() bool {
	term := l.term.Load()
	return term != 0 && !l.f.leases.holds(term)
}

// goesOn is asked before each job and during each wait.
func (l *lane) goesOn(ctx context.Context) bool {
	turnIsOver := l.f.backlog.crowded.Load() && time.Since(l.began) > turnTime
	if ctx.Err() != nil || turnIsOver || l.lapsed() {
		return false
	}
	p := l.currentPlan(ctx)
	return p != nil && p.Rules == l.plan.Rules
}

// currentPlan returns nil unless the run is going on.
func (l *lane) currentPlan(ctx context.Context) (p *plan.Plan) {
	var s standing
	if l.f.Retry(ctx, role, func() (err error) {
		p, err = l.f.Plans.Get(ctx, l.key.Run, glance)
		s, err = standingOf(p, err)
		return err
	}) != nil || s != running {
		return nil
	}
	return p
}

// hostLimits adds Crawl-delay to the spec's limits.
func (l *lane) hostLimits() pace.Limits {
	limits := l.limits
	if l.robots.Rules != nil && l.robots.CrawlDelay > 0 {
		limits.Rate = min(limits.Rate, 1/min(l.robots.CrawlDelay, maxCrawlDelay).Seconds())
	}
	return limits
}

// start sends a job's request, or ends the job without one. It reports whether the lane goes on.
func (l *lane) start(ctx, drain context.Context, j *job) bool {
	for {
		if time.Until(l.cookies.next) <= 0 {
			l.keepCookies(ctx)
		}
		o, goOn := l.screen(ctx, j)
		if !goOn {
			return false
		}
		if o != nil {
			l.inHand.Add(1)
			l.commit(drain, j, o)
			return true
		}
		if p, ok := l.takeTurn(ctx, l.offered); ok {
			if j = l.reconsider(j); j.isNewPage() {
				l.host.countPage(l.key.Run, 1)
			}
			l.inHand.Add(1)
			t := &attempt{l, j, weburl.Stored(j.record.URL), p, l.robots.Rules}
			l.f.slots.run(func() { t.run(drain) })
			return true
		}
		if !l.goesOn(ctx) {
			return false
		}
	}
}

// screen returns the outcome of a job that needs no request, or nil.
func (l *lane) screen(ctx context.Context, j *job) (_ *outcome, goOn bool) {
	if l.kit.err != nil {
		return stuck(0, l.kit.err.Error()), true
	}
	if limit := l.plan.Spec.Scope.MaxPagesPerHost; limit > 0 && j.isNewPage() && l.host.countPage(l.key.Run, 0) >= limit {
		return skipped(0, fmt.Sprintf("its host has given %d pages; raise scope.max_pages_per_host for more", limit)), true
	}
	if l.plan.Spec.Politeness.Robots && l.surrendered(j) == nil {
		if o, goOn := l.askRobots(ctx, j); o != nil || !goOn {
			return o, goOn
		}
	}
	return l.surrendered(j), true
}

func (l *lane) surrendered(j *job) *outcome {
	if s := l.givenUp.Load(); s != nil && !j.issued.After(s.at) {
		return stuck(s.status, s.reason)
	}
	return nil
}

// commit hands over the outcome of a job that is in hand.
func (l *lane) commit(ctx context.Context, j *job, o *outcome) {
	o.run, o.crawl, o.record = l.key.Run, l.plan.Crawl.CrawlRef, &j.record
	o.done = func(committed bool) {
		if committed {
			l.queue.finish(j)
		} else {
			l.stop() // the job stays parked, for whoever serves the lane next
		}
		l.inHand.Done()
	}
	l.f.commits.add(ctx, o)
}

// requestFor returns a request for u with what the crawl's scope grants it.
func (l *lane) requestFor(u weburl.URL) web.Request {
	return web.Request{URL: u, Own: l.plan.Scope.Own(u), AllowPrivate: l.plan.Scope.Names(u) || l.f.allowed.allows(u)}
}

// notify tells the crawl's operator of something, once in each iteration.
func (l *lane) notify(ctx context.Context, subject, text string) {
	key := fmt.Sprintf("fetch/%s/%s", store.IterationName(l.key.Run.Iteration), subject)
	warn(ctx, l.f.Env, "file a notice", store.Notify(ctx, l.f.Store, l.key.Run.Crawl, key, text))
}

// isNewPage reports whether the job counts toward scope.max_pages_per_host.
func (j *job) isNewPage() bool {
	return !j.isAuxiliary() && j.generation == 0 && j.tries == 0 && j.record.Kind != store.Sequence
}

func (j *job) isAuxiliary() bool {
	k := j.record.Kind
	return k == store.Sitemap || k == store.Feed || k == store.Asset
}
