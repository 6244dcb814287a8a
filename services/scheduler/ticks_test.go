package scheduler

import (
	"testing"
	"time"

	"trawl/internal/store"
)

// Fake time starts at midnight.
const minutely = "seeds: a.example\nschedule: '* * * * *'"

func (w *world) wantIterations(n int) {
	w.Helper()
	w.want("iterations", w.crawl().Latest.Number, n)
}

func TestEachTickStartsOneIteration(t *testing.T) {
	inWorld(t, minutely, func(w *world) {
		stops := []func(){w.schedule(), w.schedule(), w.schedule()}
		w.pass(time.Second)
		w.wantIterations(0)
		for tick := 1; tick <= 20; tick++ {
			w.pass(time.Minute)
			w.wantIterations(tick)
			it := w.iteration()
			w.want("scheduled and seeded", it.Scheduled && it.Seeded, true)
			w.end(store.Finished)
			stops[tick%3]()
			stops[tick%3] = w.schedule()
		}
	})
}

func TestMissedTicksRunOnce(t *testing.T) {
	inWorld(t, minutely, func(w *world) {
		midnight := store.Now()
		w.editCrawl(func(c *store.Crawl) { c.LastTick = midnight.AddDate(-10, 0, 0) })
		w.pass(30 * time.Second)
		w.schedule()
		w.pass(time.Second)
		w.end(store.Finished)
		w.pass(20 * time.Second)
		w.wantIterations(1)
		w.want("last tick", w.crawl().LastTick, midnight)
	})
}

func TestTicksWaitForARunningIteration(t *testing.T) {
	for phase, want := range map[store.Phase]int{store.Finished: 2, store.Partial: 2, store.Cancelled: 1} {
		inWorld(t, minutely, func(w *world) {
			w.start()
			w.schedule()
			w.pass(3*time.Minute + time.Second)
			w.wantIterations(1)
			w.end(phase)
			w.pass(time.Second)
			w.end(store.Finished)
			w.pass(time.Second)
			w.wantIterations(want)
			w.pass(time.Minute)
			w.wantIterations(want + 1)
		})
	}
}

func TestTicksOfAPausedCrawlAreDropped(t *testing.T) {
	inWorld(t, minutely, func(w *world) {
		w.editCrawl(func(c *store.Crawl) { c.Paused = true })
		w.schedule()
		w.pass(2*time.Minute + time.Second)
		w.editCrawl(func(c *store.Crawl) { c.Paused = false })
		w.pass(time.Second)
		w.wantIterations(0)
		w.pass(time.Minute)
		w.wantIterations(1)
	})
}

func TestAClockSetBackRepeatsNoTick(t *testing.T) {
	inWorld(t, minutely, func(w *world) {
		w.editCrawl(func(c *store.Crawl) { c.LastTick = store.Now().Add(3 * time.Minute) })
		w.schedule()
		w.pass(3*time.Minute + time.Second)
		w.wantIterations(0)
		w.pass(time.Minute)
		w.wantIterations(1)
	})
}

func TestAWrongClockDoesNotSilenceTheSchedule(t *testing.T) {
	inWorld(t, minutely, func(w *world) {
		w.editCrawl(func(c *store.Crawl) { c.LastTick = store.Now().AddDate(1, 0, 0) })
		w.schedule()
		w.pass(rewindAfter)
		w.wantIterations(0)
		w.pass(time.Minute + time.Second)
		w.wantIterations(1)
		w.want("notices", len(w.notices()), 1)
	})
}

func TestNoTicks(t *testing.T) {
	inWorld(t, minutely, func(w *world) {
		c := w.config()
		c.NoTicks = true
		w.Go(New(c).Run)
		w.pass(2 * time.Minute)
		w.wantIterations(0)
	})
}
