package stage

import (
	"context"
	"errors"

	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/schemas"
)

// A Referrer is a message about a record.
type Referrer interface{ Reference() schemas.Ref }

// ForRuns splits messages by run and calls handle with each share and its current plan.
// It drops the messages of a run that is stopped or gone.
func ForRuns[T Referrer](ctx context.Context, e Env, msgs []T, handle func(*plan.Plan, []T) error) error {
	shares := map[store.Run][]T{}
	for _, m := range msgs {
		run := m.Reference().Run
		shares[run] = append(shares[run], m)
	}
	for run, share := range shares {
		p, err := e.Plans.Get(ctx, run, 0)
		if errors.Is(err, plan.ErrGone) || err == nil && p.Stopped() && !p.Iteration.Reparsing {
			continue
		}
		if err == nil {
			err = handle(p, share)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ByRecord groups one run's messages by record: groups[i] holds those about ids[i], in order.
func ByRecord[T Referrer](msgs []T) (ids []store.ID, groups [][]T) {
	place := make(map[store.ID]int, len(msgs))
	for n, m := range msgs {
		id := m.Reference().ID
		if i, ok := place[id]; ok {
			groups[i] = append(groups[i], m)
			continue
		}
		place[id] = len(ids)
		ids, groups = append(ids, id), append(groups, msgs[n:n+1:n+1])
	}
	return ids, groups
}
