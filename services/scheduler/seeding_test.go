package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

func (w *world) list(format string, n int) store.List {
	var f plan.ListFile
	for i := range n {
		f.Add(weburl.Stored(fmt.Sprintf(format, i)))
	}
	w.Check(f.Save(w.Context(), w.Store, w.crawl().CrawlRef))
	return f.List()
}

func TestEverySourceIsSeededOnce(t *testing.T) {
	inWorld(t, "seeds: a.example/seed\nsitemaps: a.example/map\nfeeds: b.example/feed", func(w *world) {
		seeds, feeds := w.list("https://a.example/s%d", seedBatch), w.list("https://b.example/f%d", 1)
		w.editCrawl(func(c *store.Crawl) { c.SeedList, c.FeedList = seeds, feeds })
		w.serve(0, func(string) reply { return found })
		w.start()
		w.schedule()
		w.schedule()
		w.pass(time.Second)
		w.want("seeded", w.iteration().Seeded, true)
		w.want("requests", w.askedInAll(), seedBatch+4)
		records := w.records("c")
		for url, kind := range map[string]store.Kind{
			"a.example/seed": store.Seed, "a.example/s0": store.Seed, "a.example/map": store.Sitemap,
			"b.example/feed": store.Feed, "b.example/f0": store.Feed,
		} {
			w.want(url, records["https://"+url].Kind, kind)
		}
	})
}

func TestAStartThatDiedHalfwayIsCompleted(t *testing.T) {
	inWorld(t, "seeds: a.example", func(w *world) {
		w.editCrawl(func(c *store.Crawl) { c.Latest = store.Iteration{Number: 1, Phase: store.Running} })
		w.schedule()
		w.pass(time.Second)
		w.want("seeded", w.iteration().Seeded, true)
		w.want("records", len(w.records("c")), 1)
	})
}

func TestWakeSparesThePoll(t *testing.T) {
	inWorld(t, "seeds: a.example", func(w *world) {
		s := New(w.config())
		w.Go(s.Run)
		w.pass(time.Millisecond)
		w.start()
		s.Wake()
		w.pass(time.Millisecond)
		w.want("seeded", w.iteration().Seeded, true)
	})
}

func TestANewSpecIsSeededIntoARunningIteration(t *testing.T) {
	inWorld(t, "seeds: a.example", func(w *world) {
		w.start()
		w.schedule()
		w.pass(time.Second)
		w.editCrawl(func(c *store.Crawl) { c.Spec, c.Revision = "name: c\nseeds: b.example", 2 })
		w.pass(time.Second)
		w.editIteration(func(it *store.Iteration) { it.Seeded = false })
		w.pass(idleInterval)
		w.want("seeded", w.iteration().Seeded, true)
		w.want("records", len(w.records("c")), 2)
	})
}

func TestUnfinishedURLsCarryOver(t *testing.T) {
	for revisit, want := range map[string]int{"new": 2, "all": 1} {
		inWorld(t, "seeds: a.example\nrevisit: "+revisit, func(w *world) {
			w.start()
			p, err := w.Plans.Get(w.Context(), store.Run{Crawl: w.crawl().ID, Iteration: 1}, 0)
			w.Check(err)
			left := frontier.Root(weburl.Stored("https://a.example/left"), store.Page)
			left.Depth, left.Carried = 3, map[string]string{"category": "hats"}
			w.Check(frontier.New(w.Env).Admit(w.Context(), p, left))
			w.editIteration(func(it *store.Iteration) { it.Seeded = true })
			w.end(store.Partial)
			w.start()
			w.end(store.Cancelled) // before any scheduler saw it
			w.start()
			w.schedule()
			w.pass(time.Second)
			records := w.records("c")
			w.want("records", len(records), want)
			if r := records[left.URL.String()]; revisit == "new" && (r.Depth != 3 || r.Carried["category"] != "hats") {
				w.Errorf("carried over as %+v", r)
			}
		})
	}
}

func (w *world) send(key, value string) {
	w.Check(w.Bus.Publish(w.Context(), topics.Seeds, topics.Message{Key: []byte(key), Value: []byte(value)}))
}

func TestTopicSeedsJoinTheirCrawls(t *testing.T) {
	inWorld(t, "seeds: a.example", func(w *world) {
		w.create("default", "")
		w.schedule()
		w.schedule()
		w.send("", "\uFEFFhttps://b.example/1\r\n")
		w.send("", ` {"url": "b.example/2"}`)
		w.send("c", "https://a.example/3")
		w.send("default", `{"url": "https://a.example/4", "crawl": "c"}`)
		w.pass(time.Second)
		w.want("default's records", len(w.records("default")), 2)
		w.want("c's records, with its own seed", len(w.records("c")), 3)

		w.end(store.Finished)
		w.send("c", "https://a.example/5")
		w.pass(time.Second)
		w.wantIterations(1)
		w.want("phase", w.iteration().Phase, store.Running)
		w.want("late seed", w.records("c")["https://a.example/5"].State, store.Queued)
	})
}

func TestUnusableSeedsBecomeDeadLetters(t *testing.T) {
	inWorld(t, "seeds: a.example", func(w *world) {
		var buried []string
		w.Go(func(ctx context.Context) error {
			return w.Bus.Subscribe(topics.DeadLetter).Run(ctx, 1, func(_ context.Context, batch []topics.Message) error {
				for _, m := range batch {
					letter, err := schemas.DecodeDeadLetter(m)
					if err != nil {
						return err
					}
					buried = append(buried, string(letter.Payload))
				}
				return nil
			})
		})
		w.create("broken", "no such key: 1")
		bad := []string{
			"", "word", "two words.", "ftp://a.example/", "https://me:pw@a.example/", "{", `{"url": 1}`, `{"crawl": "c"}`,
			"https://a.example/" + strings.Repeat("x", weburl.MaxLength),
			`{"url": "a.example", "crawl": "unknown"}`, `{"url": "a.example", "crawl": "broken"}`,
		}
		for _, value := range bad {
			w.send("c", value)
		}
		w.send("c", "https://a.example/good")
		w.schedule()
		w.pass(time.Second)
		slices.Sort(bad)
		if slices.Sort(buried); !slices.Equal(buried, bad) {
			w.Errorf("buried %.40q, want %.40q", buried, bad)
		}
		w.want("good seed", w.records("c")["https://a.example/good"].State, store.Queued)
	})
}

func FuzzDecodeSeed(f *testing.F) {
	f.Add([]byte("c"), []byte(`{"url": "a.example/?a=b", "crawl": "c"}`))
	f.Add([]byte{}, []byte("https://a.example/"))
	f.Fuzz(func(t *testing.T, key, value []byte) {
		if s, err := decodeSeed(topics.Message{Key: key, Value: value}); err == nil && (s.crawl == "" || s.url.Host() == "") {
			t.Errorf("accepted as %+v", s)
		}
	})
}
