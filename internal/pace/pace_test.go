package pace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func openHost() *Host { return &Host{Limits: Limits{unlimited, 8}} }

func healthy(float64, int) Result { return Result{} }

func wantNearLimit(t *testing.T, got tally, allowed float64) {
	t.Helper()
	if used := float64(got.answered) / allowed; used < 0.85 || got.refusedShare() >= 0.03 {
		t.Errorf("used %.0f%% of the limit, with %.1f%% refused", 100*used, 100*got.refusedShare())
	}
}

func TestFindsTheLimit(t *testing.T) {
	for _, limit := range []float64{0.1, 5, 50, 500} {
		short := max(2, 2/limit) // a window that holds a whole number of requests at half the limit too
		for kind, server := range map[string]func() limiter{
			"small bucket": func() limiter { return bucket(5) },
			"large bucket": func() limiter { return bucket(max(20, limit)) },
			"short window": func() limiter { return window(short, 0.3) },
			"long window":  func() limiter { return window(60, 0.7) },
		} {
			for _, story := range []string{"level", "halving", "Retry-After", "ceiling"} {
				t.Run(fmt.Sprintf("%v/%s/%s", limit, kind, story), func(t *testing.T) {
					t.Parallel()
					findsTheLimit(t, limit, server(), story)
				})
			}
		}
	}
}

func findsTheLimit(t *testing.T, limit float64, server limiter, story string) {
	host, halved := openHost(), math.Inf(1)
	switch story {
	case "halving":
		halved = max(300, 400/limit)
	case "ceiling":
		host.Limits.Rate = max(5, 4*limit)
	}
	got := trial{
		host: host, ids: nobody, latency: 5 * time.Millisecond, pages: 1000, atLeast: 10 * time.Minute,
		server: func(at float64, _ int) Result {
			now := limit
			if at > halved {
				now /= 2
			}
			accepted, wait := server(at, now)
			r := verdict(accepted, wait)
			if story == "Retry-After" {
				r.RetryAfter = time.Duration(math.Ceil(wait)) * time.Second
			}
			return r
		},
	}.run()
	wantNearLimit(t, got, limit*(got.seconds-max(0, got.seconds-halved)/2))
}

// The server is nginx with limit_req rate=50r/s burst=5 nodelay.
func TestShortCrawlOfAThrottledHost(t *testing.T) {
	for seed := range uint64(40) {
		server := bucket(5)
		got := trial{
			host: openHost(), ids: nobody, latency: 200 * time.Microsecond << (seed % 8), pages: 1170, seed: seed,
			server: func(at float64, _ int) Result { return verdict(server(at, 50)) },
		}.run()
		wantNearLimit(t, got, 50*got.seconds)
	}
}

func TestHealthyHostWithNoCeilingNeverWaits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	h, now := openHost(), epoch
	for i := range 10_000 {
		ticket, ok := h.Take(now, nobody)
		if !ok {
			t.Fatalf("request %d had to wait", i)
		}
		// Our own busy processors stretch a fast answer a thousandfold.
		h.Done(now, ticket, Result{Latency: 200*time.Microsecond + time.Duration(random.Int64N(int64(i)*20_000+1))})
	}
}

func TestCeilingIsReachedSoonAndInFull(t *testing.T) {
	for _, ceiling := range []float64{0.1, 1, 5, 500} {
		var second float64
		got := trial{
			host: &Host{Limits: Limits{ceiling, 8}}, ids: nobody, latency: 5 * time.Millisecond, pages: 100, atLeast: time.Minute,
			server: func(at float64, _ int) Result {
				if second == 0 {
					second = at
				}
				return Result{}
			},
		}.run()
		if lost := got.seconds - float64(got.answered-1)/ceiling; second < 1 || lost < 0 || lost > 3.5 {
			t.Errorf("under %v a second, the second request came after %.2f s, and %.2f s were lost in all", ceiling, second, lost)
		}
	}
}

func TestLimitsHoldWhateverTheHostDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Limits{rapid.Float64Range(0.01, briskRate).Draw(t, "rate"), rapid.IntRange(1, 4).Draw(t, "connections")}
		ids := []Identity{{Key: "a"}, {Key: "b", Rate: 0.5}}
		h, now := &Host{Limits: limits}, epoch
		var flying []Ticket
		var last, lastOfB, quietUntil time.Time
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) { now = now.Add(time.Duration(rapid.Int64Range(0, 3e10).Draw(t, "ns"))) },
			"send": func(t *rapid.T) {
				due, ok := h.Due(ids)
				if !ok {
					if len(flying) == 0 {
						t.Fatal("it waits for a request to end, and there is none")
					}
					return
				}
				if due.Sub(now) > maxWait {
					t.Fatalf("it waits for %v", due.Sub(now))
				}
				now = later(now, due)
				ticket, ok := h.Take(now, ids)
				tooSoon := now.Sub(last) < interval(limits.Rate) || ticket.Identity == 1 && now.Sub(lastOfB) < 2*time.Second
				if !ok || tooSoon || now.Before(quietUntil) || len(flying) >= limits.Connections {
					t.Fatalf("taken: %v, %v after the last, with %d in flight", ok, now.Sub(last), len(flying))
				}
				if last, flying = now, append(flying, ticket); ticket.Identity == 1 {
					lastOfB = now
				}
			},
			"answer": func(t *rapid.T) {
				if len(flying) == 0 {
					return
				}
				r := Result{
					Signal: Signal(rapid.IntRange(0, int(Silent)).Draw(t, "signal")), Latency: now.Sub(flying[0].sent),
					RetryAfter: rapid.SampledFrom([]time.Duration{0, 0, time.Second, 1000 * time.Hour}).Draw(t, "retry after"),
				}
				h.Done(now, flying[0], r)
				flying, quietUntil = flying[1:], later(quietUntil, now.Add(min(r.RetryAfter, maxWait)))
			},
		})
	})
}

func TestEachIdentityHasItsOwnPace(t *testing.T) {
	rate := func(ids ...Identity) float64 {
		keys := []limiter{bucket(2), bucket(2), bucket(2)}
		return trial{
			host: openHost(), ids: ids, latency: 50 * time.Millisecond, atLeast: 2 * time.Minute,
			server: func(at float64, i int) Result { return verdict(keys[i](at, 4)) },
		}.run().rate()
	}
	if one, three := rate(Identity{Key: "a"}), rate(Identity{Key: "a"}, Identity{Key: "b"}, Identity{Key: "c"}); three < 2.7*one {
		t.Errorf("one key gives %.1f a second, and three %.1f", one, three)
	}
}

func TestRememberedLimitSparesTheSearch(t *testing.T) {
	crawl := func(h *Host, server func(float64, int) Result) tally {
		return trial{host: h, ids: nobody, latency: time.Millisecond, pages: 2000, server: server}.run()
	}
	throttled := func() func(float64, int) Result {
		server := bucket(5)
		return func(at float64, _ int) Result { return verdict(server(at, 5)) }
	}
	first, second, third := openHost(), openHost(), openHost()
	fresh := crawl(first, throttled())
	learned := Memory{Learned: first.Memory().Learned}

	second.Recall(learned)
	if got := crawl(second, throttled()); got.refused > fresh.refused/3 || got.rate() < 4.5 {
		t.Errorf("%d refusals at %.1f a second, against %d with nothing remembered", got.refused, got.rate(), fresh.refused)
	}
	third.Recall(learned)
	if crawl(third, healthy); len(third.Memory().Learned) > 0 {
		t.Errorf("a limit that was lifted is still remembered: %v", third.Memory().Learned)
	}
}

func TestTroubleThatIsNoLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		refuses  func(at float64) bool
		wantRate float64
	}{
		"an outage of a minute":  {func(at float64) bool { return at > 10 && at < 70 }, 4},
		"a tenth fail at random": {func(float64) bool { return random.IntN(10) == 0 }, 1.5},
	} {
		got := trial{
			host: &Host{Limits: Limits{5, 2}}, ids: nobody, latency: 20 * time.Millisecond, pages: 3000,
			server: func(at float64, _ int) Result { return verdict(!c.refuses(at), 0) },
		}.run()
		if got.rate() < c.wantRate {
			t.Errorf("%s: %.1f a second under a ceiling of 5", name, got.rate())
		}
	}
}

func TestSlowAnswersEaseThePace(t *testing.T) {
	for _, signal := range []Signal{Answered, TimedOut} {
		var during, after int
		trial{
			host: &Host{Limits: Limits{5, 8}}, ids: nobody, latency: 50 * time.Millisecond, atLeast: 90 * time.Second,
			server: func(at float64, _ int) Result {
				switch {
				case at > 60:
					after++
				case at > 30:
					during++
					return Result{Signal: signal, Latency: 2 * time.Second}
				}
				return Result{}
			},
		}.run()
		if during > 40 || after < 120 {
			t.Errorf("signal %d: of 150 requests allowed, made %d while the host was slow and %d afterwards", signal, during, after)
		}
	}
}
