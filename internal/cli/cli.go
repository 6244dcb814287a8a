// Package cli is the command line. It reads arguments and prints answers; package control does the work.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"trawl/internal/control"
	"trawl/internal/rowjson"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitStuck       = 3
	exitInterrupted = 130 // as a shell reports SIGINT
)

// An exitError ends the process with a status, and with its message if it has one.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

func usagef(format string, args ...any) error {
	return control.Errorf(control.Invalid, format, args...)
}

// version is set by the release build.
var version string

// Version returns the release's name, or what the go command recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}

// An app is one run of the command line.
type app struct {
	stdin   io.Reader
	stdout  io.Writer
	console *console // standard error
	log     *slog.Logger
	globals
	running bool // the arguments were accepted
}

// Main runs the command in os.Args and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, which loses nothing either

	if os.Getenv("GOGC") == "" {
		go paceCollector(ctx)
	}
	a := &app{stdin: os.Stdin, stdout: os.Stdout, console: newConsole(os.Stderr)}
	cmd, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status, message := exitFailed, err.Error()
	switch exit, ok := errors.AsType[*exitError](err); {
	case ok:
		status = exit.status
	case ctx.Err() != nil:
		return exitInterrupted
	case !a.running:
		status, message = exitUsage, fmt.Sprintf("%s\nSee: %s --help", message, cmd.CommandPath())
	case control.ProblemOf(err) == control.Invalid:
		status = exitUsage
	}
	if message != "" {
		a.console.println("trawl: " + message)
	}
	return status
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "trawl",
		Short:         "Turn web sites and JSON APIs into typed tables",
		Example:       "  trawl demo\n  trawl crawl https://shop.example/ --preset product -o products.csv",
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateFlagGroups(), a.setUp(cmd)); err != nil {
				return err
			}
			a.running = true
			return nil
		},
	}
	a.register(root)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Crawl", []*cobra.Command{a.demo(), a.crawl(), a.serve(), a.apply()}},
		{"Write a spec", []*cobra.Command{a.infer(), a.extract()}},
		{"Control", append(a.lifecycle(), a.remove(), a.retry(), a.reparse())},
		{"Look", []*cobra.Command{a.status(), a.urls(), a.why(), a.drift(), a.advise()}},
		{"Data", []*cobra.Command{a.export(), a.diff(), a.page(), a.importWARC()}},
		{"Cluster", []*cobra.Command{a.migrate(), a.tail()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

// An access is what a command needs of the store.
type access struct {
	create bool     // it may set up a new store, or a cluster's tables
	roles  []string // the services that it runs until stopped
}

// open runs use with the store that the flags name.
func (a *app) open(cmd *cobra.Command, need access, use func(*wiring.System) error) error {
	if _, err := os.Stat(a.data); !a.cluster.IsSet() && !need.create && len(need.roles) == 0 && err != nil {
		return fmt.Errorf("there is no store at %s: run trawl crawl first, or say where the store is with --data or --kafka and --cassandra", a.data)
	}
	system, err := wiring.Open(cmd.Context(), wiring.Config{
		Data: a.data, Cluster: a.cluster, Bucket: a.bucket, Browser: a.browser, Log: a.log,
		Version: Version(), Command: cmd.Name(), Roles: need.roles, Migrate: need.create,
	})
	if err != nil {
		return err
	}
	if err := use(system); err != nil {
		_ = system.Close() // a store that failed would only say so again
		return err
	}
	return system.Close()
}

// withClient makes a command of a function that only needs the API.
func (a *app) withClient(run func(ctx context.Context, c *api.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.open(cmd, access{}, func(s *wiring.System) error { return run(cmd.Context(), s.Client, args) })
	}
}

// safe makes crawled text harmless on a terminal.
func safe(s string) string { return rowjson.Printable(s, "") }
