package chaos

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/control"
	"trawl/internal/embedded"
	"trawl/internal/frontier"
	"trawl/internal/membus"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/web"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
	"trawl/services/api"
	"trawl/services/fetcher"
	"trawl/services/parser"
	"trawl/services/scheduler"
	"trawl/services/sink"
	"trawl/services/sweeper"
	"trawl/topics"
)

// A fault is what happens at a step.
type fault string

const (
	noFault     fault = ""
	failure     fault = "error"      // the step reports an error
	stall       fault = "stall"      // the step takes a minute
	crash       fault = "crash"      // all services end, and the messages with them, as in a folder
	workerCrash fault = "worker"     // all services end and the messages stay, as in a cluster
	powerLoss   fault = "power-loss" // a crash that also loses what the disk had not synced
)

// A scenario is a crawl with all services in one process, in fake time.
type scenario struct {
	shape  shape
	inject func(step) fault            // never called concurrently
	bus    func(topics.Bus) topics.Bus // may be nil
}

// An outcome is how a scenario ended.
type outcome struct {
	result
	took    time.Duration
	repeats int
}

// simulatedPatience is far above what recovery from a few dozen faults takes.
const simulatedPatience = 20 * time.Minute

// simulate runs a scenario to its end, and checks the site's log.
func simulate(t *testing.T, sc scenario) (o outcome) {
	t.Helper()
	random := newRandom(t)
	synctest.Test(t, func(t *testing.T) {
		w := &world{scenario: sc, t: t, random: random, site: newSite(sc.shape), disk: vfs.NewCrashableMem(), bus: membus.New()}
		defer w.serve()()
		w.openStore()
		defer func() { must(t, w.store.Close()) }()
		_, err := api.Apply.Do(t.Context(), w.client(), control.Application{Spec: w.site.spec()})
		must(t, err)
		_, err = api.Start.Do(t.Context(), w.client(), control.StartRequest{Crawl: crawl})
		must(t, err)

		start := time.Now()
		w.crawl(start.Add(simulatedPatience))
		o.took, o.result = time.Since(start), readResult(t, w.client(), w.site)
		o.repeats = w.site.checkLog(t, o.result, licence{})
	})
	return o
}

// A world is what outlives the services: the site, the disk, and in a cluster the topics.
type world struct {
	scenario
	t      *testing.T
	site   *site
	random *rand.Rand
	conns  pipeListener
	disk   *vfs.MemFS
	store  *embedded.Store
	bus    topics.Bus

	injecting sync.Mutex
	services  sync.WaitGroup
}

func (w *world) serve() (stop func()) {
	for i := range w.site.origins {
		w.site.origins[i] = fmt.Sprintf("http://127.0.0.%d", 11+i)
	}
	w.conns = pipeListener{make(chan net.Conn), make(chan struct{})}
	server := &http.Server{Handler: w.site}
	go server.Serve(w.conns) //nolint:errcheck // it ends when it is closed
	return func() { must(w.t, server.Close()) }
}

func (w *world) openStore() {
	var err error
	w.store, err = embedded.Open(embedded.Config{Dir: "/data", FS: w.disk})
	must(w.t, err)
}

func (w *world) client() *api.Client {
	env := stage.Env{Store: w.store, Bus: w.bus, Plans: plan.New(w.store), Log: quiet}
	return api.Local(&control.Control{Env: env, Frontier: frontier.New(env), Pages: webtable.New(w.store, webtable.Options{})})
}

// crawl starts the services again after each crash, at once, until the iteration has ended.
func (w *world) crawl(deadline time.Time) {
	defer w.services.Wait()
	for worker := "embedded"; ; {
		l := w.start(worker)
		cause := l.await(deadline)
		l.stop()
		if cause == noFault {
			return
		}
		w.site.noteFault(time.Now())
		synctest.Wait() // for the calls that were under way
		if cause == workerCrash {
			worker = ""
			continue
		}
		w.bus = membus.New()
		if cause == powerLoss {
			must(w.t, w.store.Close())
			w.disk = l.remains
			w.openStore()
		}
	}
}

