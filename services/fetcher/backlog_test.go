package fetcher

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"
	"pgregory.net/rapid"

	"trawl/internal/membus"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/schemas"
	"trawl/topics"
)

const oneASecond = seeds + "politeness: {rate: 1/s, robots: false}\n"

func TestChunksRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) entry {
			return entry{
				version{rapid.Make[store.ID]().Draw(t, "id"), rapid.IntRange(0, 1<<30).Draw(t, "generation")},
				time.UnixMilli(rapid.Int64Range(0, 1<<42).Draw(t, "issued")).UTC(),
			}
		}), 1, 3*chunkSize).Draw(t, "entries")
		before := store.Lane{Head: 7, Tail: 7}
		var got []entry
		chunks := chunksFor(before, entries)
		for _, c := range chunks {
			got = append(got, decodeChunk(append(c.Data, "cut short"...))...)
		}
		if after := extend(before, entries); !slices.Equal(got, entries) || after.Tail != chunks[len(chunks)-1].Seq+1 {
			t.Fatalf("got %v in %+v", got, after)
		}
	})
}

func TestSlowHostDelaysOnlyItself(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		w.crawl("slow", oneASecond).queue(numbered("http://a.test/", 10_000)...)
		quick := w.crawl("quick", fast)
		quick.queue(numbered("http://b.test/", 200)...)
		wait(0)
		wantBetween(t, "pages of the other host, at once", int(quick.counts().Crawled), 200, 200)
		offsets, err := w.Bus.Offsets(t.Context(), topics.Frontier)
		must(t, err)
		wantBetween(t, "lag", int(topics.Lag(offsets)), 0, 0)
	})
}

func TestOldestFollowsTheHead(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		c := w.crawl("c", oneASecond)
		var records []store.Record
		for i := range 5 {
			records = append(records, c.queue(numbered(fmt.Sprintf("http://a.test/%d/", i), 4)...)...)
			wait(time.Second)
		}
		for range 14 {
			wait(time.Second)
			first := slices.IndexFunc(records, func(r store.Record) bool { return c.record(r.URL).State == store.Queued })
			if first < 0 {
				break
			}
			lane, want := w.lanes()[0], records[first].Updated
			if lane.Oldest.After(want) || lane.Oldest.Before(want.Add(-time.Second)) {
				t.Fatalf("Oldest is %v, and the first queued URL was issued at %v", lane.Oldest, want)
			}
			wantBetween(t, "parked", int(lane.Parked), len(records)-first, len(records)-first+4)
		}
	})
}

func TestPauseCancelAndRemove(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{})
		c, gone := w.crawl("c", oneASecond), w.crawl("gone", oneASecond)
		c.queue(numbered("http://a.test/", 100)...)
		gone.queue(numbered("http://b.test/", 100)...)
		wait(4500 * time.Millisecond)
		c.pause(true)
		must(t, store.Crawls(w.Store).Delete(t.Context(), "gone"))
		wait(time.Second)
		c.queue("http://c.test/")
		wait(time.Minute)
		wantBetween(t, "requests before the pause", len(w.asked("http://")), 10, 12)
		wantBetween(t, "lanes", len(w.lanes()), 2, 2)

		c.pause(false)
		wait(5 * time.Second)
		c.end(store.Cancelled)
		wait(2 * time.Second)
		wantBetween(t, "lanes after cancel", len(w.lanes()), 0, 0)
		wantBetween(t, "pages", int(c.counts().Crawled), 10, 13)
	})
}

func TestLanesTakeTurns(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(rw http.ResponseWriter, r *http.Request) {
			if r.Host == "h0.test" || r.Host == "h1.test" {
				rw.Header().Set("Retry-After", "3600")
				rw.WriteHeader(http.StatusTooManyRequests)
			}
		})
		w.start(Config{}, func(f *Fetcher) { f.backlog.places = semaphore.NewWeighted(2) })
		c := w.crawl("c", oneASecond)
		for i := range 6 {
			c.queue(numbered(fmt.Sprintf("http://h%d.test/", i), 30)...)
			wait(0)
		}
		wait(5 * turnTime)
		for i := 2; i < 6; i++ {
			wantBetween(t, "an early share", len(w.asked(fmt.Sprintf("http://h%d.", i))), 5, 29)
		}
		wait(3 * time.Minute)
		wantBetween(t, "pages", int(c.counts().Crawled), 120, 120)
		wantBetween(t, "requests", len(w.asked("http://")), 122, 122)
	})
}

