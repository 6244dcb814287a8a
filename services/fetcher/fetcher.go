// Package fetcher turns queued URLs into stored pages, at a pace that each host can bear.
//
// A URL passes these files in order:
//
//	intake.go   takes it from the frontier topic
//	backlog.go  parks it in the stored lane of its run and origin
//	check.go    reads it back when it is nearly due, and checks its record
//	lane.go     asks robots.txt and the crawl's limits
//	permit.go   waits for the site's lease, the host's pace and a slot
//	request.go  fetches it; answer.go and rebuff.go decide what the answer means
//	commit.go   stores the page, moves the record and tells the next stage
//
// Locks are taken in this order: backlog.mu, queue.mu; and site.io, sites.mu, host.mu.
package fetcher

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/web"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

const (
	role = "fetcher"

	// defaultSlots serves 2,500 requests a second that take 200 ms each.
	defaultSlots = 512

	// tick is how soon a fetcher notices a pause, a cancellation or a change of owner, and stores its progress.
	tick = 250 * time.Millisecond

	// storeCalls is how many single reads or writes may be made at once, so that they share a round trip or a sync.
	storeCalls = 32
)

// Config configures a Fetcher. Only Env and Pages are required.
type Config struct {
	stage.Env
	Pages *webtable.Table

	// Worker names this fetcher in leases. No two may run under one name. A fetcher that restarts under its old
	// name has its sites back at once; the default is a new name.
	Worker string
	// Slots is how many requests may be in flight.
	Slots int
	// AllowHosts lists hosts, host:port pairs and CIDR ranges that any crawl may reach although they are private.
	AllowHosts []string
	// Getenv gives the value of each ${NAME} in a spec. The default is os.Getenv.
	Getenv func(name string) string
	Client *web.Client

	// Sitemaps admits the sitemaps that a seed's robots.txt names. It must be safe to repeat.
	Sitemaps func(ctx context.Context, p *plan.Plan, urls []weburl.URL) error
	// Render loads the pages that a spec's render rule matches.
	Render Renderer
}

// A Fetcher is one member of the frontier's consumer group.
type Fetcher struct {
	Config
	allowed allowList

	frontier topics.Subscription
	backlog  *backlog
	leases   *leases
	sites    *sites
	slots    *slots
	kits     *kits
	robots   *robotsCache
	commits  *committer

	rendering atomic.Int64 // the sum of its lanes' counts
}

// New returns a Fetcher, which can be run once.
func New(c Config) *Fetcher {
	c.Worker, c.Slots = cmp.Or(c.Worker, uuid.NewString()), cmp.Or(c.Slots, defaultSlots)
	if c.Getenv == nil {
		c.Getenv = os.Getenv
	}
	if c.Client == nil {
		c.Client = web.New(web.Config{})
	}
	f := &Fetcher{
		Config:   c,
		frontier: c.Bus.Subscribe(topics.Frontier),
		leases:   &leases{env: c.Env, me: lease{c.Worker, uuid.New()}},
		slots:    newSlots(c.Slots),
		kits:     newKits(c.Client, c.Getenv),
		robots:   newRobotsCache(),
		commits:  newCommitter(c.Env, c.Pages),
	}
	f.sites = &sites{env: c.Env, leases: f.leases, byName: map[string]*site{}}
	f.backlog = newBacklog(f)
	return f
}

// Run fetches until ctx ends. It then finishes the requests in flight, commits them and gives up its sites.
func (f *Fetcher) Run(ctx context.Context) (err error) {
	if f.allowed, err = parseAllowList(f.AllowHosts); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	drain, cancel := stage.Draining(ctx)
	defer cancel()
	if !f.leases.start(ctx) {
		return nil
	}
	f.backlog.ctx, f.backlog.drain = ctx, drain

	var chores, committing sync.WaitGroup
	committing.Go(func() { f.commits.run(drain, ctx) })
	chores.Go(func() { every(ctx, heartbeat, func() { f.leases.beat(ctx) }) })
	chores.Go(func() { every(ctx, tick, func() { f.backlog.tend(ctx) }) })
	chores.Go(func() { every(ctx, tick, func() { f.sites.tend(ctx, f.frontier.Owns) }) })
	chores.Go(func() { f.backlog.resumeLanes(ctx) })

	err = stage.Consumer[schemas.FrontierURL]{
		Topic: topics.Frontier, Decode: schemas.DecodeFrontierURL, Handle: f.intake,
	}.Run(ctx, f.Env, f.frontier)

	stop()
	chores.Wait()
	f.backlog.serving.Wait()
	close(f.slots.work)
	close(f.commits.outcomes)
	committing.Wait()

	leave, cancel := stage.Draining(ctx)
	defer cancel()
	f.backlog.flush(leave)
	f.sites.tend(leave, func(string) bool { return false })
	f.leases.resign(leave)
	return err
}

func every(ctx context.Context, d time.Duration, chore func()) {
	for stage.Sleep(ctx, d) {
		chore()
	}
}

// warn logs the failure of a chore that will be done again anyway.
func warn(ctx context.Context, env stage.Env, what string, err error) {
	if err != nil && ctx.Err() == nil {
		env.Log.Warn("could not "+what, "role", role, "error", err)
	}
}

// A bell wakes one waiter, now or when it next waits.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns when the bell rings, d has passed or ctx ends.
func (b bell) wait(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-b:
	case <-timer.C:
	case <-ctx.Done():
	}
}
