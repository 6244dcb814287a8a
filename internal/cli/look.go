package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"trawl/internal/control"
	"trawl/internal/drift"
	"trawl/internal/rowjson"
	"trawl/internal/table"
	"trawl/services/api"
	"trawl/topics"
)

func iterationFlag(f *pflag.FlagSet, s *control.Selection) {
	f.StringVar(&s.Iteration, "iteration", "", "a `number`, or all (default: the latest; all under revisit: new)")
}

func (a *app) status() *cobra.Command {
	var history bool
	cmd := &cobra.Command{
		Use:     "status [CRAWL]",
		Short:   "Show how far the crawls have come",
		Example: "  trawl status\n  trawl status shop --json\n  trawl status shop --history",
		Args:    cobra.MaximumNArgs(1),
	}
	out := a.printer(cmd)
	cmd.Flags().BoolVar(&history, "history", false, "list all of the crawl's iterations")
	heading := []string{"CRAWL", "ITERATION", "STATE", "FOUND", "QUEUED", "CRAWLED", "PROCESSED", "SKIPPED", "STUCK"}
	cells := func(s control.Status) []string {
		return []string{
			s.Crawl, strconv.Itoa(s.Iteration), string(s.State), count(s.Found),
			count(s.Queued), count(s.Crawled), count(s.Processed), count(s.Skipped), count(s.Stuck),
		}
	}
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		switch {
		case len(args) == 0 && history:
			return usagef("--history needs a crawl")
		case history:
			all, err := api.Iterations.Do(ctx, c, control.Name{Crawl: args[0]})
			if err != nil {
				return err
			}
			return printTable(out, all, append(heading, "STARTED", "BY"), func(s control.Status) []string {
				return append(cells(s), stamp(s.Started), s.StartedBy)
			})
		case len(args) == 1:
			o, err := api.Crawl.Do(ctx, c, control.Name{Crawl: args[0]})
			if err != nil {
				return err
			}
			return printOverview(out, o)
		}
		all, err := api.Crawls.Do(ctx, c, control.None{})
		if err != nil {
			return err
		}
		err = printTable(out, all, append(heading, "PARKED", "SCHEDULE"), func(o control.Overview) []string {
			return append(cells(o.Status), count(o.Parked), o.Schedule.State)
		})
		if err == nil && len(all) > 0 && !out.asJSON {
			_, err = fmt.Fprintf(a.stdout, "\nLag: %s\n", safe(lag(all[0])))
		}
		return err
	})
	return cmd
}

func printOverview(out *printer, o control.Overview) error {
	cursor := ""
	if o.Cursor != nil {
		cursor = strconv.FormatInt(*o.Cursor, 10)
	}
	s := o.Schedule
	return printOne(out, o, [][]string{
		{"crawl", o.Crawl},
		{"iteration", unless(o.Iteration == 0, strconv.Itoa(o.Iteration))},
		{"state", string(o.State) + unless(!o.Reparsing, ", being parsed again") + unless(!o.Limited, ", at its limit on pages")},
		{"started", unless(o.Started.IsZero(), stamp(o.Started)+" by "+o.StartedBy)},
		{"deadline", stamp(o.Deadline)},
		{"ended", stamp(o.Ended)},
		{"found", count(o.Found)},
		{"queued", count(o.Queued) + unless(o.Parked == 0, " ("+count(o.Parked)+" parked, waiting for their hosts)")},
		{"crawled", count(o.Crawled)},
		{"processed", count(o.Processed)},
		{"skipped", count(o.Skipped)},
		{"stuck", count(o.Stuck) + unless(o.Stuck == 0, " (see: trawl urls "+o.Crawl+" --state stuck)")},
		{"cursor", cursor},
		{"schedule", s.State + unless(s.Cron == "", ": "+s.Cron+" "+s.Timezone) + unless(s.Next.IsZero(), ", next at "+stamp(s.Next))},
		{"lag", lag(o)},
	})
}

func lag(o control.Overview) string {
	if o.LagError != "" {
		return "unknown: " + o.LagError
	}
	var groups []string
	for _, t := range topics.All {
		groups = append(groups, t.Group()+" "+count(o.Lag[t.Group()]))
	}
	return strings.Join(groups, ", ")
}

