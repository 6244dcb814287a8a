package fetcher

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/hosts"
	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// wantGaps checks that no two requests came closer than gap.
func wantGaps(t *testing.T, times []time.Time, gap time.Duration) {
	t.Helper()
	for i := 1; i < len(times); i++ {
		if d := times[i].Sub(times[i-1]); d < gap {
			t.Fatalf("request %d came %v after the one before, want at least %v", i, d, gap)
		}
	}
}

func wantBetween(t *testing.T, what string, got, low, high int) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %d, want %d to %d", what, got, low, high)
	}
}

// throttle refuses a client, as key names it, that asks again within gap.
func throttle(gap time.Duration, key func(*http.Request) string) http.HandlerFunc {
	var mu sync.Mutex
	last := map[string]time.Time{}
	return func(rw http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(last[key(r)]) < gap {
			rw.WriteHeader(http.StatusTooManyRequests)
			return
		}
		last[key(r)] = time.Now()
	}
}

func TestDefaultPace(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		w.crawl("c", seeds).queue(numbered("http://a.test/p", 200)...)
		wait(20 * time.Second)
		times := w.asked("http://a.test/")
		wantGaps(t, times[:2], time.Second)
		wantGaps(t, times, 200*time.Millisecond)
		wantBetween(t, "requests", len(times), 90, 100)
	})
}

func TestLatencyCostsNoRate(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) })
		w.start(Config{})
		w.crawl("c", seeds+"politeness: {rate: 1/s}").queue(numbered("http://a.test/p", 200)...)
		wait(100 * time.Second)
		wantBetween(t, "requests", len(w.asked("http://a.test/p")), 100, 100)
	})
}

func TestConnectionsAreLimited(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) })
		w.start(Config{})
		w.crawl("c", seeds+"politeness: {rate: unlimited, connections: 3, robots: false}").queue(numbered("http://a.test/p", 99)...)
		wait(9500 * time.Millisecond)
		wantBetween(t, "requests", len(w.asked("http://a.test/")), 30, 30)
	})
}

func TestStrictestCrawlSetsTheCeiling(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		slow, quick := w.crawl("slow", seeds+"politeness: {rate: 2/s}"), w.crawl("quick", fast)
		slow.queue(numbered("http://a.test/slow", 20)...)
		wait(0)
		quick.queue(numbered("http://a.test/quick", 200)...)
		wait(15 * time.Second)
		wantGaps(t, w.asked("http://a.test/"), 500*time.Millisecond)
		wantBetween(t, "the slow crawl's share", len(w.asked("http://a.test/slow")), 12, 16)
		wait(10 * time.Second)
		wantBetween(t, "pages once the slow crawl is over", int(quick.counts().Crawled), 200, 200)
	})
}

func TestSubdomainsShareABound(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		c := w.crawl("c", seeds+"politeness: {rate: 1/s, robots: false}")
		for i := range 40 {
			c.queue(numbered(fmt.Sprintf("http://www%d.a.test/", i), 10)...)
		}
		wait(20 * time.Second)
		wantBetween(t, "requests", len(w.asked("http://www")), 20*siteMultiple-1, 20*siteMultiple+1)
		wantBetween(t, "one host's share", len(w.asked("http://www39.")), 3, 5)
	})
}

func TestThrottlingUsesNoRetryAndIsRemembered(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(throttle(100*time.Millisecond, func(*http.Request) string { return "" }))
		_, stop := w.start(Config{})
		c := w.crawl("c", fast)
		c.queue(numbered("http://a.test/p", 300)...)
		wait(40 * time.Second)
		stop()
		wantBetween(t, "pages", int(c.counts().Crawled), 300, 300)
		wantLetters(t, w, 0, false, "")
		h, err := hosts.Get(t.Context(), w.Store, "a.test")
		if asked := int64(len(w.asked("http://a.test/"))); err != nil || h.Requests != asked || h.Refusals != asked-301 || h.Limit() < 8 || h.Limit() > 10.1 {
			t.Errorf("stored %+v, %v after %d requests", h, err, asked)
		}

		w.start(Config{})
		c.queue(numbered("http://a.test/q", 50)...)
		wait(7 * time.Second)
		wantBetween(t, "requests for 50 more pages", len(w.asked("http://a.test/q")), 50, 51)
	})
}

