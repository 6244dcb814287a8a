package scheduler

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"trawl/internal/store"
)

// A chain walks a sequence in which each page gives the next id. A page that gives none is the head.
type chain struct {
	*sequence
	id       int64
	admitted bool
}

func (c *chain) step(ctx context.Context) (progress, error) {
	at := progress{cursor: c.id}
	for !c.past(c.id) {
		answers, err := c.read(ctx, []int64{c.id})
		if err != nil {
			return at, err
		}
		next, ok := answers[0].next(c.id)
		if !ok {
			at.done, err = c.wait(ctx, answers[0])
			return at, err
		}
		c.id, c.admitted = next, false
		at.cursor, at.moved = next, true
	}
	at.done = true
	return at, nil
}

// wait does what the chain's last record needs, and reports whether the sequence ends with it.
func (c *chain) wait(ctx context.Context, r answer) (done bool, err error) {
	switch {
	case r.State == store.Absent && c.admitted: // max_pages kept it out
		return true, nil
	case r.State == store.Absent:
		c.admitted = true
		return false, c.admit(ctx, []int64{c.id})
	case r.State.Open():
		return false, nil
	case c.past(c.id + 1):
		return true, nil
	case time.Since(r.Updated) < c.Poll:
		return false, nil
	case r.Cursor != "" && r.Cursor != strconv.FormatInt(c.id, 10):
		err = c.report(ctx, c.id, fmt.Sprintf("next gives %.40q, which is not a higher id", r.Cursor))
	default:
		err = c.reportFailure(ctx, c.id, r)
	}
	if err != nil || c.To != nil && r.asked >= patience {
		return true, err
	}
	return false, c.askAgain(ctx, r.request)
}
