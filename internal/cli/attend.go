package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"trawl/internal/control"
	"trawl/internal/store"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// serviceFlags tune the services, in any command that runs them.
type serviceFlags struct{ wiring.Services }

func (s *serviceFlags) register(f *pflag.FlagSet) {
	f.StringSliceVar(&s.AllowHosts, "allow-host", nil, "let any crawl reach this private `host`, host:port or CIDR range")
	f.IntVar(&s.Slots, "slots", 0, "the most requests in flight in this process (default 512)")
	f.IntVar(&s.Parsers, "parsers", 0, "the most pages parsed at once in this process (default: one for each core)")
	f.StringVar(&s.Listen, "listen", "", "serve the dashboard, the API and /metrics at this `host:port`")
	f.StringSliceVar(&s.OfferEnv, "offer-env", nil, "let specs sent through the API use this environment `variable`")
	s.Token = strings.TrimSpace(os.Getenv("TRAWL_TOKEN")) // a header cannot keep a file's last line end
}

// workers are the flags of a command that runs the services while it waits.
type workers struct {
	serviceFlags
	none  bool
	quiet bool // the store is thrown away, so there is nothing to resume
}

func (w *workers) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.none, "no-workers", false, "leave the work to trawl serve, and only wait")
	w.serviceFlags.register(cmd.Flags())
}

// runsWorkers reports whether this process must run the services, or fails if nobody can.
func (a *app) runsWorkers(s *wiring.System, w workers) (bool, error) {
	switch {
	case s.Holder != nil && len(s.Holder.Roles) == 0:
		return false, s.Locked()
	case s.Holder == nil && w.none && !a.cluster.IsSet():
		return false, usagef("--no-workers needs a cluster, or trawl serve running on %s", a.data)
	}
	return s.Holder == nil && !w.none, nil
}

// attend calls begin, which returns the iterations that it gave work, and shows progress until that work is done.
func (a *app) attend(cmd *cobra.Command, s *wiring.System, w workers, crawl string, begin func(context.Context) ([]int, error)) (control.Status, error) {
	var ends []control.Status
	started := time.Now()
	work := func(ctx context.Context) error {
		iterations, err := begin(ctx)
		for i := 0; i < len(iterations) && err == nil; i++ {
			var end control.Status
			end, err = a.follow(ctx, s.Client, crawl, iterations[i])
			ends = append(ends, end)
		}
		return err
	}
	local, err := a.runsWorkers(s, w)
	if w.Only = crawl; local {
		w.Roles = wiring.Workers
	}
	if w.Listen != "" && s.Holder != nil {
		a.console.printf("--listen is ignored, since trawl %s (process %d) holds the store.", s.Holder.Command, s.Holder.PID)
	} else if w.Listen != "" {
		w.Roles = slices.Concat(w.Roles, []string{wiring.API})
	}
	switch {
	case err != nil:
	case len(w.Roles) > 0:
		err = s.Run(cmd.Context(), w.Services, work)
	default:
		err = work(cmd.Context())
	}
	switch {
	case cmd.Context().Err() != nil && w.quiet:
		return control.Status{}, &exitError{status: exitInterrupted}
	case cmd.Context().Err() != nil && !local:
		return control.Status{}, &exitError{exitInterrupted, "stopped waiting; the crawl goes on"}
	case cmd.Context().Err() != nil:
		return control.Status{}, &exitError{exitInterrupted, "stopped, with nothing lost; the same command resumes"}
	case err != nil:
		return control.Status{}, err
	}
	var last control.Status
	for _, end := range ends {
		a.console.printf("%s: iteration %d %s after %s: %s.%s", crawl, end.Iteration, outcomes[end.State], round(time.Since(started)),
			counts(end.Counts), unless(!end.Limited, " The limit on pages was reached."))
		end.Stuck += last.Stuck
		last = end
	}
	return last, nil
}

var outcomes = map[store.Phase]string{store.Finished: "finished", store.Partial: "ended as partial", store.Cancelled: "ended as cancelled"}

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
