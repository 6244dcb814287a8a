package chaos

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"trawl/internal/clustertest"
	"trawl/internal/control"
	"trawl/internal/store"
	"trawl/internal/trawltest"
	"trawl/internal/wiring"
	"trawl/services/api"
)

type servers struct{ kafka, cassandra []string }

func testServers(t *testing.T) servers {
	return servers{clustertest.Kafka(t), clustertest.Cassandra(t)}
}

// A fleet is worker processes in a namespace of their own, and the site that they crawl.
type fleet struct {
	*trawltest.Trawl
	t       *testing.T
	site    *site
	random  *rand.Rand
	client  *api.Client // goes through no proxy
	workers []*worker
	slowest time.Duration // of the recoveries
}

type worker struct {
	*trawltest.Process
	roles []string
}

// newFleet applies the site's spec. Workers will reach the servers at the addresses in via.
func newFleet(t *testing.T, direct, via servers) *fleet {
	f := &fleet{
		Trawl: trawltest.ClusterAt(t, via.kafka, via.cassandra), t: t, random: newRandom(t),
		site: serveSite(t, shape{pages: endless, chains: 13, rate: 2}),
	}
	system, err := wiring.Open(t.Context(), wiring.Config{Log: quiet, Migrate: true, Cluster: wiring.Cluster{
		Namespace: f.Namespace, Kafka: wiring.Server{Addresses: direct.kafka}, Cassandra: wiring.Server{Addresses: direct.cassandra},
	}})
	must(t, err)
	t.Cleanup(func() {
		must(t, system.Close())
		for _, w := range f.workers {
			if log := w.Stderr(); t.Failed() || *verbose {
				t.Logf("the log of %v ends:\n%s", w.roles, log[max(0, len(log)-3000):])
			}
		}
	})
	f.client = system.Client
	f.apply(f.site.spec())
	return f
}

func (f *fleet) apply(spec string) {
	_, err := api.Apply.Do(f.t.Context(), f.client, control.Application{Spec: spec})
	must(f.t, err)
}

// begin starts the crawl, with a process for each list of roles, and waits until it is under way.
func (f *fleet) begin(processes ...string) {
	f.t.Helper()
	for _, roles := range processes {
		f.add(strings.Fields(roles)...)
	}
	f.awaitServing()
	_, err := api.Start.Do(f.t.Context(), f.client, control.StartRequest{Crawl: crawl})
	must(f.t, err)
	f.awaitProgress(15)
	f.slowest = 0
}

// Processes that most trials run.
const (
	aFetcher  = "fetcher"
	theOthers = "scheduler parser sink sweeper"
)

func (f *fleet) add(roles ...string) {
	f.workers = append(f.workers, &worker{f.Start(append([]string{"serve"}, roles...)...), roles})
}

func (f *fleet) awaitServing() {
	f.t.Helper()
	trawltest.Eventually(f.t, "the workers to start", func() bool {
		f.checkAlive()
		return !slices.ContainsFunc(f.workers, func(w *worker) bool { return !strings.Contains(w.Stderr(), "msg=serving") })
	})
}

// pick returns one of the workers that have a role.
func (f *fleet) pick(role string) *worker {
	able := slices.DeleteFunc(slices.Clone(f.workers), func(w *worker) bool { return !slices.Contains(w.roles, role) })
	return able[f.random.IntN(len(able))]
}

func (f *fleet) remove(w *worker, sig os.Signal) trawltest.Result {
	f.t.Helper()
	f.workers = slices.DeleteFunc(f.workers, func(other *worker) bool { return other == w })
	return w.Stop(sig)
}

// retire stops a worker as an operator would.
func (f *fleet) retire(w *worker) {
	f.t.Helper()
	if r := f.remove(w, syscall.SIGTERM); r.Status != 0 {
		f.t.Errorf("a worker stopped with status %d:\n%s", r.Status, r.Stderr)
	}
}

// kill kills a worker and starts another in its place.
func (f *fleet) kill(w *worker) {
	f.t.Helper()
	now := time.Now()
	f.remove(w, os.Kill)
	if slices.Contains(w.roles, aFetcher) {
		f.site.noteFault(now)
	}
	f.add(w.roles...)
}

// checkAlive fails if a worker has given up: each must outlast any fault of the servers.
func (f *fleet) checkAlive() {
	f.t.Helper()
	for _, w := range f.workers {
		select {
		case <-w.Done():
			f.t.Fatalf("%v ended by itself", w.roles)
		default:
		}
	}
}

func (f *fleet) await(what string, holds func(control.Status) bool) {
	f.t.Helper()
	trawltest.Eventually(f.t, what, func() bool {
		f.checkAlive()
		status, err := latest(f.t, f.client) // a server may be on its way back
		return err == nil && holds(status)
	})
}

// awaitProgress waits until n more pages have been found and n more processed, which takes every stage.
// It then tells the site which pages are stored.
func (f *fleet) awaitProgress(n int64) {
	f.t.Helper()
	start, requests := time.Now(), f.site.requests()
	var before *control.Status
	f.await("progress", func(s control.Status) bool {
		if before == nil {
			before = &s
		}
		return s.Found >= before.Found+n && s.Processed >= before.Processed+n && f.site.requests() > requests
	})
	f.slowest = max(f.slowest, time.Since(start))
	for u, err := range api.URLs.Do(f.t.Context(), f.client, control.URLQuery{Selection: selection}) {
		must(f.t, err)
		if u.State != store.Queued.String() {
			f.site.noteStored(u.URL)
		}
	}
}

// outage runs a fault that may cost fetchers their sites, and waits for the crawl to go on.
func (f *fleet) outage(fault func()) {
	f.t.Helper()
	start := time.Now()
	fault()
	f.site.noteFault(start)
	f.awaitProgress(5)
}

func (f *fleet) finish(l licence) {
	f.t.Helper()
	f.site.end()
	f.await("the end of the crawl", func(s control.Status) bool { return !s.Active() })
	l.unseen += connections
	judge(f.t, f.client, f.site, l)
	f.t.Logf("after a fault, the crawl was going again within %s", f.slowest.Round(time.Second))
}
