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

// A lane serves the parked URLs of one run and origin, within one term of its site's lease.
// One goroutine runs it, and starts another for each request.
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

	// Only the lane's own goroutine uses these.
	host    *host
	began   time.Time
	plan    *plan.Plan
	kit     *kit
	limits  pace.Limits
	robots  robotsFile
	offered []pace.Identity
	named   bool // the identities offered are the spec's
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
	if !l.refresh(ctx) {
		return
	}
	l.host = l.f.sites.join(l.key, l.root, l.limits)
	defer l.host.leave(l.key)
	defer l.inHand.Wait()
	l.robots = l.f.robots.get(l.key)
	l.setLimits()
	if !l.claim(ctx) {
		return
	}
	for {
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
	return ctx.Err() == nil && !turnIsOver && !l.lapsed() && l.refresh(ctx)
}

// refresh follows changes to the crawl, and reports whether its run is going on.
func (l *lane) refresh(ctx context.Context) bool {
	var p *plan.Plan
	var s standing
	if l.f.Retry(ctx, role, func() (err error) {
		p, err = l.f.Plans.Get(ctx, l.key.Run, glance)
		s, err = standingOf(p, err)
		return err
	}) != nil || s != running {
		return false
	}
	changed := l.plan == nil || l.plan.Rules != p.Rules
	if l.plan = p; changed {
		l.kit = l.f.kits.get(p)
		l.offered, l.named = l.kit.offer(p.Scope.Own(l.root))
		l.setLimits()
	}
	return true
}

func (l *lane) setLimits() {
	polite := l.plan.Spec.Politeness
	l.limits = pace.Limits{Rate: float64(polite.Rate), Connections: polite.Connections}
	if l.host == nil {
		return
	}
	limits := l.limits
	if polite.Robots && l.robots.Rules != nil && l.robots.CrawlDelay > 0 {
		limits.Rate = min(limits.Rate, 1/min(l.robots.CrawlDelay, maxCrawlDelay).Seconds())
	}
	l.host.limit(l.key, limits)
}

// start sends a job's request, or ends the job without one. It reports whether the lane goes on.
func (l *lane) start(ctx, drain context.Context, j *job) bool {
	u := weburl.Stored(j.record.URL)
	o, ok := l.screen(ctx, j, u)
	if !ok {
		return false
	}
	if o != nil {
		l.inHand.Add(1)
		l.f.commits.add(drain, l.settle(o, l.plan, j))
		return true
	}
	p, ok := l.awaitPermit(ctx)
	if !ok {
		return false
	}
	if j.isNewPage() {
		l.host.countPage(l.key.Run, 1)
	}
	a := &attempt{lane: l, plan: l.plan, kit: l.kit, named: l.named, job: j, url: u, permit: p}
	l.inHand.Add(1)
	go a.run(drain)
	return true
}

// screen returns the outcome of a job that needs no request, or nil.
func (l *lane) screen(ctx context.Context, j *job, u weburl.URL) (_ *outcome, goOn bool) {
	if l.kit.err != nil {
		return stuck(0, l.kit.err.Error()), true
	}
	if limit := l.plan.Spec.Scope.MaxPagesPerHost; limit > 0 && j.isNewPage() && l.host.countPage(l.key.Run, 0) >= limit {
		return skipped(0, fmt.Sprintf("its host has given %d pages; raise scope.max_pages_per_host for more", limit)), true
	}
	if l.plan.Spec.Politeness.Robots && l.surrendered(j) == nil {
		if o, goOn := l.askRobots(ctx, j, u); o != nil || !goOn {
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

// settle completes an outcome for the committer. The caller has added the job to inHand.
func (l *lane) settle(o *outcome, p *plan.Plan, j *job) *outcome {
	o.run, o.crawl, o.record = p.Run, p.Crawl.CrawlRef, &j.record
	o.done = func(committed bool) {
		if committed {
			l.queue.finish(j)
		} else {
			l.stop() // the job stays parked, for whoever serves the lane next
		}
		l.inHand.Done()
	}
	return o
}

// request returns a request for u with what the crawl's scope grants it.
func (f *Fetcher) request(p *plan.Plan, u weburl.URL) web.Request {
	return web.Request{URL: u, Own: p.Scope.Own(u), AllowPrivate: p.Scope.Names(u) || f.allowed.allows(u)}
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
