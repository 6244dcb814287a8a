// Package wiring assembles a process: it picks the store and the bus, and gives them to the services.
// It is the only package that knows which mode trawl runs in.
package wiring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"trawl/internal/control"
	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/services/api"
	"trawl/topics"
)

// Config says where a process keeps its data.
type Config struct {
	Data    string  // the embedded store's folder, used when there is no cluster
	Cluster Cluster // zero for none
	Bucket  string
	Browser string // the program that renders pages; empty for whichever Chromium is installed
	Log     *slog.Logger

	Version string
	Command string
	Roles   []string // the services that the process will run until it is stopped
	// Migrate lets the process create or update a cluster's keyspace and topics.
	Migrate bool
}

// A System is an open store and bus, or a connection to the process that holds them.
type System struct {
	// Client reaches the store either way.
	Client *api.Client
	// Holder describes the other process that holds the embedded store. It is nil if this one has the store open.
	Holder *control.Process

	config  Config
	control *control.Control
	failed  context.Context // ends, with the cause, when the store can no longer be written
	closers []func() error
}

// Open connects to a cluster, or opens the embedded store, or reaches the process that has it open.
func Open(ctx context.Context, c Config) (_ *System, err error) {
	failed, fail := context.WithCancelCause(context.Background())
	s := &System{config: c, failed: failed, closers: []func() error{func() error { fail(nil); return nil }}}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one to tell
		}
	}()
	if c.Cluster.IsSet() {
		return s, s.openCluster(ctx)
	}
	return s, s.openFolder(ctx, fail)
}

// assemble puts the shared parts together on an open store and bus.
func (s *System) assemble(ctx context.Context, st store.Store, bus topics.Bus) error {
	var options webtable.Options
	if s.config.Bucket != "" {
		var err error
		if options.Bucket, err = webtable.OpenBucket(ctx, s.config.Bucket); err != nil {
			return fmt.Errorf("--bucket: %w", err)
		}
	}
	env := stage.Env{Store: st, Bus: bus, Plans: plan.New(st), Log: s.config.Log}
	s.control = &control.Control{
		Env: env, Frontier: frontier.New(env), Pages: webtable.New(st, options),
		Process: control.Process{
			Version: s.config.Version, PID: os.Getpid(), Command: s.config.Command, Cluster: s.config.Cluster.IsSet(), Roles: s.config.Roles,
		},
	}
	s.Client = api.Local(s.control)
	return nil
}

// EnsureDefault creates the crawl that takes the seeds that name none.
func (s *System) EnsureDefault(ctx context.Context) error {
	if s.Holder != nil {
		return s.Locked()
	}
	return s.control.EnsureDefault(ctx)
}

// Close releases what Open took, last first.
func (s *System) Close() (err error) {
	for len(s.closers) > 0 {
		last := len(s.closers) - 1
		err = errors.Join(err, s.closers[last]())
		s.closers = s.closers[:last]
	}
	return err
}
