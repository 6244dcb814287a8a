package control

import (
	"context"
	"errors"

	"trawl/internal/frontier"
	"trawl/internal/store"
)

// Reopened says how many records were reopened, and in which iterations.
type Reopened struct {
	Records    int   `json:"records"`
	Iterations []int `json:"iterations"`
}

// A ReparseRequest asks for stored pages to be parsed with the current spec.
type ReparseRequest struct {
	Selection
	Stuck bool `json:"stuck,omitempty"` // only the stuck ones
}

// Reparse reopens the records that have a stored page.
func (c *Control) Reparse(ctx context.Context, r ReparseRequest) (Reopened, error) {
	return c.redo(ctx, r.Selection, frontier.HoldForParsing, store.Crawled, func(rec *store.Record) bool {
		return rec.Parsable() && (!r.Stuck || rec.State == store.Stuck)
	})
}

// A RetryRequest asks for failed URLs to be fetched again.
type RetryRequest struct {
	Selection
	Skipped bool `json:"skipped,omitempty"` // also those skipped with no page, as for a 404 or robots.txt
	Parsed  bool `json:"parsed,omitempty"`  // also those whose page was stored and got stuck in the parser
}

// Retry reopens the stuck records that have no page.
func (c *Control) Retry(ctx context.Context, r RetryRequest) (Reopened, error) {
	return c.redo(ctx, r.Selection, frontier.Hold, store.Queued, func(rec *store.Record) bool {
		if rec.Parsable() {
			return r.Parsed && rec.State == store.Stuck
		}
		return rec.State == store.Stuck || r.Skipped && rec.State == store.Skipped
	})
}

type holder func(context.Context, store.Docs, store.Crawl, int, func() error) error

func (c *Control) redo(ctx context.Context, s Selection, hold holder, state store.State, wanted func(*store.Record) bool) (Reopened, error) {
	done := Reopened{Iterations: []int{}}
	crawl, numbers, err := c.selected(ctx, s)
	if err != nil {
		return done, err
	}
	for _, n := range numbers {
		run := store.Run{Crawl: crawl.ID, Iteration: n}
		if found, err := c.hasRecord(ctx, run, wanted); err != nil {
			return done, err
		} else if !found { // so an iteration with nothing to redo is not reopened
			continue
		}
		err := hold(ctx, c.Store, crawl, n, func() error {
			count, err := frontier.Revise(ctx, c.Env, run, frontier.Revision{
				Wanted: func(r *store.Record) (bool, error) { return wanted(r), nil },
				Edit: func(r *store.Record) {
					r.Reopen(state, "")
					r.Attempts, r.Strikes = 0, 0
				},
			})
			done.Records, done.Iterations = done.Records+count, append(done.Iterations, n)
			return err
		})
		if err != nil && !errors.Is(err, frontier.ErrCollected) {
			return done, err
		}
	}
	return done, nil
}

func (c *Control) hasRecord(ctx context.Context, run store.Run, wanted func(*store.Record) bool) (bool, error) {
	for r, err := range c.Store.Scan(ctx, run, false) {
		if err != nil || wanted(&r) {
			return err == nil, err
		}
	}
	return false, nil
}
