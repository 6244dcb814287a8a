package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// lifecycle returns the commands that change a crawl's state and return at once.
func (a *app) lifecycle() []*cobra.Command {
	command := func(verb, short string, do func(context.Context, *api.Client, control.Name) (control.Status, error)) *cobra.Command {
		cmd := &cobra.Command{Use: verb + " CRAWL", Short: short, Example: "  trawl " + verb + " shop", Args: cobra.ExactArgs(1)}
		out := a.printer(cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			return a.open(cmd, access{}, func(system *wiring.System) error {
				s, err := do(cmd.Context(), system.Client, control.Name{Crawl: args[0]})
				switch {
				case err != nil:
					return err
				case out.asJSON:
					return writeJSON(a.stdout, s)
				case !s.Active() && verb != "cancel":
					a.console.printf("%s is %sd.", s.Crawl, verb)
				default:
					a.console.printf("Iteration %d of %s is %s.", s.Iteration, s.Crawl, s.State)
				}
				if s.State == "running" && system.Holder == nil && !a.cluster.IsSet() {
					a.console.println("It will be worked on while trawl serve or trawl crawl runs.")
				}
				return nil
			})
		}
		return cmd
	}
	return []*cobra.Command{
		command("start", "Start a crawl's next iteration, without waiting", func(ctx context.Context, c *api.Client, n control.Name) (control.Status, error) {
			return api.Start.Do(ctx, c, control.StartRequest{Crawl: n.Crawl, By: operator()})
		}),
		command("pause", "Hold a crawl's requests and its schedule", api.Pause.Do),
		command("resume", "End a pause", api.Resume.Do),
		command("cancel", "End the running iteration, and keep what it has", api.Cancel.Do),
	}
}

func (a *app) remove() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:     "rm CRAWL",
		Short:   "Delete a crawl with all its pages and records",
		Example: "  trawl rm shop\n  trawl rm shop --yes",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !yes && !a.confirm(cmd.Context(), fmt.Sprintf("Delete crawl %s with all its pages and records? [y/N] ", safe(args[0]))) {
				return &exitError{exitFailed, "nothing was deleted; answer y, or give --yes"}
			}
			return a.open(cmd, access{}, func(s *wiring.System) error {
				_, err := api.Remove.Do(cmd.Context(), s.Client, control.Name{Crawl: args[0]})
				if err == nil {
					a.console.printf("Crawl %s is deleted.", args[0])
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) confirm(ctx context.Context, question string) bool {
	_, _ = io.WriteString(a.console, question) // an unseen question gets no yes
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case s := <-answer:
		return s == "y" || s == "yes"
	case <-ctx.Done():
		return false
	}
}

func (a *app) retry() *cobra.Command {
	var r control.RetryRequest
	cmd := a.redo(&r.Selection, "fetched", func(ctx context.Context, c *api.Client) (control.Reopened, error) { return api.Retry.Do(ctx, c, r) })
	cmd.Use, cmd.Short, cmd.Example = "retry CRAWL | SPEC", "Fetch failed URLs again, and wait", "  trawl retry shop"
	cmd.Flags().BoolVar(&r.Skipped, "skipped", false, "also those that were skipped, as for a 404 or robots.txt")
	cmd.Flags().BoolVar(&r.Parsed, "parsed", false, "also those whose stored page is stuck in the parser")
	return cmd
}

func (a *app) reparse() *cobra.Command {
	var r control.ReparseRequest
	cmd := a.redo(&r.Selection, "parsed", func(ctx context.Context, c *api.Client) (control.Reopened, error) { return api.Reparse.Do(ctx, c, r) })
	cmd.Use, cmd.Short = "reparse CRAWL | SPEC", "Parse stored pages with the current spec, and wait"
	cmd.Example = "  trawl reparse shop --stuck\n  trawl reparse shop.yaml --iteration all"
	cmd.Flags().BoolVar(&r.Stuck, "stuck", false, "only the stuck ones")
	return cmd
}

// redo returns a command that reopens records and sees them through. Given a spec's file, it applies that first.
func (a *app) redo(selection *control.Selection, verb string, reopen func(context.Context, *api.Client) (control.Reopened, error)) *cobra.Command {
	var w workers
	cmd := &cobra.Command{
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.open(cmd, access{}, func(s *wiring.System) (err error) {
				if selection.Crawl, err = crawlNamed(cmd.Context(), s.Client, args[0]); err != nil {
					return err
				}
				end, err := a.attend(cmd, s, w, selection.Crawl, func(ctx context.Context) ([]int, error) {
					done, err := reopen(ctx, s.Client)
					if err == nil {
						a.console.printf("URLs to be %s again: %s", verb, count(done.Records))
					}
					return done.Iterations, err
				})
				if err == nil && end.Stuck > 0 {
					return &exitError{status: exitStuck}
				}
				return err
			})
		},
	}
	iterationFlag(cmd.Flags(), selection)
	w.register(cmd)
	return cmd
}
