package advise

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A setup is a pipeline that ran for 100 s at a steady rate, with each cost in seconds a page.
type setup struct {
	rate, site         float64
	slots, parsers     int
	fetch, parse       float64
	batch, batchTime   float64
	starved, processes int
}

func (s setup) run() Run {
	const seconds = 100
	pages, n := s.rate*seconds, max(1, s.processes)
	role := func(capacity int, busy float64) Role {
		return Role{Load{Capacity: capacity, Items: int64(pages), Busy: busy}, n, float64(seconds * n)}
	}
	run := Run{role(s.slots, pages*s.fetch), role(s.parsers, pages*s.parse), role(1, pages/s.batch*s.batchTime), 4, s.site}
	run.Sink.Batches, run.Fetcher.Waiting = int64(pages/s.batch), float64(s.starved*seconds)
	return run
}

func TestAdvise(t *testing.T) {
	perSecond := func(n int64) Goal { return Goal{Pages: 3600 * n, Within: time.Hour, Partitions: 12} }
	throttled := setup{rate: 10, site: 10, slots: 512, parsers: 4, fetch: 0.1, parse: 0.002, batch: 1, batchTime: 0.09}
	fewSlots := setup{rate: 40, site: 1000, slots: 8, parsers: 4, fetch: 0.2, parse: 0.002, batch: 5, batchTime: 0.01, starved: 50}
	fewParsers := setup{rate: 20, site: 5000, slots: 512, parsers: 1, fetch: 0.01, parse: 0.05, batch: 5, batchTime: 0.01, starved: 50}
	fewSinks := setup{rate: 1000, site: 9000, slots: 512, parsers: 4, fetch: 0.01, parse: 0.001, batch: 500, batchTime: 0.5}
	with := func(s setup, edit func(*setup)) setup { edit(&s); return s }

	for name, c := range map[string]struct {
		setup
		goal       Goal
		want       Limit
		counts     Counts
		impossible bool
		note       string
	}{
		"a sink that is busy with small batches is no limit": {throttled, perSecond(5), Site, Counts{1, 1, 1, 1, 1}, false, ""},
		"a throttled site": {throttled, perSecond(20), Site, Counts{1, 1, 1, 2, 1}, true, "about 10 pages a second"},
		"pages that are found one by one": {
			with(throttled, func(s *setup) { s.site = 500 }), perSecond(20), Site, Counts{1, 1, 1, 2, 1}, true, "about 10 pages a second",
		},
		"too few slots":               {fewSlots, perSecond(200), Fetchers, Counts{6, 1, 1, 46, 1}, false, ""},
		"too few slots, in four":      {with(fewSlots, func(s *setup) { s.slots, s.processes = 2, 4 }), perSecond(200), Fetchers, Counts{23, 1, 1, 46, 1}, false, "--partitions 23"},
		"more slots than sites allow": {with(fewSlots, func(s *setup) { s.site = 99 }), perSecond(200), Fetchers, Counts{3, 1, 1, 23, 1}, true, "about 99 pages"},
		"one long backlog": {
			fewSlots, Goal{Pages: 3600, Within: time.Hour, Slowest: Backlog{"a.example", 2 * time.Hour}}, Fetchers, Counts{1, 1, 1, 1, 1}, true, "a.example alone needs 2h",
		},
		"too few parsers":         {fewParsers, perSecond(50), Parsers, Counts{1, 3, 1, 1, 3}, false, ""},
		"more parsers than cores": {fewParsers, perSecond(100), Parsers, Counts{1, 6, 1, 2, 6}, false, "needs a core"},
		"too few sinks":           {fewSinks, perSecond(2000), Sink, Counts{1, 1, 3, 23, 3}, false, ""},
		"an embedded store":       {fewSinks, Goal{Pages: 2000, Within: time.Second}, Store, Counts{1, 1, 2, 12, 2}, true, "faster disks"},
		"a slow store": {
			with(fewSinks, func(s *setup) { s.rate, s.batchTime = 100, 5 }), perSecond(200), Store, Counts{1, 1, 2, 2, 1}, true, "more nodes",
		},
		"slots held by the store": {with(fewSlots, func(s *setup) { s.slots = 512 }), perSecond(200), Store, Counts{1, 1, 1, 10, 1}, true, "faster disks"},
	} {
		t.Run(name, func(t *testing.T) {
			got := Advise(c.run(), c.goal)
			notes := strings.Join(got.Notes, " ")
			if got.Bottleneck != c.want || *got.Counts != c.counts || got.Impossible != c.impossible || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("got %+v with %+v", got, *got.Counts)
			}
		})
	}
}

func TestNoDeadlineGivesNoCounts(t *testing.T) {
	run := setup{rate: 10, site: 10, slots: 8, parsers: 1, fetch: 0.1, parse: 0.01, batch: 1, batchTime: 0.01}.run()
	if got := Advise(run, Goal{Pages: 600}); got.Counts != nil || got.Seconds != 60 {
		t.Errorf("got %+v", got)
	}
}

func TestCountsCoverAnyPossibleDeadline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cost := rapid.Float64Range(1e-5, 10)
		s := setup{
			rate: rapid.Float64Range(1, 1e4).Draw(t, "rate"), site: float64(rapid.IntRange(0, 1e5).Draw(t, "site")),
			slots: rapid.IntRange(1, 512).Draw(t, "slots"), parsers: rapid.IntRange(1, 8).Draw(t, "parsers"),
			fetch: cost.Draw(t, "fetch"), parse: cost.Draw(t, "parse"), batch: 10, batchTime: cost.Draw(t, "sink"),
		}
		a := Advise(s.run(), Goal{Pages: rapid.Int64Range(0, 1e9).Draw(t, "pages"), Within: time.Hour, Partitions: 12})
		if _, err := json.Marshal(a); err != nil {
			t.Fatal(err)
		}
		if c := a.Counts; !a.Impossible && min(float64(c.Fetchers*s.slots)/s.fetch, float64(c.ParsersFlag)/s.parse) < a.NeededRate {
			t.Fatalf("%+v cannot do %v a second", *c, a.NeededRate)
		}
	})
}
