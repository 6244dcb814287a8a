package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"trawl/internal/browser"
	"trawl/internal/control"
	"trawl/internal/spec"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// A job is what trawl crawl was asked to do.
type job struct {
	workers
	name      string
	overrides spec.Overrides
	output    exportFlags
	trial     bool
	show      bool // print the records if no file takes them
}

func (a *app) crawl() *cobra.Command {
	var j job
	var depth int
	cmd := &cobra.Command{
		Use:   "crawl URL... | SPEC",
		Short: "Apply a spec, resume its unfinished iteration or run the next, and wait",
		Example: "  trawl crawl https://docs.example/ --depth 2 -o pages.jsonl\n" +
			"  trawl crawl shop.yaml --trial --max-pages 20",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("depth") {
				j.overrides.Depth = &depth
			}
			request, s, err := j.application(args)
			if err != nil {
				return err
			}
			j.show = j.trial
			return a.runJob(cmd, j, request, s)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	j.output.register(f)
	f.StringVar(&j.name, "name", "", "the crawl's name (default: the spec's, or the first URL's host)")
	f.StringArrayVar(&j.overrides.Include, "include", nil, "follow only URLs that match this `regexp`")
	f.StringArrayVar(&j.overrides.Exclude, "exclude", nil, "leave out URLs that match this `regexp`")
	f.IntVar(&depth, "depth", 0, "follow links this far from the seeds")
	f.Int64Var(&j.overrides.MaxPages, "max-pages", 0, "stop finding pages at this number")
	f.StringVar(&j.overrides.Rate, "rate", "", "the most requests to each host, as 5/s, 10/m or unlimited")
	f.IntVar(&j.overrides.Connections, "connections", 0, "the most connections to each host")
	f.StringVar((*string)(&j.overrides.Preset), "preset", "", "extract page, article or product records, with no selectors")
	f.BoolVar(&j.trial, "trial", false, "use a throwaway store, and print the records unless -o is given")
	j.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("trial", "no-workers")
	return cmd
}

// application returns the spec that the arguments name or imply.
func (j job) application(args []string) (control.Application, *spec.Spec, error) {
	if isSpecPath(args[0]) {
		if len(args) > 1 {
			return control.Application{}, nil, usagef("give one spec, or URLs, but not both")
		}
		return application(args[0], j.name)
	}
	source, err := spec.ForURLs(j.name, args)
	if err != nil {
		return control.Application{}, nil, usagef("%v", err)
	}
	s, err := spec.Parse(source)
	return control.Application{Spec: string(source), By: operator(), FromURLs: true}, s, err
}

func (a *app) runJob(cmd *cobra.Command, j job, request control.Application, s *spec.Spec) error {
	s, err := s.With(j.overrides)
	if err != nil {
		return usagef("%v", err)
	}
	if err := j.output.check(s); err != nil { // before the crawl, not after it
		return err
	}
	if j.trial {
		if a.data, err = os.MkdirTemp("", "trawl-trial-"); err != nil {
			return err
		}
		defer os.RemoveAll(a.data)
		a.cluster, a.bucket, j.quiet = wiring.Cluster{}, "", true
	}
	return a.open(cmd, access{create: true}, func(system *wiring.System) error {
		ctx, client := cmd.Context(), system.Client
		local, err := a.runsWorkers(system, j.workers)
		if err != nil {
			return err
		}
		if local {
			if err := a.checkNeeds(s); err != nil {
				return err
			}
		}
		if _, err := api.Apply.Do(ctx, client, request); err != nil {
			return err
		}
		end, err := a.attend(cmd, system, j.workers, s.Name, func(ctx context.Context) ([]int, error) {
			started, err := api.Start.Do(ctx, client, control.StartRequest{Crawl: s.Name, By: operator(), Overrides: j.overrides, Resume: true})
			if err == nil && started.Resumed {
				a.console.printf("Resuming iteration %d of %s.", started.Iteration, s.Name)
			}
			return []int{started.Iteration}, err
		})
		if err != nil {
			return err
		}
		return a.conclude(ctx, client, j, end)
	})
}

// conclude exports an iteration that has ended, and returns its exit status.
func (a *app) conclude(ctx context.Context, c *api.Client, j job, end control.Status) error {
	verdict := judge(ctx, c, end)
	if exit, ok := errors.AsType[*exitError](verdict); verdict != nil && (!ok || exit.status != exitStuck) {
		return verdict // an empty export must not replace a good one
	}
	if j.output.path == "" && !j.show {
		a.console.printf("Get the records with: trawl export %s", end.Crawl)
		return verdict
	}
	return cmp.Or(a.runExport(ctx, c, j.output, control.Selection{Crawl: end.Crawl}), verdict)
}

// checkNeeds fails if this process lacks something that the spec needs.
func (a *app) checkNeeds(s *spec.Spec) error {
	if s.Render != nil {
		if _, err := browser.Find(a.browser); err != nil {
			return usagef("%v", err)
		}
	}
	for _, name := range s.Variables() {
		if os.Getenv(name) == "" {
			return usagef("the spec uses ${%s}, which is not set in the environment", name)
		}
	}
	return nil
}

// judge turns the end of an iteration into an exit status.
func judge(ctx context.Context, c *api.Client, end control.Status) error {
	if end.State == "cancelled" {
		return &exitError{exitFailed, "the iteration was cancelled"}
	}
	if end.Processed == 0 {
		const sample = 200
		var example control.URLRecord
		query := control.URLQuery{Selection: control.Selection{Crawl: end.Crawl, Iteration: strconv.Itoa(end.Iteration)}, Limit: sample}
		for r, err := range api.URLs.Do(ctx, c, query) {
			if err != nil {
				return err
			}
			if r.State == "stuck" && r.Status/100 == 2 && !r.Fetched.IsZero() { // fetched, and blocked by its schema
				return &exitError{status: exitStuck}
			}
			if example.URL == "" || example.Status/100 == 3 { // the end of a chain says more than its start
				example = r
			}
		}
		if example.URL != "" {
			return &exitError{exitFailed, "no seed could be fetched: " + example.URL + ": " + example.Reason}
		}
	}
	if end.Stuck > 0 {
		return &exitError{status: exitStuck}
	}
	return nil
}
