package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/store"
	"trawl/topics"
)

var (
	small   = shape{pages: 30, chains: 5, rate: 10}
	shallow = shape{pages: 40, chains: 5, rate: 10, depth: 4}
	limited = shape{pages: endless, chains: 5, rate: 10, maxPages: 25}
	huge    = shape{pages: 30, chains: 5, rate: 10, huge: true}
)

// faultFree crawls a site with no faults, and counts the steps on the way.
func faultFree(t *testing.T, sh shape) (outcome, map[step]int) {
	t.Helper()
	steps := map[step]int{}
	o := simulate(t, scenario{shape: sh, inject: func(s step) fault { steps[s]++; return noFault }})
	if sh.depth == 0 && sh.maxPages == 0 {
		// Each host has its home page, a sitemap and the page that it lists.
		want := store.Counts{Processed: int64(sh.pages + 3*hostCount), Stuck: 1, Skipped: int64(1 + (sh.pages+2)/5 + (sh.pages+4)/6)}
		if sh.huge {
			want.Processed++
		}
		if o.counts != want {
			t.Fatalf("without faults the counts are %s, and the site has %s", o.counts, want)
		}
	}
	return o, steps
}

// strikeAt returns an injector that strikes the given occurrence of each step, and removes it from due.
func strikeAt(due map[step]int, f fault) func(step) fault {
	return func(s step) fault {
		if _, ok := due[s]; !ok {
			return noFault
		}
		if due[s]--; due[s] > 0 {
			return noFault
		}
		delete(due, s)
		return f
	}
}

// everyWrite strikes before and after every kind of write in one crawl.
func everyWrite(t *testing.T) {
	for name, sh := range map[string]shape{"plain": small, "depth": shallow, "max-pages": limited} {
		want, steps := faultFree(t, sh)
		for _, f := range []fault{failure, crash, workerCrash, powerLoss} {
			for round := range size(1, 5) {
				t.Run(fmt.Sprint(name, "/", f, "/", round), func(t *testing.T) {
					random, due := newRandom(t), map[step]int{}
					for _, s := range inOrder(steps) {
						due[s] = 1 + random.IntN((steps[s]+2)/3)
					}
					got := simulate(t, scenario{shape: sh, inject: strikeAt(due, f)})
					if struck := len(steps) - len(due); struck < len(steps)*2/3 {
						t.Errorf("only %d of %d steps were struck, and not %v", struck, len(steps), due)
					}
					if sh.maxPages == 0 {
						got.mustEqual(t, want.result)
					} else if got.pages() != want.pages() { // which pages get in depends on their order
						t.Errorf("max_pages let in %d pages, and without faults %d", got.pages(), want.pages())
					}
				})
			}
		}
	}
}

// pages counts the records that max_pages counts: of a redirect and its target, one.
func (got result) pages() (n int) {
	for url := range got.fetched {
		_, number, isPage := strings.Cut(url, "/page/")
		if isTarget := isPage && strings.ContainsAny(number[len(number)-1:], "27"); !isTarget && !strings.HasSuffix(url, ".xml") {
			n++
		}
	}
	return n
}

// eachWrite strikes once in each crawl, so that no fault's recovery can hide another's damage.
func eachWrite(t *testing.T) {
	want, steps := faultFree(t, shallow)
	var crawls, faults int
	var slowest time.Duration
	for _, s := range inOrder(steps) {
		for _, f := range []fault{failure, crash, workerCrash, powerLoss} {
			for _, nth := range slices.Compact([]int{1, 1 + newRandom(t).IntN(steps[s])}) {
				t.Run(fmt.Sprint(s, "/", f, "/", nth), func(t *testing.T) {
					due := map[step]int{s: nth}
					got := simulate(t, scenario{shape: shallow, inject: strikeAt(due, f)})
					got.mustEqual(t, want.result)
					if nth == 1 && len(due) > 0 {
						t.Error("the step never came")
					}
					crawls, faults, slowest = crawls+1, faults+1-len(due), max(slowest, got.took-want.took)
				})
			}
		}
	}
	t.Logf("%d kinds of write, %d faults in %d crawls; the worst made its crawl %s longer", len(steps)/2, faults, crawls, slowest)
}

func (s step) String() string {
	if s.after {
		return "after-" + s.name
	}
	return "before-" + s.name
}

func inOrder(steps map[step]int) []step {
	return slices.SortedFunc(maps.Keys(steps), func(a, b step) int { return strings.Compare(a.String(), b.String()) })
}

// losePower strikes at random steps of a longer crawl.
func losePower(t *testing.T) {
	count := size(10, 100)
	sh := shape{pages: 4 * count, chains: 9, rate: 10}
	want, _ := faultFree(t, sh)
	random, struck := newRandom(t), 0
	got := simulate(t, scenario{shape: sh, inject: func(step) fault {
		if struck == count || random.IntN(40) > 0 {
			return noFault
		}
		struck++
		return powerLoss
	}})
	got.mustEqual(t, want.result)
	if struck < count {
		t.Errorf("the crawl ended after %d of %d power cuts", struck, count)
	}
	t.Logf("%d power cuts: %s; %d requests repeated", struck, got.counts, got.repeats)
}

func spare(step) fault { return noFault }

func carelessMessages(t *testing.T) {
	for name, sh := range map[string]shape{"parts": huge, "depth": shallow} {
		want, _ := faultFree(t, sh)
		for round := range size(1, 20) {
			t.Run(fmt.Sprint(name, "/", round), func(t *testing.T) {
				random := newRandom(t)
				simulate(t, scenario{shape: sh, inject: spare, bus: careless(random)}).mustEqual(t, want.result)
			})
		}
	}
}

// stalledSearch has a search for lost work sit through an outage, which must not make the sweeper rest for a hundred of those.
func stalledSearch(t *testing.T) {
	want, _ := faultFree(t, small)
	due := map[step]int{{"sweeper.Publish." + string(topics.RawPage), false}: 1}
	got := simulate(t, scenario{shape: small, inject: strikeAt(due, stall), bus: careless(newRandom(t))})
	got.mustEqual(t, want.result)
	if len(due) > 0 || got.took > 5*time.Minute {
		t.Errorf("the crawl took %s, and these steps never came: %v", got.took, due)
	}
}

// falseSuspects kills each parser as it publishes, and fails half of its changes to records. No page is to blame.
func falseSuspects(t *testing.T) {
	want, _ := faultFree(t, small)
	random, deaths := newRandom(t), 0
	simulate(t, scenario{shape: small, inject: func(s step) fault {
		switch {
		case s == step{"parser.Publish." + string(topics.ParsedRecord), false} && deaths < 20:
			deaths++
			return crash
		case s == step{"parser.Change", true} && random.IntN(2) == 0:
			return failure
		}
		return noFault
	}}).mustEqual(t, want.result)
}

// deadlyPage has a page that ends every process that reads it.
func deadlyPage(t *testing.T) {
	want, _ := faultFree(t, huge)
	maps.DeleteFunc(want.facts, func(fact string, _ int) bool { return strings.HasPrefix(fact, "host0/huge ") })
	want.facts["host0/huge is stuck (200 the parser died each time that it tried this page)"] = 1
	want.counts.Processed--
	want.counts.Stuck++
	for _, f := range []fault{crash, workerCrash} {
		t.Run(string(f), func(t *testing.T) {
			deaths := 0
			simulate(t, scenario{shape: huge, inject: func(s step) fault {
				if s.name != readsHugePage {
					return noFault
				}
				deaths++
				return f
			}}).mustEqual(t, want.result)
			t.Logf("the page was stuck after %d deaths", deaths)
		})
	}
}