func TestRetryAfterPausesTheHostForEveryOwner(t *testing.T) {
	for name, header := range map[string]func() string{
		"seconds": func() string { return "90" },
		"date":    func() string { return time.Now().Add(90 * time.Second).UTC().Format(http.TimeFormat) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.serve(func(rw http.ResponseWriter, r *http.Request) {
					if len(w.asked("http://a.test/p")) == 1 && r.Host == "a.test" && r.URL.Path != "/robots.txt" {
						rw.Header().Set("Retry-After", header())
						rw.WriteHeader(http.StatusTooManyRequests)
					}
				})
				_, stop := w.start(Config{})
				c := w.crawl("c", seeds)
				c.queue(numbered("http://a.test/p", 20)...)
				wait(10 * time.Second)
				stop()
				w.start(Config{})
				c.queue("http://b.test/")
				wait(80 * time.Second)
				wantBetween(t, "pages during the pause", int(c.counts().Crawled), 1, 1)
				wait(10 * time.Second)
				wantGaps(t, w.asked("http://a.test/")[1:3], 90*time.Second)
				wantBetween(t, "pages", int(c.counts().Crawled), 21, 21)
			})
		})
	}
}

func TestRetryAfterForms(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "NaN": 0, "2": 2 * time.Second, "1.5": 1500 * time.Millisecond, "1e30": 1e9 * time.Second,
		"Tue, 01 Jan 2030 00:01:00 GMT": time.Minute, "Mon, 01 Jan 2029 00:01:00 GMT": 0,
	} {
		if got := retryAfter(http.Header{"Retry-After": {text}}, now); got != want {
			t.Errorf("Retry-After: %s gives %v, want %v", text, got, want)
		}
	}
	skewed := http.Header{"Retry-After": {"Mon, 01 Jan 2029 00:01:00 GMT"}, "Date": {"Mon, 01 Jan 2029 00:00:00 GMT"}}
	if got := retryAfter(skewed, now); got != time.Minute {
		t.Errorf("by a slow server's clock, got %v", got)
	}
}

func TestHostThatRefusesEverythingIsGivenUp(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/robots.txt" {
				rw.WriteHeader(http.StatusTooManyRequests)
			}
		})
		w.start(Config{})
		c := w.crawl("c", seeds)
		c.queue(numbered("http://a.test/p", 500)...)
		wait(giveUpAfter - time.Second)
		wantLetters(t, w, 0, true, "")
		wait(3 * time.Minute)
		wantLetters(t, w, 500, true, "refused every request")
		wantBetween(t, "requests", len(w.asked("http://a.test/p")), giveUpTries, 15)
		if text := c.notices(); !strings.Contains(text, "gave up on http://a.test") {
			t.Errorf("notices: %q", text)
		}
	})
}

func TestEveryURLRefusedAtFirstIsStillFetched(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if len(w.asked("http://a.test"+r.URL.Path)) == 1 {
				rw.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		w.start(Config{})
		c := w.crawl("c", seeds)
		c.queue(numbered("http://a.test/p", 10)...)
		wait(2 * time.Minute)
		wantBetween(t, "pages", int(c.counts().Crawled), 10, 10)
	})
}

func TestURLThatIsAlwaysRefusedDelaysOnlyItself(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/p3" {
				rw.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		w.start(Config{})
		c := w.crawl("c", seeds)
		c.queue(numbered("http://a.test/p", 20)...)
		wait(12 * time.Second)
		wantBetween(t, "pages", int(c.counts().Crawled), 19, 19)
		wait(time.Minute)
		wantLetters(t, w, 1, true, "times: HTTP 503")

		c.queueAs(store.Record{Generation: 1}, "http://a.test/p3") // now with no other URL to compare it with
		wait(3 * time.Minute)
		wantLetters(t, w, 2, true, "times: HTTP 503")
	})
}

func keyed(n int) string {
	lines := []string{fast + "identities:"}
	for i := range n {
		lines = append(lines, fmt.Sprintf("  - {name: id%d, query: {key: '${KEY_%[1]d}'}}", i))
	}
	return strings.Join(lines, "\n")
}

func secret(name string) string { return "secret-" + name }

func TestThreeKeysTripleTheRate(t *testing.T) {
	pages := map[int]int{}
	for _, keys := range []int{1, 3} {
		simulate(t, func(_ *testing.T, w *world) {
			w.serve(throttle(500*time.Millisecond, func(r *http.Request) string { return r.FormValue("key") }))
			w.start(Config{Getenv: secret})
			c := w.crawl("c", keyed(keys))
			c.queue(numbered("http://a.test/p", 2000)...)
			wait(5 * time.Minute)
			pages[keys] = int(c.counts().Crawled)
		})
	}
	if pages[1] < 600*85/100 || float64(pages[3]) < 2.7*float64(pages[1]) {
		t.Errorf("pages by number of keys, with 600 allowed for each: %v", pages)
	}
}