func TestSubdomainsLeaveRoomForOtherSites(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(Config{}, func(f *Fetcher) { f.backlog.places = semaphore.NewWeighted(maxSiteLanes + 1) })
		c := w.crawl("c", seeds+"politeness: {robots: false}")
		urls := numbered("http://www", maxSiteLanes+50)
		for i := range urls {
			urls[i] += ".a.test/"
		}
		c.queue(urls...)
		wait(0)
		c.queue("http://b.test/")
		wait(0)
		wantRecord(t, c.record("http://b.test/"), store.Crawled, 200, "")
		wait(10 * time.Second)
		wantBetween(t, "queued", int(c.counts().Queued), 0, 0)
	})
}

func TestBusySlotsShowAsLagAndStarvation(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Second) })
		f, _ := w.start(Config{Slots: 2})
		c := w.crawl("c", oneASecond)
		c.queue("http://a.test/", "http://b.test/")
		wait(0)
		c.queue("http://c.test/")
		for _, want := range []int{1, 0} {
			wait(600 * time.Millisecond)
			offsets, err := w.Bus.Offsets(t.Context(), topics.Frontier)
			must(t, err)
			wantBetween(t, "lag", int(topics.Lag(offsets)), want, want)
		}
		wait(time.Minute)
		if got, want := f.Stats(), (Stats{Slots: 2, Requests: 3, Busy: 30 * time.Second, Starved: 9 * time.Second}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

// A member is a bus on which a fetcher owns every site or none, as the test says.
type member struct {
	topics.Bus
	topics.Subscription
	owner   atomic.Bool
	jammed  topics.Topic
	publish func(topics.Topic, []topics.Message)
}

func newMember(w *world, owner bool) *member {
	m := &member{Bus: w.Bus, Subscription: membus.New().Subscribe(topics.Frontier)}
	if m.owner.Store(owner); owner {
		m.Subscription = w.Bus.Subscribe(topics.Frontier)
	}
	return m
}

func (m *member) Subscribe(topics.Topic) topics.Subscription { return m }
func (m *member) Owns(string) bool                           { return m.owner.Load() }

func (m *member) Publish(ctx context.Context, t topics.Topic, msgs ...topics.Message) error {
	switch {
	case t == m.jammed:
		<-ctx.Done()
		return ctx.Err()
	case m.publish != nil:
		m.publish(t, msgs)
		return nil
	}
	return m.Bus.Publish(ctx, t, msgs...)
}

func TestStrayMessageIsRepublished(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := newMember(w, true)
		m.owner.Store(false)
		var got []string
		m.publish = func(topic topics.Topic, msgs []topics.Message) {
			u, err := schemas.DecodeFrontierURL(msgs[0])
			got = append(got, fmt.Sprintln(topic, string(msgs[0].Key), u.URL, err))
		}
		w.start(Config{Env: w.with(w.Store, m)})
		w.crawl("c", fast).queue("http://www.a.test/p")
		wait(time.Second)
		if want := []string{"url-frontier a.test http://www.a.test/p <nil>\n"}; !slices.Equal(got, want) || len(w.asked("")) > 0 {
			t.Errorf("published %q, want %q and no request", got, want)
		}
	})
}

func TestFullRawPageTopicDoesNotBlockIntake(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := newMember(w, true)
		m.jammed = topics.RawPage
		_, stop := w.start(Config{Env: w.with(w.Store, m), Slots: 4})
		c := w.crawl("c", fast)
		c.queue(numbered("http://a.test/", 2000)...)
		wait(time.Second)
		c.queue("http://b.test/")
		wait(0)
		wantBetween(t, "lanes", len(w.lanes()), 2, 2)
		stop()
		pages := len(w.asked("http://a.test/")) - 1
		wantBetween(t, "pages fetched ahead", pages, 1, 2*maxBatch+10)
		wantBetween(t, "pages committed", int(c.counts().Crawled), pages, pages)
	})
}

func TestCleanStopCommitsRequestsInFlight(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(func(_ http.ResponseWriter, r *http.Request) {
			if time.Sleep(2 * time.Second); r.Host == "hung.test" {
				<-r.Context().Done()
			}
		})
		_, stop := w.start(Config{})
		c := w.crawl("c", oneASecond)
		c.queue(append(numbered("http://a.test/", 10), "http://hung.test/")...)
		wait(2500 * time.Millisecond)
		stop()
		wantBetween(t, "pages", int(c.counts().Crawled), 3, 3)
		wantLetters(t, w, 0, false, "")

		w.start(Config{})
		wait(10 * time.Second)
		wantBetween(t, "pages", int(c.counts().Crawled), 10, 10)
		wantBetween(t, "requests", len(w.asked("http://a.test/")), 10, 10)
		wantBetween(t, "requests that were cut off and made again", len(w.asked("http://hung.test/")), 2, 2)
	})
}

