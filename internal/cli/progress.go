package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"trawl/internal/control"
	"trawl/internal/store"
	"trawl/services/api"
)

// follow shows an iteration's progress until it has no work left.
func (a *app) follow(ctx context.Context, c *api.Client, crawl string, iteration int) (last control.Status, err error) {
	defer a.console.setLive("")
	every := 5 * time.Second
	if a.console.terminal {
		every = 200 * time.Millisecond
	}
	shown, speed := time.Now(), speedometer{}
	for last, err = range api.Watch.Do(ctx, c, control.Selection{Crawl: crawl, Iteration: strconv.Itoa(iteration)}) {
		if err != nil {
			return last, err
		}
		rate := speed.read(last.Found - last.Open())
		if time.Since(shown) < every || !last.Active() {
			continue
		}
		shown = time.Now()
		line := progress(last, rate)
		if a.console.terminal {
			a.console.setLive(line)
		} else {
			a.console.println(line)
			every = min(every*5/4, time.Minute)
		}
	}
	return last, nil
}

// progress describes an iteration that is finishing rate URLs a second.
func progress(s control.Status, rate float64) string {
	line := s.Crawl + ": " + counts(s.Counts)
	if s.State == store.Paused {
		return line + ", paused"
	}
	if rate > 0 {
		line += english.Sprintf(", %.*f/s", decimals(rate), rate)
	}
	switch {
	case s.Cursor != nil && !s.Reparsing: // a sequence hands out a few ids at a time, so those say nothing of its end
		line += fmt.Sprintf(", at id %d", *s.Cursor)
	case rate > 0 && s.Open() > 0:
		line += fmt.Sprintf(", at least %s left", round(time.Duration(float64(s.Open())/rate*float64(time.Second))))
	}
	return line
}

func decimals(rate float64) int {
	if rate < 10 {
		return 1
	}
	return 0
}

func counts(c store.Counts) string {
	return count(c.Processed) + " processed" + unless(c.Skipped == 0, ", "+count(c.Skipped)+" skipped") +
		unless(c.Stuck == 0, ", "+count(c.Stuck)+" stuck") + unless(c.Open() == 0, ", "+count(c.Open())+" to go")
}

func round(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// A speedometer gives a count's rate of growth over the last ten or twenty seconds.
type speedometer struct{ older, newer reading }

type reading struct {
	at    time.Time
	count int64
}

func (s *speedometer) read(count int64) float64 {
	now := reading{time.Now(), count}
	if s.older.at.IsZero() {
		s.older, s.newer = now, now
		return 0
	}
	if now.at.Sub(s.newer.at) > 10*time.Second {
		s.older, s.newer = s.newer, now
	}
	return float64(count-s.older.count) / now.at.Sub(s.older.at).Seconds()
}
