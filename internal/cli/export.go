package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"trawl/internal/control"
	"trawl/internal/export"
	"trawl/internal/spec"
	"trawl/services/api"
)

// exportFlags say what to export, and where to.
type exportFlags struct {
	control.ExportRequest
	path string
}

func (e *exportFlags) register(f *pflag.FlagSet) {
	f.StringVarP(&e.path, "output", "o", "", "write the records to this `file`, which is replaced only when complete")
	f.StringVar(&e.Format, "format", "", "jsonl, csv, parquet or warc (default: by the file's ending, else jsonl)")
	f.StringVar(&e.Type, "type", "", "only this record type")
}

func (e exportFlags) format() string {
	switch name := strings.ToLower(e.path); {
	case strings.HasSuffix(name, ".warc.gz") && (e.Format == "" || e.Format == "warc"):
		return "warc.gz"
	case e.Format != "":
		return strings.ToLower(e.Format)
	case strings.HasSuffix(name, ".warc"):
		return "warc"
	}
	return string(export.FormatOf(e.path))
}

// check refuses now what would fail only after a whole crawl.
func (e exportFlags) check(s *spec.Spec) error {
	format := e.format()
	switch {
	case !slices.Contains([]string{"jsonl", "csv", "parquet", "warc", "warc.gz"}, format):
		return usagef("--format is jsonl, csv, parquet or warc, not %q", e.Format)
	case e.Type != "" && !slices.ContainsFunc(s.Records, func(r spec.Record) bool { return r.Name == e.Type }):
		return usagef("the spec has no record type %q", e.Type)
	case e.Type == "" && len(s.Records) > 1 && (format == "csv" || format == "parquet"):
		return usagef("a %s file holds one record type and the spec has %d; choose one with --type", format, len(s.Records))
	}
	if _, err := os.Stat(filepath.Dir(e.path)); err != nil {
		return usagef("-o %s: its folder does not exist", e.path)
	}
	return nil
}

func (a *app) runExport(ctx context.Context, c *api.Client, e exportFlags, s control.Selection) error {
	e.Selection, e.Format = s, e.format()
	write := func(w io.Writer) error { return api.Export.Do(ctx, c, e.ExportRequest, w) }
	if e.path != "" && e.path != "-" {
		err := export.ToFile(e.path, write)
		if err == nil {
			a.console.printf("Wrote %s.", e.path)
		}
		return err
	}
	if a.toTerminal() && e.Format != "jsonl" && e.Format != "csv" {
		return usagef("%s is not for a terminal; give -o FILE", e.Format)
	}
	return write(a.stdout)
}

func (a *app) toTerminal() bool {
	f, ok := a.stdout.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (a *app) export() *cobra.Command {
	var e exportFlags
	cmd := &cobra.Command{
		Use:     "export CRAWL",
		Short:   "Write a crawl's records, or its pages as a WARC",
		Example: "  trawl export shop --type product -o products.parquet\n  trawl export news --since 24h",
		Args:    cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, c *api.Client, args []string) error {
			e.Crawl = args[0]
			return a.runExport(ctx, c, e, e.Selection)
		}),
	}
	f := cmd.Flags()
	e.register(f)
	iterationFlag(f, &e.Selection)
	f.Var(timeFlag{&e.Since}, "since", "only what was fetched since this time")
	f.BoolVar(&e.BOM, "bom", false, "CSV: begin with a byte order mark, which Excel needs to read UTF-8")
	f.BoolVar(&e.Raw, "raw", false, "CSV: write text as it is, even where a spreadsheet would run it")
	return cmd
}

func (a *app) diff() *cobra.Command {
	var r control.DiffRequest
	cmd := &cobra.Command{
		Use:     "diff CRAWL [FROM TO]",
		Short:   "List the records added, removed and changed between two iterations",
		Example: "  trawl diff shop\n  trawl diff shop 3 7 --json",
		Args:    cobra.RangeArgs(1, 3),
	}
	out := a.printer(cmd)
	cmd.Flags().StringVar(&r.Type, "type", "", "only this record type")
	cmd.RunE = a.withClient(func(ctx context.Context, c *api.Client, args []string) (err error) {
		r.Crawl, r.Text = args[0], !out.asJSON
		for i, number := range []*int{&r.From, &r.To}[:len(args)-1] {
			if *number, err = strconv.Atoi(args[i+1]); err != nil || *number < 1 {
				return usagef("iterations are numbered from 1, and %q is not one", args[i+1])
			}
		}
		return api.Diff.Do(ctx, c, r, a.stdout)
	})
	return cmd
}
