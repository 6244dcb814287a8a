package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/export"
	"trawl/internal/rowjson"
	"trawl/internal/webtable"
	"trawl/services/api"
)

func (a *app) page() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "page",
		Short:   "Read the Webtable: stored pages, their history and the links to them",
		Example: "  trawl page get shop https://shop.example/ --at 2027-01-31",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.pageGet(), a.pageVersions(), a.pageAnchors(), a.pageScan(), a.pageStats())
	return cmd
}

// maxOnTerminal bounds a body that is held whole in order to be made safe for a terminal.
const maxOnTerminal = 16 << 20

func (a *app) pageGet() *cobra.Command {
	var q control.BodyQuery
	var path string
	cmd := &cobra.Command{
		Use:     "get CRAWL URL",
		Short:   "Print a stored page, or with --json its status, headers and language",
		Example: "  trawl page get shop https://shop.example/ --at 2027-01-31 -o then.html",
		Args:    cobra.ExactArgs(2),
	}
	out, f := a.printer(cmd), cmd.Flags()
	f.Var(timeFlag{&q.At}, "at", "the version that was current at this time (default: the latest)")
	f.BoolVar(&q.Raw, "raw", false, "keep the content coding, such as gzip, that the page came in")
	f.BoolVar(&q.Rendered, "rendered", false, "the DOM from the browser")
	f.StringVarP(&path, "output", "o", "", "write to this `file`")
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		q.Crawl, q.URL = args[0], args[1]
		write := func(w io.Writer) error { return api.Body.Do(ctx, c, q, w) }
		if path != "" {
			return export.ToFile(path, write)
		}
		if !out.asJSON && !a.toTerminal() {
			return write(a.stdout)
		}
		v, err := api.Page.Do(ctx, c, q.PageQuery)
		switch {
		case err != nil:
			return err
		case out.asJSON:
			return writeJSON(a.stdout, v)
		case v.Size > maxOnTerminal:
			return usagef("the page has %s bytes, too many for a terminal; give -o FILE", count(v.Size))
		}
		var body strings.Builder
		if err := write(&body); err != nil {
			return err
		}
		_, err = fmt.Fprintln(a.stdout, rowjson.Printable(strings.ReplaceAll(body.String(), "\r\n", "\n"), "\n\t"))
		return err
	})
	return cmd
}

func (a *app) pageVersions() *cobra.Command {
	cmd := &cobra.Command{
		Use: "versions CRAWL URL", Short: "List a page's versions, newest first",
		Example: "  trawl page versions shop https://shop.example/", Args: cobra.ExactArgs(2),
	}
	out := a.printer(cmd)
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		return printStream(out, api.Versions.Do(ctx, c, control.PageQuery{Crawl: args[0], URL: args[1]}), func(v control.Version) string {
			return fmt.Sprintf("%s  iteration %-4d %d  %11s bytes  %.12s%s%s", stamp(v.FetchedAt), v.Iteration, v.Status, count(v.Size), v.SHA256,
				unless(v.Changed, "  unchanged"), unless(!v.Collected, "  collected"))
		})
	})
	return cmd
}

func (a *app) pageAnchors() *cobra.Command {
	cmd := &cobra.Command{
		Use: "anchors CRAWL URL", Short: "List who links to a page, and with what text",
		Example: "  trawl page anchors news https://paper.example/", Args: cobra.ExactArgs(2),
	}
	out := a.printer(cmd)
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		return printStream(out, api.Anchors.Do(ctx, c, control.PageQuery{Crawl: args[0], URL: args[1]}), func(link control.Anchor) string {
			return fmt.Sprintf("%s  %q", link.Page, link.Text)
		})
	})
	return cmd
}

func (a *app) pageScan() *cobra.Command {
	var q control.ScanQuery
	cmd := &cobra.Command{
		Use: "scan CRAWL [DOMAIN | URL-PREFIX]", Short: "List the pages of a domain and its subdomains, or under a path, in key order",
		Example: "  trawl page scan shop shop.example\n  trawl page scan shop https://shop.example/p/", Args: cobra.RangeArgs(1, 2),
	}
	out := a.printer(cmd)
	cmd.Flags().IntVar(&q.Limit, "limit", 0, "stop after this many")
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		q.Crawl, q.Within = args[0], strings.Join(args[1:], "")
		return printStream(out, api.Scan.Do(ctx, c, q), func(v control.Version) string {
			return fmt.Sprintf("%s  %d  %11s  %s", stamp(v.FetchedAt), v.Status, count(v.Size), v.URL)
		})
	})
	return cmd
}

func (a *app) pageStats() *cobra.Command {
	cmd := &cobra.Command{Use: "stats CRAWL", Short: "Show the size of each family", Example: "  trawl page stats shop", Args: cobra.ExactArgs(1)}
	out := a.printer(cmd)
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
		stats, err := api.Stats.Do(ctx, c, control.Name{Crawl: args[0]})
		if err != nil {
			return err
		}
		return printTable(out, stats, []string{"FAMILY", "COLUMNS", "CELLS", "BYTES", "BODIES", "AS RECEIVED"}, func(s webtable.FamilyStats) []string {
			return []string{s.Family, count(s.Columns), count(s.Cells), count(s.Bytes), count(s.Bodies), count(s.RawBytes)}
		})
	})
	return cmd
}
