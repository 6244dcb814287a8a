package scheduler

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/store"
)

const (
	poll    = time.Second
	latency = 20 * time.Millisecond
)

func counting(more string) string {
	return "sequence: {url: 'https://a.example/{id}', poll: 1s" + more + "}\n"
}

func chained(more string) string { return counting(", next: $.next" + more) }

// run starts the crawl on a site that answers by id.
func (w *world) run(site func(id int) reply) (stop func()) {
	w.serve(latency, func(page string) reply { id, _ := strconv.Atoi(page); return site(id) })
	w.start()
	return w.schedule()
}

func existsIf(exists bool) reply {
	if exists {
		return found
	}
	return missing
}

func (w *world) wantProcessed(n int) {
	w.Helper()
	tally, err := w.Store.Tally(w.Context(), store.Run{Crawl: w.crawl().ID, Iteration: w.crawl().Latest.Number})
	w.Check(err)
	w.want("processed", tally.Processed, int64(n))
}

func (w *world) wantCursor(id int, sequencing bool) {
	w.Helper()
	it := w.iteration()
	w.want("cursor", *it.Cursor, int64(id))
	w.want("sequencing", it.Sequencing, sequencing)
}

func TestCountingFeedsThousandsASecondPastHoles(t *testing.T) {
	const last = 8000
	inWorld(t, counting(", to: 8000"), func(w *world) {
		w.serve(200*time.Millisecond, func(page string) reply { return existsIf(!strings.HasSuffix(page, "77")) })
		w.start()
		w.schedule()
		w.pass(3 * time.Second) // two to open the window, and one at 5,000 a second
		w.wantProcessed(last - last/100)
		w.pass(2 * holeRetries * poll)
		w.wantCursor(last+1, false)
		w.want("requests", w.askedInAll(), last+holeRetries*last/100)
		w.want("carried", w.records("c")["https://a.example/5"].Carried["id"], "5")
	})
}

func TestWaitingAtTheHeadCostsAboutOneRequestAPoll(t *testing.T) {
	for _, schedulers := range []int{1, 3} {
		inWorld(t, counting(""), func(w *world) {
			var head atomic.Int64
			head.Store(100)
			w.run(func(id int) reply { return existsIf(id <= int(head.Load())) })
			for range schedulers - 1 {
				w.pass(70 * time.Millisecond)
				w.schedule()
			}
			w.pass(10 * poll)
			before := w.askedInAll()
			w.pass(60 * poll)
			if n := w.askedInAll() - before; n < 45 || n > 85 {
				w.Errorf("%d schedulers made %d requests in 60 polls", schedulers, n)
			}
			w.wantCursor(101, true)

			head.Store(200)
			w.pass(4 * poll)
			w.wantProcessed(200)
			w.wantCursor(201, true)
			w.want("requests for an id that existed", w.asked(50), 1)
			w.want("notices", len(w.notices()), 0)
		})
	}
}

func TestALiveHeadIsFollowedClosely(t *testing.T) {
	for _, perMinute := range []int{20, 240} {
		inWorld(t, counting(""), func(w *world) {
			born := time.Now()
			head := func() int { return int(time.Since(born).Minutes() * float64(perMinute)) }
			w.run(func(id int) reply { return existsIf(id <= head()) })
			w.pass(2 * time.Minute)
			if behind := head() - int(*w.iteration().Cursor); behind > 1+4*perMinute/60 {
				w.Errorf("at %d a minute, %d ids behind", perMinute, behind)
			}
			if n := w.askedInAll(); n > 2*head()+3*120 {
				w.Errorf("%d requests for %d ids in 120 polls", n, head())
			}
		})
	}
}

func TestAHoleIsRetried(t *testing.T) {
	inWorld(t, counting(", to: 30"), func(w *world) {
		w.run(func(id int) reply { return existsIf(id != 1 && (id != 7 || w.asked(7) > 2)) })
		w.pass(poll + poll/2)
		w.wantProcessed(28)
		w.wantCursor(1, true)
		w.pass(5 * poll)
		w.wantProcessed(29)
		w.wantCursor(31, false)
		w.want("hole", w.records("c")["https://a.example/1"].State, store.Skipped)
	})
}

func TestAGapAtTheHeadIsCrossed(t *testing.T) {
	for name, c := range map[string]struct{ first, last int }{"wide": {100, 150}, "before a lone id": {23, 23}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, counting(""), func(w *world) {
				w.run(func(id int) reply { return existsIf(id <= 5 || c.first <= id && id <= c.last) })
				w.pass(140 * poll)
				w.wantProcessed(5 + c.last - c.first + 1)
				w.wantCursor(c.last+1, true)
			})
		})
	}
}

func TestARangeDoesNotWaitAtGapsIfItsLastIDExists(t *testing.T) {
	inWorld(t, counting(", to: 200"), func(w *world) {
		w.run(func(id int) reply { return existsIf(id%40 == 0) })
		w.pass(8 * poll)
		w.wantProcessed(5)
		w.wantCursor(201, false)
	})
}

func TestARangeWaitsForItsLastIDsAndThenEnds(t *testing.T) {
	inWorld(t, counting(", to: 40"), func(w *world) {
		appears := time.Now().Add(20 * poll)
		w.run(func(id int) reply { return existsIf(id <= 5 || id == 6 && time.Now().After(appears)) })
		w.pass(patience * poll)
		w.wantCursor(7, true)
		w.pass(2 * patience * poll)
		w.wantProcessed(6)
		w.wantCursor(41, false)
		w.want("records", len(w.records("c")), 40)
	})
}

