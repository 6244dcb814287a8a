package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/wiring"
	"trawl/services/api"
)

func (a *app) importWARC() *cobra.Command {
	var w workers
	cmd := &cobra.Command{
		Use:     "import CRAWL|SPEC FILE",
		Short:   "Parse the pages of a WARC as a new iteration, fetching nothing",
		Example: "  trawl import shop.yaml shop.warc.gz",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[1])
			if err != nil {
				return usagef("%v", err)
			}
			defer file.Close()
			return a.open(cmd, access{create: isSpecPath(args[0])}, func(s *wiring.System) error {
				crawl, err := crawlNamed(cmd.Context(), s.Client, args[0])
				if err != nil {
					return err
				}
				var done control.Imported
				end, err := a.attend(cmd, s, w, crawl, func(ctx context.Context) (_ []int, err error) {
					done, err = api.Import.Do(ctx, s.Client, control.ImportRequest{Crawl: crawl, By: operator()}, file)
					return []int{done.Iteration}, err
				})
				switch {
				case err != nil:
					return err
				case done.Damage != "":
					return &exitError{exitFailed, args[1] + " was imported only as far as " + count(done.Captures) + " captures: " + done.Damage}
				case end.Stuck > 0:
					return &exitError{status: exitStuck}
				}
				return nil
			})
		},
	}
	w.register(cmd)
	return cmd
}