// A life is one run of the services. Once it is dead, nothing that they do has any effect.
type life struct {
	*world
	stop    context.CancelFunc
	dead    atomic.Bool
	died    chan fault
	remains *vfs.MemFS // after a power loss
}

var errDead = errors.New("the process has died")

func (w *world) start(worker string) *life {
	ctx, stop := context.WithCancel(w.t.Context())
	l := &life{world: w, stop: stop, died: make(chan fault, 1)}
	bus := w.bus
	if w.scenario.bus != nil {
		bus = w.scenario.bus(bus)
	}
	run := func(role string, service func(stage.Env, *frontier.Frontier, *webtable.Table) func(context.Context) error) {
		s := faultyStore{w.store, agent{l, role}}
		env := stage.Env{Store: s, Bus: faultyBus{bus, s.agent}, Plans: plan.New(s), Log: quiet}
		if *verbose {
			env.Log = slog.New(slog.NewTextHandler(w.t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
		}
		serve := service(env, frontier.New(env), webtable.New(s, webtable.Options{}))
		w.services.Go(func() {
			if err := serve(ctx); err != nil && !l.dead.Load() {
				w.t.Errorf("the %s ended: %v", role, err)
			}
		})
	}
	run("scheduler", func(env stage.Env, f *frontier.Frontier, _ *webtable.Table) func(context.Context) error {
		return scheduler.New(scheduler.Config{Env: env, Frontier: f}).Run
	})
	run("fetcher", func(env stage.Env, f *frontier.Frontier, pages *webtable.Table) func(context.Context) error {
		return fetcher.New(fetcher.Config{
			Env: env, Pages: pages, Worker: worker, Client: web.New(web.Config{Dialer: l}),
			Sitemaps: func(ctx context.Context, p *plan.Plan, urls []weburl.URL) error {
				return f.Admit(ctx, p, frontier.Root(urls[0], store.Sitemap))
			},
		}).Run
	})
	run("parser", func(env stage.Env, f *frontier.Frontier, pages *webtable.Table) func(context.Context) error {
		return parser.New(parser.Config{Env: env, Frontier: f, Pages: pages}).Run
	})
	run("sink", func(env stage.Env, _ *frontier.Frontier, _ *webtable.Table) func(context.Context) error {
		return sink.New(sink.Config{Env: env}).Run
	})
	run("sweeper", func(env stage.Env, _ *frontier.Frontier, pages *webtable.Table) func(context.Context) error {
		return sweeper.New(sweeper.Config{Env: env, Pages: pages}).Run
	})
	return l
}

// await returns the fault that ended the life, or none if the crawl is over or out of time.
func (l *life) await(deadline time.Time) fault {
	for client := l.client(); time.Now().Before(deadline); {
		select {
		case cause := <-l.died:
			return cause
		case <-time.After(250 * time.Millisecond):
		}
		if status, err := latest(l.t, client); err != nil || !status.Active() {
			break
		}
	}
	return noFault
}

// reach is called before and after each step, and returns the error that the step is to report.
func (l *life) reach(s step) error {
	switch l.faultAt(s) {
	case noFault:
		return nil
	case stall:
		time.Sleep(time.Minute)
		return nil
	case failure:
		return errors.New("injected failure")
	}
	return errDead
}

func (l *life) faultAt(s step) fault {
	l.injecting.Lock()
	defer l.injecting.Unlock()
	if l.dead.Load() {
		return crash
	}
	f := l.inject(s)
	if f == crash || f == workerCrash || f == powerLoss {
		l.dead.Store(true)
		if f == powerLoss {
			l.remains = l.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * l.random.IntN(2), RNG: l.random})
		}
		l.died <- f
	}
	return f
}

// DialContext connects to the site in memory, where fake time can pass.
func (l *life) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns.conns <- server:
		return mortalConn{client, l}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type mortalConn struct {
	net.Conn
	life *life
}

func (c mortalConn) Write(p []byte) (int, error) {
	if c.life.dead.Load() {
		return 0, errDead
	}
	return c.Conn.Write(p)
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l pipeListener) Close() error { close(l.closed); return nil }
func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