func (a *app) urls() *cobra.Command {
	var q control.URLQuery
	cmd := &cobra.Command{
		Use:     "urls CRAWL",
		Short:   "List a crawl's URLs, each with its state and reason",
		Example: "  trawl urls shop --state stuck",
		Args:    cobra.ExactArgs(1),
	}
	out := a.printer(cmd)
	iterationFlag(cmd.Flags(), &q.Selection)
	cmd.Flags().StringVar(&q.State, "state", "", "only queued, crawled, processed, skipped or stuck")
	cmd.Flags().IntVar(&q.Limit, "limit", 0, "stop after this many")
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		q.Crawl = args[0]
		return printStream(out, api.URLs.Do(ctx, c, q), func(r control.URLRecord) string {
			return fmt.Sprintf("%-9s  %s%s", r.State, r.URL, unless(r.Reason == "", "  "+r.Reason))
		})
	})
	return cmd
}

func (a *app) why() *cobra.Command {
	var q control.WhyQuery
	cmd := &cobra.Command{
		Use:     "why CRAWL URL",
		Short:   "Say what happened to a URL, or which rule keeps it out",
		Example: "  trawl why shop https://shop.example/p/17",
		Args:    cobra.ExactArgs(2),
	}
	out := a.printer(cmd)
	iterationFlag(cmd.Flags(), &q.Selection)
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		q.Crawl, q.URL = args[0], args[1]
		r, err := api.Why.Do(ctx, c, q)
		if err != nil {
			return err
		}
		return printOne(out, r, [][]string{
			{"url", r.URL},
			{"iteration", unless(r.Iteration == 0, strconv.Itoa(r.Iteration))},
			{"state", r.State},
			{"reason", r.Reason},
			{"found as", unless(r.Kind == "", r.Kind+" at depth "+strconv.Itoa(r.Depth)+unless(r.Parent == "", ", from "+r.Parent))},
			{"status", unless(r.Status == 0, strconv.Itoa(r.Status))},
			{"failures", unless(r.Attempts == 0, strconv.Itoa(r.Attempts))},
			{"next try", stamp(r.NotBefore)},
			{"fetched", stamp(r.Fetched)},
		})
	})
	return cmd
}

func (a *app) drift() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "drift CRAWL",
		Short:   "Show how the pages differ from the spec, and the lines that would accept them",
		Example: "  trawl drift shop",
		Args:    cobra.ExactArgs(1),
	}
	out := a.printer(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "also list each field that has been undeclared since the crawl began")
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		reports, err := api.Drift.Do(ctx, c, control.Name{Crawl: args[0]})
		if err != nil {
			return err
		}
		note := ""
		if !all {
			note = drift.StartNote(reports)
			reports = slices.DeleteFunc(reports, func(r drift.Report) bool { return r.AtStart })
		}
		if out.asJSON {
			return printTable(out, reports, nil, nil)
		}
		var text strings.Builder
		for _, r := range reports {
			pages := fmt.Sprintf("  pages: %s in iteration %d%s, such as\n    %s\n",
				count(r.Count), r.Iteration, unless(!r.Blocks, ", left stuck"), strings.Join(r.Samples, "\n    "))
			fmt.Fprintln(&text, describeDrift(r.Drift, pages))
		}
		if len(reports) == 0 {
			text.WriteString("No drift.\n")
		} else {
			text.WriteString("After editing the spec: trawl reparse SPEC --iteration all\n")
		}
		text.WriteString(unless(note == "", note+" --all lists them.\n"))
		_, err = fmt.Fprint(a.stdout, rowjson.Printable(text.String(), "\n"))
		return err
	})
	return cmd
}

// describeDrift says what changed, then where, and then how the spec could accept it.
func describeDrift(d table.Drift, where string) string {
	fix := "  in the spec:\n    " + strings.ReplaceAll(strings.TrimRight(d.Fix, "\n"), "\n", "\n    ") + "\n"
	return d.Headline() + unless(d.Detail == "", ": "+d.Detail) + "\n" + where + unless(d.Fix == "", fix)
}