func TestCeilingHoldsThroughRebalances(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		a, b := newMember(w, true), newMember(w, false)
		first, _ := w.start(Config{Env: w.with(w.Store, a)})
		second, _ := w.start(Config{Env: w.with(w.Store, b)})
		c := w.crawl("c", seeds+"politeness: {rate: 30/m, robots: false}")
		c.queue(numbered("http://a.test/", 30)...)
		for i := range 12 {
			wait(5100 * time.Millisecond)
			a.owner.Store(i%2 == 1)
			b.owner.Store(i%2 == 0)
		}
		wait(10 * time.Second)
		wantGaps(t, w.asked("http://a.test/"), 2*time.Second)
		wantBetween(t, "pages", int(c.counts().Crawled), 30, 30)
		wantBetween(t, "requests by the first", int(first.Stats().Requests), 10, 20)
		wantBetween(t, "requests by both", int(first.Stats().Requests+second.Stats().Requests), 30, 30)
	})
}

// A flaky store drops a fetcher's documents while it is cut off, and can report failure for changes that applied.
type flaky struct {
	store.Store
	cutOff atomic.Bool
	lies   atomic.Int64
}

var errInjected = errors.New("injected")

func (s *flaky) SwapDoc(ctx context.Context, set store.SetKey, old int64, doc store.Doc) (bool, error) {
	if s.cutOff.Load() {
		return false, errInjected
	}
	return s.Store.SwapDoc(ctx, set, old, doc)
}

func (s *flaky) Change(ctx context.Context, run store.Run, ids []store.ID, edit func(int, *store.Record) bool) ([]store.Record, error) {
	changed, err := s.Store.Change(ctx, run, ids, edit)
	if s.lies.Add(-1) >= 0 {
		return nil, errInjected
	}
	return changed, err
}

func TestFetcherWithNoHeartbeatFallsSilentBeforeItIsReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		s, b := &flaky{Store: w.Store}, newMember(w, false)
		first, _ := w.start(Config{Env: w.with(s, w.Bus)}) // it goes on believing that it owns the site
		w.start(Config{Env: w.with(w.Store, b)})
		c := w.crawl("c", oneASecond)
		c.queue(numbered("http://a.test/", 50)...)
		wait(4500 * time.Millisecond)
		s.cutOff.Store(true)
		b.owner.Store(true)
		wait(20 * time.Second)
		s.cutOff.Store(false)
		wait(35 * time.Second)
		wantGaps(t, w.asked("http://a.test/"), time.Second)
		wantBetween(t, "requests by the first", int(first.Stats().Requests), 14, 15)
		wantBetween(t, "requests", len(w.asked("http://a.test/")), 50, 50)
	})
}

type slowToList struct{ store.Store }

func (s slowToList) Lanes(ctx context.Context) iter.Seq2[store.Lane, error] {
	stage.Sleep(ctx, 3*time.Second)
	return s.Store.Lanes(ctx)
}

func TestNewOwnerListsLanesAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, stop := w.start(Config{})
		b := newMember(w, false)
		second, _ := w.start(Config{Env: w.with(slowToList{w.Store}, b)})
		w.crawl("c", oneASecond).queue(numbered("http://a.test/", 50)...)
		wait(4 * time.Second)
		stop()
		b.owner.Store(true)
		wait(4 * time.Second)
		wantBetween(t, "requests by the new owner", int(second.Stats().Requests), 1, 2)
	})
}

func TestRestartUnderTheSameNameDoesNotWait(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		dead := &leases{env: w.Env, me: lease{Worker: "me"}}
		dead.start(t.Context())
		for _, site := range []string{"a.test", "b.test"} {
			_, _, err := dead.acquire(t.Context(), site)
			must(t, err)
		}

		w.start(Config{Worker: "me"})
		w.crawl("c", oneASecond).queue(numbered("http://a.test/", 5)...)
		wait(2500 * time.Millisecond) // one interval passes first, in case the dead process had just sent a request
		wantBetween(t, "requests", len(w.asked("http://a.test/")), 2, 2)

		rival := &leases{env: w.Env, me: lease{Worker: "rival"}}
		rival.start(t.Context())
		for site, want := range map[string]error{"a.test": errLeased, "b.test": nil} {
			if _, _, err := rival.acquire(t.Context(), site); !errors.Is(err, want) {
				t.Errorf("a rival's try for %s gave %v, want %v", site, err, want)
			}
		}
	})
}

func TestChangeThatAppliedButFailedIsStillAnnounced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		s := &flaky{Store: w.Store}
		s.lies.Store(2)
		w.collectRawPages()
		w.start(Config{Env: w.with(s, w.Bus)})
		w.crawl("c", fast).queue("http://a.test/p")
		wait(time.Second)
		wantBetween(t, "raw pages", len(w.raw), 1, 1)
		wantBetween(t, "requests", len(w.asked("http://a.test/p")), 1, 1)
	})
}
