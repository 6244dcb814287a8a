// Package parser reads stored pages. It admits their links, and then publishes their rows for the sink.
package parser

import (
	"context"
	"errors"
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
}

func (p *Parser) handle(ctx context.Context, pl *plan.Plan, msgs []schemas.RawPage) error {
	ids, groups := stage.ByRecord(msgs)
	records, err := p.Store.Records(ctx, pl.Run, ids)
	if err != nil {
		return err
	}
	var usual, inherited, suspects []job
	for i, r := range records {
		n := slices.IndexFunc(groups[i], func(m schemas.RawPage) bool { return r.At(store.Crawled, m.Generation) })
		if n < 0 {
			continue
		}
		j := job{r, groups[i][n].Inline}
		if r.Strikes >= store.SuspectStrikes {
			suspects = append(suspects, j)
			continue
		}
		if usual = append(usual, j); r.Updated.Before(p.started) {
			inherited = append(inherited, j)
		}
	}
	// An earlier parser may have died of one of these. If this one dies too, the next knows whom to suspect.
	if err := p.strike(ctx, pl, inherited, oneMore); err != nil {
		return err
	}
	if err := p.parseAll(ctx, pl, usual); err != nil {
		return err
	}
	for _, j := range suspects {
		if err := p.parseAlone(ctx, pl, j); err != nil {
			return err
		}
	}
	return nil
}

// guiltyStrikes is the count at which a page has been alone with four parsers that died.
const guiltyStrikes = store.SuspectStrikes + 4

// parseAlone counts the attempt before making it, with nothing else in hand, so that only a guilty page ends as STUCK.
func (p *Parser) parseAlone(ctx context.Context, pl *plan.Plan, j job) error {
	if j.Strikes >= guiltyStrikes {
		return p.Bury(ctx, schemas.DeadLetter{
			Ref: schemas.RefTo(pl.Run, j.Record), State: store.Crawled, Attempt: j.Attempts,
			Reason: "the parser died each time that it tried this page", Permanent: true,
		})
	}
	b, err := p.newBatch(pl)
	if err != nil {
		return err
	}
	if err := p.turns.Acquire(ctx, int64(p.Workers)); err != nil {
		return err
	}
	defer p.turns.Release(int64(p.Workers))
	if err := p.strike(ctx, pl, []job{j}, oneMore); err != nil {
		return err
	}
	// The page is cleared before its result is stored, since a death during that wait is not its doing.
	err = b.parse(ctx, j)
	if err := errors.Join(err, p.strike(ctx, pl, []job{j}, cleared)); err != nil {
		return err
	}
	return b.flush(ctx, 0)
}

func oneMore(strikes int) int { return strikes + 1 }
func cleared(int) int         { return 0 }

// strike sets each job's strikes from those it came with. It tries until that is done, since a write that applied
// and reported an error would otherwise pass for a death.
func (p *Parser) strike(ctx context.Context, pl *plan.Plan, jobs []job, to func(strikes int) int) error {
	if len(jobs) == 0 {
		return nil
	}
	ids := make([]store.ID, len(jobs))
	for i, j := range jobs {
		ids[i] = j.ID
	}
	return p.Retry(ctx, topics.RawPage.Group(), func() error {
		_, err := p.Store.Change(ctx, pl.Run, ids, func(i int, r *store.Record) bool {
			if !r.At(store.Crawled, jobs[i].Generation) {
				return false
			}
			r.Strikes = to(jobs[i].Strikes)
			return true
		})
		return err
	})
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
	for range min(p.Workers, len(jobs)) {
		g.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
				if err := p.turns.Acquire(gctx, 1); err != nil {
					return err
				}
				err := b.parse(gctx, jobs[i])
				p.turns.Release(1)
				if err != nil {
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
