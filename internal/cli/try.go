package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/probe"
	"trawl/internal/rowjson"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/weburl"
	"trawl/services/api"
)

// sample reads a file, or standard input for "-", or fetches a URL with the spec's settings.
func (a *app) sample(ctx context.Context, s *spec.Spec, arg string) (control.Sample, error) {
	if strings.Contains(arg, "://") {
		u, err := weburl.ParseTyped(arg)
		if err != nil {
			return control.Sample{}, usagef("the URL: %v", err)
		}
		page, err := probe.Get(ctx, Version(), s, u)
		return control.Sample{URL: page.URL.String(), ContentType: page.ContentType, Body: string(page.Body)}, err
	}
	from := a.stdin
	if arg != "-" {
		f, err := os.Open(arg)
		if err != nil {
			return control.Sample{}, usagef("%v; a URL must begin with http:// or https://", err)
		}
		defer f.Close()
		from = f
	}
	body, err := io.ReadAll(io.LimitReader(from, s.Request.MaxBody+1))
	if int64(len(body)) > s.Request.MaxBody {
		err = usagef("%s is larger than request.max_body, %s bytes", arg, count(s.Request.MaxBody))
	}
	return control.Sample{Body: string(body)}, err
}

// storeless is the client for the operations that need no store.
var storeless = api.Local(new(control.Control))

func (a *app) extract() *cobra.Command {
	var url string
	var links bool
	cmd := &cobra.Command{
		Use:     "extract SPEC FILE|URL",
		Short:   "Print the records of one page, storing nothing",
		Example: "  trawl extract shop.yaml https://shop.example/p/17\n  trawl extract shop.yaml saved.html --url https://shop.example/p/17",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, s, err := readSpec(args[0], "")
			if err != nil {
				return err
			}
			trial := control.Trial{Spec: string(source)}
			if trial.Sample, err = a.sample(cmd.Context(), s, args[1]); err != nil {
				return err
			}
			if url != "" {
				trial.URL = url
			}
			got, err := api.Extract.Do(cmd.Context(), storeless, trial)
			if err != nil {
				return err
			}
			if links {
				_, err := fmt.Fprintln(a.stdout, strings.Join(got.Links, "\n"))
				return err
			}
			return a.printExtracted(got)
		},
	}
	cmd.Flags().StringVar(&url, "url", "", "the file's address (default: the first seed, with every record type applied)")
	cmd.Flags().BoolVar(&links, "links", false, "print the page's links instead")
	return cmd
}

func (a *app) printExtracted(got control.Extracted) (err error) {
	for _, row := range got.Rows {
		if _, err := fmt.Fprintf(a.stdout, "%s\n", row); err != nil {
			return err
		}
	}
	var undeclared []string
	for _, d := range got.Drift {
		switch {
		case d.Blocks:
			err = &exitError{exitStuck, "in a crawl, this page would be stuck"}
		case d.Kind == table.NewElement: // it is only new against an earlier iteration
			continue
		case d.Kind == table.NewField:
			undeclared = append(undeclared, d.Field)
			continue
		}
		a.console.println(describeDrift(d, ""))
	}
	if len(undeclared) > 0 {
		a.console.println("Neither declared nor ignored: " + strings.Join(undeclared, ", "))
	}
	if len(got.Rows) == 0 && err == nil {
		a.console.println("The page gave no records; check each record type's match and each.")
	}
	return err
}

func (a *app) infer() *cobra.Command {
	var request control.Samples
	cmd := &cobra.Command{
		Use:     "infer URL|FILE...",
		Short:   "Print a draft spec from sample JSON or HTML",
		Example: "  trawl infer https://shop.example/p/17 --name shop > shop.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			defaults, err := spec.Parse([]byte("name: " + spec.DefaultCrawl))
			if err != nil {
				return err
			}
			for _, arg := range args {
				sample, err := a.sample(cmd.Context(), defaults, arg)
				if err != nil {
					return err
				}
				request.Samples = append(request.Samples, sample)
			}
			draft, err := api.Infer.Do(cmd.Context(), storeless, request)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(a.stdout, rowjson.Printable(draft.Spec, "\n"))
			return err
		},
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "the crawl's name (default draft)")
	return cmd
}