func TestRefusedIdentityRestsAndIsReported(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Second)
			if r.FormValue("key") == secret("KEY_1") {
				rw.WriteHeader(http.StatusUnauthorized)
			}
		})
		w.start(Config{Getenv: secret})
		c := w.crawl("c", keyed(2))
		c.queue(numbered("http://a.test/p", 400)...)
		wait(time.Minute)
		wantBetween(t, "pages", int(c.counts().Crawled), 400, 400)
		wantBetween(t, "requests", len(w.asked("http://a.test/p")), 401, 440)
		if text := c.notices(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "identity id1") || strings.Contains(text, "secret") {
			t.Errorf("notices: %q", text)
		}
	})
}

func TestURLThatNoIdentityMayHaveFails(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusForbidden) })
		w.start(Config{Getenv: secret})
		w.crawl("c", keyed(2)).queue("http://a.test/p")
		wait(time.Second)
		wantLetters(t, w, 1, false, "HTTP 403")
	})
}

func TestRobotsRules(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			switch r.Host + r.URL.Path {
			case "a.test/robots.txt":
				http.Redirect(rw, r, "http://b.test/rules", http.StatusMovedPermanently)
			case "b.test/rules":
				_, _ = io.WriteString(rw, "User-agent: *\nDisallow: /no\nCrawl-delay: 3\nSitemap: /map.xml")
			}
		})
		var sitemaps []string
		w.start(Config{Sitemaps: func(_ context.Context, p *plan.Plan, urls []weburl.URL) error {
			sitemaps = append(sitemaps, fmt.Sprint(p.Crawl.Name, urls, (&crawl{w, p}).counts().Crawled))
			return nil
		}})
		for name, yaml := range map[string]string{"whole": fast, "part": fast + "scope: {depth: 1}"} {
			c := w.crawl(name, yaml)
			c.queueAs(store.Record{Kind: store.Seed}, "http://a.test/"+name+"1", "http://a.test/"+name+"2", "http://a.test/no")
			wait(time.Minute)
			wantRecord(t, c.record("http://a.test/no"), store.Skipped, 0, "robots.txt")
			wantGaps(t, w.asked("http://a.test/"+name), 3*time.Second)
			c.queue("http://a.test/later")
			wait(time.Minute)
			wantBetween(t, "pages", int(c.counts().Crawled), 3, 3)
		}
		wantBetween(t, "reads of robots.txt by two crawls", len(w.asked("http://a.test/robots.txt")), 2, 2)
		if want := []string{"whole[http://b.test/map.xml] 0"}; !slices.Equal(sitemaps, want) {
			t.Errorf("admitted %q, want %q", sitemaps, want)
		}

		c := w.crawl("rude", seeds+"politeness: {robots: false}")
		c.queue("http://a.test/no")
		wait(5 * time.Second)
		wantRecord(t, c.record("http://a.test/no"), store.Crawled, 200, "")
	})
}

func TestRobotsThatLeadsNowhereAllowsAll(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if target := map[string]string{"a.test": "/robots.txt", "b.test": "http://private.test/", "c.test": "ftp://x"}[r.Host]; r.URL.Path == "/robots.txt" {
				http.Redirect(rw, r, target, http.StatusFound)
			}
		})
		w.start(Config{})
		c := w.crawl("c", fast)
		c.queue("http://a.test/", "http://b.test/", "http://c.test/")
		wait(time.Second)
		wantBetween(t, "pages", int(c.counts().Crawled), 3, 3)
		wantBetween(t, "hops of the loop", len(w.asked("http://a.test/robots.txt")), 6, 6)
		wantBetween(t, "requests to the private host", len(w.asked("http://private.test/")), 0, 0)
	})
}

func TestUnreachableRobotsDefersAHost(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		start := time.Now()
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if r.Host == "b.test" || time.Since(start) < 20*time.Second {
				rw.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		w.start(Config{})
		c := w.crawl("c", seeds)
		c.queue(append(numbered("http://a.test/p", 20), numbered("http://b.test/p", 20)...)...)
		wait(20 * time.Second)
		wantBetween(t, "pages asked for with no rules", len(w.asked("http://a.test/p")), 0, 0)
		wait(50 * time.Second)
		wantBetween(t, "pages", int(c.counts().Crawled), 20, 20)
		wantLetters(t, w, 0, true, "")
		wait(giveUpAfter + time.Minute)
		wantLetters(t, w, 20, true, "robots.txt could not be read: HTTP 503")

		w.serve(func(http.ResponseWriter, *http.Request) {})
		c.queueAs(store.Record{Generation: 1}, "http://b.test/p0") // as trawl retry does
		wait(5 * time.Second)
		wantRecord(t, c.record("http://b.test/p0"), store.Crawled, 200, "")
	})
}

func TestMistypedHostFailsPromptly(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		w.crawl("c", seeds).queue(numbered("http://unknown.test/", 50)...)
		wait(10 * time.Second)
		wantLetters(t, w, 50, true, "cannot find host unknown.test")
	})
}
