package advise

import (
	"context"
	"log/slog"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/embedded"
	"trawl/internal/stage"
)

func inFakeTime(t *testing.T, test func(*testing.T, stage.Env)) {
	synctest.Test(t, func(t *testing.T) {
		log := slog.New(slog.DiscardHandler)
		st, err := embedded.Open(embedded.Config{Dir: "data", FS: vfs.NewMem(), Log: log})
		if err != nil {
			t.Fatal(err)
		}
		defer st.Close()
		test(t, stage.Env{Store: st, Log: log})
	})
}

// fetchFor records a process whose slots are all busy, with requests of 100 ms, and whose hosts allow 500 a second.
func fetchFor(t *testing.T, env stage.Env, slots int, d time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	start := time.Now()
	(&Recorder{Env: env, Read: func() (Loads, float64) {
		busy := float64(slots) * time.Since(start).Seconds()
		return Loads{Fetcher: Load{Capacity: slots, Items: int64(math.Round(10 * busy)), Busy: busy}}, 500
	}}).Run(ctx)
}

func TestProcessesAddUpOnlySideBySide(t *testing.T) {
	inFakeTime(t, func(t *testing.T, env stage.Env) {
		start := time.Now()
		fetchFor(t, env, 64, 1200*time.Millisecond) // it ends before its first regular save
		first := time.Now()
		go fetchFor(t, env, 4, 20*time.Second)
		fetchFor(t, env, 4, 20*time.Second)
		synctest.Wait()

		for _, c := range []struct {
			to               time.Time
			processes, slots int
		}{{first, 1, 64}, {time.Now(), 2, 4}} {
			run, err := Measured(t.Context(), env.Store, start, c.to)
			f := run.Fetcher
			if err != nil || f.Processes != c.processes || f.Capacity != c.slots || run.Enough() ||
				math.Round(f.rate()) != float64(10*c.slots*c.processes) || math.Round(run.SiteRate) != float64(500*c.processes) {
				t.Errorf("got %+v, %v; want %d processes of %d slots", run, err, c.processes, c.slots)
			}
		}
	})
}

func TestLongHistoryStaysSmallAndKeepsTheRecentPast(t *testing.T) {
	var h History
	at := time.Unix(0, 0)
	const spans = 5000
	for range spans {
		h.append(Span{From: at, To: at.Add(5 * time.Second), Seconds: 5})
		at = at.Add(5 * time.Second)
	}
	all, lately := h.between(time.Time{}, at), h.between(at.Add(-recent), at)
	if len(h.Spans) != maxSpans || all.Seconds != 5*spans || lately.Seconds > 3*recent.Seconds() {
		t.Errorf("%d spans hold %v s, of which %v s count as recent", len(h.Spans), all.Seconds, lately.Seconds)
	}
}

func TestOldHistoriesAreFreed(t *testing.T) {
	inFakeTime(t, func(t *testing.T, env stage.Env) {
		for name, age := range map[string]time.Duration{"old": maxAge + time.Hour, "young": time.Hour} {
			if err := histories(env.Store).Put(t.Context(), name, History{Process: name, Spans: []Span{{To: time.Now().Add(-age)}}}); err != nil {
				t.Fatal(err)
			}
		}
		fetchFor(t, env, 1, time.Second)
		if all, err := histories(env.Store).All(t.Context()); err != nil || len(all) != 2 || all[1].Process != "young" {
			t.Errorf("got %+v, %v", all, err)
		}
	})
}
