package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"trawl/internal/control"
	"trawl/internal/store"
	"trawl/internal/wiring"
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
