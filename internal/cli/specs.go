package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"trawl/internal/control"
	"trawl/internal/seedlist"
	"trawl/internal/spec"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// isSpecPath tells a spec's file from a URL or a crawl's name.
func isSpecPath(arg string) bool {
	if strings.Contains(arg, "://") {
		return false
	}
	info, err := os.Stat(arg)
	return err == nil && !info.IsDir() || slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(arg)))
}

// maxSpecRead stops a wrong file early; the parser states the real limit.
const maxSpecRead = 64 << 20

// readSpec reads and checks a spec's file, under another name if one is given.
func readSpec(path, name string) ([]byte, *spec.Spec, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, usagef("%v", err)
	}
	defer f.Close()
	source, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxSpecRead), unicode.BOMOverride(transform.Nop)))
	if err == nil && name != "" {
		source, err = spec.Rename(source, name)
	}
	var s *spec.Spec
	if err == nil {
		s, err = spec.Parse(source)
	}
	if err != nil {
		return nil, nil, usagef("%s: %v", path, err)
	}
	return source, s, nil
}

// application reads a spec and the lists that it names, which lie beside it.
func application(path, name string) (control.Application, *spec.Spec, error) {
	source, s, err := readSpec(path, name)
	if err != nil {
		return control.Application{}, nil, err
	}
	a := control.Application{Spec: string(source), By: operator()}
	if a.Seeds, err = readList(path, s.SeedsFile); err != nil {
		return a, nil, err
	}
	a.Feeds, err = readList(path, s.FeedsFile)
	return a, s, err
}

func readList(specPath, path string) (urls []string, err error) {
	if path == "" {
		return nil, nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(specPath), path)
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usagef("%s names the list %s, which does not exist; its path starts from the spec's folder", specPath, path)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	for u, err := range seedlist.Read(f) {
		if err != nil {
			return nil, usagef("%s: %v", path, err)
		}
		urls = append(urls, u.String())
	}
	if len(urls) == 0 {
		return nil, usagef("%s holds no URL", path)
	}
	return urls, nil
}

// operator names the person at the command line, for the record of who did what.
func operator() string {
	host, _ := os.Hostname() // the name alone will do
	if u, err := user.Current(); err == nil {
		return u.Username + "@" + host
	}
	return host
}

// crawlNamed returns the crawl that an argument stands for: a name, or a spec's file, which it applies first.
func crawlNamed(ctx context.Context, c *api.Client, arg string) (string, error) {
	if !strings.ContainsAny(arg, `./\`) {
		return arg, nil
	}
	a, _, err := application(arg, "")
	if err != nil {
		return "", err
	}
	applied, err := api.Apply.Do(ctx, c, a)
	return applied.Crawl, err
}

func (a *app) apply() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "apply SPEC",
		Short:   "Store a crawl with its schedule, and create or extend its tables",
		Example: "  trawl apply shop.yaml\n  trawl apply shop.yaml --dry-run",
		Args:    cobra.ExactArgs(1),
	}
	out := a.printer(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "change nothing, and print the CQL that would run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, s, err := application(args[0], "")
		if err != nil {
			return err
		}
		request.DryRun = dryRun
		return a.open(cmd, access{create: !dryRun || !a.cluster.IsSet()}, func(system *wiring.System) error {
			applied, err := api.Apply.Do(cmd.Context(), system.Client, request)
			switch {
			case err != nil:
				return err
			case out.asJSON:
				return writeJSON(a.stdout, applied)
			case dryRun:
				for _, statement := range applied.Statements {
					fmt.Fprintln(a.stdout, strings.TrimSuffix(statement, ";")+";")
				}
				a.console.printf("Crawl %s would be %s, with tables %s.%s", applied.Crawl, applied.Change, strings.Join(applied.Tables, ", "),
					unless(a.cluster.IsSet(), " The embedded store needs no CQL."))
				return nil
			}
			a.console.printf("Crawl %s %s, with tables %s.", applied.Crawl, applied.Change, strings.Join(applied.Tables, ", "))
			if s.Schedule != nil && s.Schedule.Cron != "" && applied.Change != "unchanged" {
				a.console.println("Its schedule fires while trawl serve is running.")
			}
			return nil
		})
	}
	return cmd
}
