package wiring

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"trawl/internal/browser"
	"trawl/internal/frontier"
	"trawl/internal/notify"
	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/web"
	"trawl/internal/weburl"
	"trawl/services/fetcher"
	"trawl/services/parser"
	"trawl/services/scheduler"
	"trawl/services/sink"
	"trawl/services/sweeper"
)

// Workers lists the roles that do a crawl's work.
var Workers = []string{"scheduler", "fetcher", "parser", "sink", "sweeper"}

// Services says what a process runs.
type Services struct {
	Roles      []string
	AllowHosts []string
	Slots      int // requests in flight; zero for the default
	Parsers    int // pages parsed at once; zero for the default
	// Only names the one crawl that the process is here for. No schedule fires, and in a folder no other crawl is fetched.
	Only string

	Listen   string   // a TCP address; empty for the default if Roles has API, and otherwise for none
	Token    string   // what the API asks of its callers there
	OfferEnv []string // the environment variables that their specs may use
}

// Run runs the services beside work, until work returns or ctx ends.
func (s *System) Run(ctx context.Context, c Services, work func(context.Context) error) error {
	if s.Holder != nil {
		return s.Locked()
	}
	server, err := s.listen(ctx, c)
	if err != nil {
		return err
	}
	if !s.config.Cluster.IsSet() {
		s.control.Plans.Only(c.Only)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.failed, stop)()
	g, ctx := errgroup.WithContext(ctx)
	if server != nil {
		g.Go(func() error { return server.Run(ctx) })
	}
	run := func(role string, service interface{ Run(context.Context) error }) bool {
		wanted := slices.Contains(c.Roles, role)
		if wanted {
			g.Go(func() error { return service.Run(ctx) })
		}
		return wanted
	}

	env, admit, pages := s.control.Env, s.control.Frontier, s.control.Pages
	client := web.New(web.Config{Version: s.config.Version})
	defer client.Close()
	chromium := browser.New(s.config.Browser)
	defer chromium.Close()
	schedule := scheduler.New(scheduler.Config{Env: env, Frontier: admit, NoTicks: c.Only != ""})
	sweep := sweeper.New(sweeper.Config{Env: env, Pages: pages, Send: notify.Send})
	if run("scheduler", schedule) {
		s.control.OnWork(schedule.Wake)
	}
	fetch := fetcher.New(fetcher.Config{
		Env: env, Pages: pages, Worker: s.workerName(), Slots: c.Slots, AllowHosts: c.AllowHosts, Client: client, Sitemaps: sitemapAdmitter(admit),
		Render: chromium,
	})
	parse, keep := parser.New(parser.Config{Env: env, Frontier: admit, Pages: pages, Workers: c.Parsers}), sink.New(sink.Config{Env: env})
	run("fetcher", fetch)
	run("parser", parse)
	run("sink", keep)
	g.Go(func() error { s.recorder(fetch, parse, keep).Run(ctx); return nil })
	sweeping := run("sweeper", sweep)

	g.Go(func() error {
		defer stop()
		err := work(ctx)
		if err == nil && sweeping && ctx.Err() == nil { // no later sweep will come to do these
			err = errors.Join(sweep.Deliver(ctx), sweep.Collect(ctx))
		}
		return err
	})
	err = g.Wait()
	if s.failed.Err() != nil {
		return context.Cause(s.failed)
	}
	return err
}

// workerName is constant in a folder, whose lock proves that the last holder of the name has gone.
func (s *System) workerName() string {
	if s.config.Cluster.IsSet() {
		return ""
	}
	return "embedded"
}

func sitemapAdmitter(f *frontier.Frontier) func(context.Context, *plan.Plan, []weburl.URL) error {
	return func(ctx context.Context, p *plan.Plan, urls []weburl.URL) error {
		links := make([]frontier.Link, len(urls))
		for i, u := range urls {
			links[i] = frontier.Root(u, store.Sitemap)
			links[i].Parent, links[i].ParentKind = weburl.Stored(u.Origin()+"/robots.txt"), store.Sitemap
		}
		return f.Admit(ctx, p, links...)
	}
}
