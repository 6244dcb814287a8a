package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/advise"
	"trawl/internal/control"
	"trawl/services/api"
)

func (a *app) advise() *cobra.Command {
	var q control.AdviceQuery
	cmd := &cobra.Command{
		Use:     "advise CRAWL",
		Short:   "Name the bottleneck, and the workers that would meet a deadline",
		Example: "  trawl advise shop\n  trawl advise shop --finish-in 24h --pages 5000000",
		Args:    cobra.ExactArgs(1),
	}
	out := a.printer(cmd)
	cmd.Flags().StringVar(&q.FinishIn, "finish-in", "", "the `time` allowed, as 90m or 24h (default: the schedule's deadline)")
	cmd.Flags().Int64Var(&q.Pages, "pages", 0, "plan for this many (default: those left, or all of an ended iteration)")
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		q.Crawl = args[0]
		advice, err := api.Advise.Do(ctx, c, q)
		if err != nil {
			return err
		}
		return printOne(out, advice, adviceLines(advice))
	})
	return cmd
}

func adviceLines(a advise.Advice) [][]string {
	lines := [][]string{
		{"bottleneck", string(a.Bottleneck) + ". " + a.Reason},
		{"speed", fmt.Sprintf("%s pages a second, so %s pages take %s", advise.Figure(a.Rate), count(a.Pages), round(time.Duration(a.Seconds*float64(time.Second))))},
	}
	for _, s := range a.Stages {
		lines = append(lines, []string{"  " + string(s.Name), fmt.Sprintf("%3.0f%% of %s a second", 100*s.Used, advise.Figure(s.Capacity)) +
			unless(s.Processes < 2, ", in "+strconv.Itoa(s.Processes)+" processes")})
	}
	if c := a.Counts; c == nil {
		lines = append(lines, []string{"deadline", "none; give one with --finish-in to get worker counts"})
	} else {
		lines = append(lines,
			[]string{"deadline", "needs " + advise.Figure(a.NeededRate) + " pages a second" + unless(!a.Impossible, ", which is impossible; this comes nearest:")},
			[]string{"one process", fmt.Sprintf("at least --slots %d --parsers %d", c.SlotsFlag, c.ParsersFlag)},
			[]string{"or a cluster", fmt.Sprintf("fetchers %d, parsers %d, sinks %d", c.Fetchers, c.Parsers, c.Sinks)})
	}
	for _, note := range a.Notes {
		lines = append(lines, []string{"note", note})
	}
	return lines
}
