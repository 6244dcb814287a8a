package parser

import (
	"context"
	"errors"

	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/schemas"
	"trawl/topics"
)

// guiltyStrikes is the count at which a page has been alone with four parsers that died.
const guiltyStrikes = store.SuspectStrikes + 4

func (j job) isSuspect() bool { return j.Strikes >= store.SuspectStrikes }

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
	b.alone = true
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