func TestRedirectsAreTraced(t *testing.T) {
	for name, otherwise := range map[string]func(page string) string{
		"to a missing page": func(page string) string { return page + "-slug" },
		"to a shared page":  func(string) string { return "gone" },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, counting(""), func(w *world) {
				var head atomic.Int64
				w.serve(latency, func(page string) reply {
					id, err := strconv.ParseInt(strings.TrimSuffix(page, "-slug"), 10, 64)
					exists, to := err == nil && id <= head.Load(), page+"-slug"
					if err != nil || strings.HasSuffix(page, "-slug") {
						return existsIf(exists)
					} else if !exists {
						to = otherwise(page)
					}
					return reply{state: store.Skipped, status: http.StatusFound, redirect: "https://a.example/" + to}
				})
				w.start()
				w.schedule()
				for _, n := range []int{20, 40} {
					head.Store(int64(n))
					w.pass(5 * poll)
					w.wantProcessed(n)
					w.wantCursor(n+1, true)
				}
			})
		})
	}
}

// leadsTo is a site that has pages of ten ids up to its head.
func leadsTo(id, head int) reply {
	r := found
	if id < head {
		r.cursor = strconv.Itoa(id + 10)
	}
	return r
}

func TestAChainPollsItsHead(t *testing.T) {
	inWorld(t, chained(", from: 0"), func(w *world) {
		var head atomic.Int64
		head.Store(200)
		w.run(func(id int) reply { return leadsTo(id, int(head.Load())) })
		w.schedule()
		w.pass(20 * latency * 3 / 2)
		w.wantProcessed(21)
		w.pass(20 * poll)
		if n := w.asked(200); n < 16 || n > 21 {
			w.Errorf("%d requests in 20 polls", n)
		}
		head.Store(300)
		w.pass(3 * poll)
		w.wantCursor(300, true)
		w.want("requests for a page that led on", w.asked(100), 1)
	})
}

func TestAChainEnds(t *testing.T) {
	for name, c := range map[string]struct {
		spec         string
		head, cursor int
	}{
		"past to":      {chained(", to: 35"), 100, 41},
		"short of to":  {chained(", to: 35"), 11, 11},
		"at max_pages": {chained("") + "scope: {max_pages: 3}", 100, 31},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, c.spec, func(w *world) {
				w.run(func(id int) reply { return leadsTo(id, c.head) })
				w.pass(2 * patience * poll)
				w.wantCursor(c.cursor, false)
			})
		})
	}
}

func TestCountingEndsAtMaxPages(t *testing.T) {
	inWorld(t, counting("")+"scope: {max_pages: 25}", func(w *world) {
		w.run(func(int) reply { return found })
		w.pass(poll)
		w.wantProcessed(25)
		w.wantCursor(26, false)
	})
}

func TestAFailureIsReportedAndOutlasted(t *testing.T) {
	descending := found
	descending.cursor = "3"
	for name, c := range map[string]struct {
		spec   string
		fault  reply
		cursor int
	}{
		"counting":       {counting(", to: 50"), failing, 51},
		"chained":        {chained(", to: 50"), failing, 51},
		"a falling next": {chained(", to: 50"), descending, 51},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, c.spec, func(w *world) {
				mended := time.Now().Add(10 * poll)
				w.run(func(id int) reply {
					if id >= 21 && time.Now().Before(mended) {
						return c.fault
					}
					return leadsTo(id, 100)
				})
				w.pass(9 * poll)
				w.wantCursor(21, true)
				if n := w.notices(); len(n) != 1 || !strings.Contains(n[0].Text, "id 21") {
					w.Errorf("notices: %v", n)
				}
				w.pass(5 * poll)
				w.wantCursor(c.cursor, false)
				for url, r := range w.records("c") {
					w.want(url, r.State, store.Processed)
				}
			})
		})
	}
}

func TestPagesThatAreStuckForTheirRowsLeadOn(t *testing.T) {
	for _, source := range []string{counting(", to: 50"), chained(", to: 50")} {
		inWorld(t, source, func(w *world) {
			w.run(func(id int) reply {
				r := leadsTo(id, 100)
				r.state = store.Stuck
				return r
			})
			w.pass(poll)
			w.wantCursor(51, false)
		})
	}
}

func TestRestartsAndNewIterationsAskForNothingTwice(t *testing.T) {
	for source, pages := range map[string]int{counting(", to: 300"): 300, chained(", to: 300"): 30} {
		inWorld(t, source+"revisit: new", func(w *world) {
			stop := w.run(func(id int) reply { return leadsTo(id, 1000) })
			w.pass(2*latency + time.Millisecond)
			stop()
			stop = w.schedule()
			w.pass(2 * latency)
			stop()
			w.end(store.Partial)
			w.pass(poll)
			if n := w.askedInAll(); n == 0 || n >= pages {
				w.Fatalf("the first iteration made %d requests", n)
			}
			w.start()
			w.schedule()
			w.pass(3 * poll)
			w.wantCursor(301, false)
			w.want("requests", w.askedInAll(), pages)

			w.end(store.Finished)
			w.start()
			w.pass(poll)
			w.wantCursor(301, false)
			w.want("requests", w.askedInAll(), pages)
		})
	}
}

func TestASequenceRestsWhilePausedAndAfterACancel(t *testing.T) {
	inWorld(t, counting(""), func(w *world) {
		rests := func() bool {
			w.pass(2 * planAge)
			before := w.askedInAll()
			w.pass(5 * poll)
			return w.askedInAll() == before
		}
		w.run(func(int) reply { return missing })
		w.editCrawl(func(c *store.Crawl) { c.Paused = true })
		w.want("rests while paused", rests(), true)
		w.editCrawl(func(c *store.Crawl) { c.Paused = false })
		w.want("rests when resumed", rests(), false)
		w.end(store.Cancelled)
		w.want("rests when cancelled", rests(), true)
	})
}
