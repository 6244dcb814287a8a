// Package parser reads stored pages. It admits their links and notes their drift, and then publishes their rows for the sink.
package parser

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"trawl/internal/extract"
	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/schemas"
	"trawl/topics"
)

// Config configures a Parser.
type Config struct {
	stage.Env
	Frontier *frontier.Frontier
	Pages    *webtable.Table
	Workers  int // pages parsed at once; zero means one for each core
}

// A Parser consumes the raw-page topic.
type Parser struct {
	Config
	Parsing, Storing stage.Meter // the time that pages take on the workers, and that batches then wait for the store

	started    time.Time
	turns      *semaphore.Weighted // one for each worker; a suspect page takes them all
	extractors *lru.Cache[*plan.Rules, *extract.Extractor]
}

// New returns a parser.
func New(c Config) *Parser {
	if c.Workers == 0 {
		c.Workers = runtime.GOMAXPROCS(0)
	}
	extractors, _ := lru.New[*plan.Rules, *extract.Extractor](128) // fails only for a size below 1
	return &Parser{Config: c, started: store.Now(), turns: semaphore.NewWeighted(int64(c.Workers)), extractors: extractors}
}

// Run works until ctx ends.
func (p *Parser) Run(ctx context.Context) error {
	return stage.Consumer[schemas.RawPage]{
		Topic:    topics.RawPage,
		Parallel: 2, // one batch is parsed while another waits for the store
		Decode:   schemas.DecodeRawPage,
		Handle: func(ctx context.Context, msgs []schemas.RawPage) error {
			return stage.ForRuns(ctx, p.Env, msgs, func(pl *plan.Plan, msgs []schemas.RawPage) error { return p.handle(ctx, pl, msgs) })
		},
	}.Run(ctx, p.Env, p.Bus.Subscribe(topics.RawPage))
}

// A job is a record that waits to be parsed.
type job struct {
	store.Record
	inline *schemas.Inline
	stored webtable.Version // if the message did not bring the page along
}

func (p *Parser) handle(ctx context.Context, pl *plan.Plan, msgs []schemas.RawPage) error {
	ids, groups := stage.ByRecord(msgs)
	records, err := p.Store.Records(ctx, pl.Run, ids)
	if err != nil {
		return err
	}
	jobs := make([]job, 0, len(records))
	for i, r := range records {
		if n := slices.IndexFunc(groups[i], func(m schemas.RawPage) bool { return r.At(store.Crawled, m.Generation) }); n >= 0 {
			jobs = append(jobs, job{Record: r, inline: groups[i][n].Inline})
		}
	}
	if err := p.findVersions(ctx, pl, jobs); err != nil {
		return err
	}
	var inherited, suspects []job
	for _, j := range jobs {
		if j.isSuspect() {
			suspects = append(suspects, j)
		} else if j.Updated.Before(p.started) {
			inherited = append(inherited, j)
		}
	}
	// An earlier parser may have died of one of these. If this one dies too, the next knows whom to suspect.
	if err := p.strike(ctx, pl, inherited, oneMore); err != nil {
		return err
	}
	if err := p.parseAll(ctx, pl, slices.DeleteFunc(jobs, job.isSuspect)); err != nil {
		return err
	}
	for _, j := range suspects {
		if err := p.parseAlone(ctx, pl, j); err != nil {
			return err
		}
	}
	return nil
}

// findVersions looks up, in one read, the pages that their messages did not bring along.
func (p *Parser) findVersions(ctx context.Context, pl *plan.Plan, jobs []job) error {
	var lacking []*job
	var records []store.Record
	for i := range jobs {
		if jobs[i].inline == nil {
			lacking, records = append(lacking, &jobs[i]), append(records, jobs[i].Record)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	versions, err := p.Pages.Named(ctx, pl.Crawl.CrawlRef, records)
	for i, v := range versions {
		lacking[i].stored = v
	}
	return err
}

// parseAll parses jobs on all workers.
func (p *Parser) parseAll(ctx context.Context, pl *plan.Plan, jobs []job) error {
	if len(jobs) == 0 {
		return nil
	}
	b, err := p.newBatch(pl)
	if err != nil {
		return err
	}
	var next atomic.Int64
	g, gctx := errgroup.WithContext(ctx)
	for range min(p.Workers*overlap(pl, jobs), len(jobs)) {
		g.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
				if err := b.parse(gctx, jobs[i]); err != nil {
					return fmt.Errorf("parse %s: %w", jobs[i].URL, err)
				}
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	defer p.Storing.Since(time.Now(), len(jobs))
	return b.flush(ctx, 0)
}

// overlap returns how many pages each worker has in hand: several where a page waits for the store, to read it or to name its story.
func overlap(pl *plan.Plan, jobs []job) int {
	if slices.ContainsFunc(jobs, func(j job) bool { return j.inline == nil }) ||
		slices.ContainsFunc(pl.Spec.Records, func(r spec.Record) bool { return r.Preset == spec.PresetArticle }) {
		return 8
	}
	return 1
}
