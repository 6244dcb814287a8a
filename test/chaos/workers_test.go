package chaos

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"trawl/internal/control"
	"trawl/internal/store"
	"trawl/internal/trawltest"
	"trawl/internal/wiring"
	"trawl/services/api"
)

func plainFleet(t *testing.T) *fleet { return newFleet(t, testServers(t), testServers(t)) }

// killCluster kills each service once in each round, and waits between rounds until all are at work again.
func killCluster(t *testing.T) {
	f := plainFleet(t)
	f.begin(append([]string{aFetcher}, wiring.Workers...)...)
	for range 20 {
		for _, i := range f.random.Perm(len(wiring.Workers)) {
			time.Sleep(upTo(f.random, 300*time.Millisecond))
			f.kill(f.pick(wiring.Workers[i]))
		}
		f.awaitProgress(2)
	}
	f.finish(licence{})
}

// freezeFetcher stops each of two fetchers in turn, for longer than its group and its leases wait.
func freezeFetcher(t *testing.T) {
	f := plainFleet(t)
	f.begin(aFetcher, aFetcher, theOthers)
	for _, w := range f.workers[:2] {
		signal := func(name string) {
			must(t, exec.CommandContext(t.Context(), "kill", "-s", name, strconv.Itoa(w.PID())).Run())
		}
		f.outage(func() {
			signal("STOP")
			time.Sleep(20 * time.Second)
			f.awaitProgress(20) // more than the chains that one fetcher could be holding
			f.slowest = 0
			signal("CONT")
		})
		f.awaitProgress(20)
	}
	f.finish(licence{survives: true, unseen: connections, late: connections * hostCount})
}

// scaleWorkers adds and stops workers, which must not cost one repeated request.
func scaleWorkers(t *testing.T) {
	f := plainFleet(t)
	f.begin(strings.Join(wiring.Workers, " "))
	for _, want := range []int{2, 3, 2, 1, 3, 1, 2, 1} {
		for len(f.workers) < want {
			f.add(wiring.Workers...)
		}
		f.awaitServing()
		for len(f.workers) > want {
			f.retire(f.pick(aFetcher))
		}
		f.awaitProgress(10)
	}
	f.finish(licence{})
}

// killSchedulers kills one or two of three schedulers just as each tick falls due.
func killSchedulers(t *testing.T) {
	const ticks, period = 20, 15 * time.Second
	f := plainFleet(t)
	for range 3 {
		f.add("scheduler")
	}
	f.add("fetcher", "parser", "sink", "sweeper")
	spec := fmt.Sprintf("name: ticks\nseeds: [%s/listed]\npoliteness: {robots: false}\n", f.site.origins[0])
	f.apply(spec) // its tables take a while
	f.awaitServing()

	time.Sleep(time.Until(time.Now().Truncate(period).Add(period)))
	first := time.Now().Truncate(period).Add(period)
	f.apply(fmt.Sprintf("%sschedule: '@every %s'\n", spec, period))
	if time.Now().After(first) {
		t.Fatal("applying the schedule took a whole period")
	}
	for i := range ticks {
		time.Sleep(time.Until(first.Add(time.Duration(i) * period)))
		for range 1 + f.random.IntN(2) {
			time.Sleep(upTo(f.random, 200*time.Millisecond)) // schedulers look five times a second
			f.kill(f.pick("scheduler"))
		}
	}
	end := first.Add(ticks * period)
	time.Sleep(time.Until(end))

	var iterations []control.Status
	trawltest.Eventually(t, "the last iteration", func() bool {
		var err error
		iterations, err = api.Iterations.Do(t.Context(), f.client, control.Name{Crawl: "ticks"})
		must(t, err)
		for _, it := range iterations {
			if it.Started.Before(end) && it.Active() {
				return false
			}
		}
		return true
	})
	var starts [ticks]int
	for _, it := range iterations {
		if !it.Started.Before(end) {
			continue
		}
		starts[it.Started.Sub(first)/period]++
		if it.Started.Before(first) || !it.Scheduled || it.State != store.Finished || it.Counts != (store.Counts{Processed: 1}) {
			t.Errorf("iteration %+v", it)
		}
	}
	for i, n := range starts {
		if n != 1 {
			t.Errorf("tick %d started %d iterations", i+1, n)
		}
	}
	t.Log("iterations started by each tick:", starts)
}
