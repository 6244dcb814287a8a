package frontier

import (
	"context"
	"slices"

	"trawl/internal/store"
)

// A budget is how much of max_pages a run has used. A page is paid for before it gets its record, so that no number of
// workers passes the limit, and is listed until it has one, so that a step that is repeated does not pay twice.
type budget struct {
	Used int64  `json:"used"`
	Paid []byte `json:"paid,omitempty"` // ids, end to end
}

// costsPage reports whether a new record counts toward max_pages. A redirect's target takes its source's place.
func costsPage(l Link) bool {
	return len(l.Via) == 0 && l.Kind != store.Asset && l.Kind != store.Sitemap && l.Kind != store.Feed
}

// afford drops the links that max_pages has no room for.
func (b *Batch) afford(ctx context.Context, links []Link) ([]Link, error) {
	ids := b.ids(links)
	var wanted []store.ID
	for i, l := range links {
		if costsPage(l) {
			wanted = append(wanted, ids[i])
		}
	}
	if len(wanted) == 0 {
		return links, nil
	}
	refused, err := b.pay(ctx, wanted)
	if err == nil && len(refused) > 0 && !b.plan.Iteration.Limited {
		_, err = Edit(ctx, b.frontier.env.Store, b.plan.Crawl, b.plan.Run.Iteration, func(it *store.Iteration) error {
			it.Limited = true
			return nil
		})
	}
	var kept []Link
	for i, l := range links {
		if !refused[ids[i]] {
			kept = append(kept, l)
		}
	}
	return kept, err
}

// pay takes a page from the budget for each id that has none yet, and returns those for which there is none left.
func (b *Batch) pay(ctx context.Context, wanted []store.ID) (refused map[store.ID]bool, err error) {
	b.frontier.budget.Lock()
	defer b.frontier.budget.Unlock()
	s, run := b.frontier.env.Store, b.plan.Run
	_, err = store.NewSet[budget](s, run.Crawl, "budgets").Update(ctx, store.IterationName(run.Iteration), func(bu *budget, _ bool) error {
		var listed []store.ID
		for id := range slices.Chunk(bu.Paid, len(store.ID{})) {
			listed = append(listed, store.ID(id))
		}
		// Read after the budget, so that an id which has left the list is seen with its record.
		records, err := s.Records(ctx, run, slices.Concat(listed, wanted))
		if err != nil {
			return err
		}
		next, paid := budget{Used: bu.Used}, map[store.ID]bool{}
		refused = map[store.ID]bool{}
		for i, r := range records {
			if r.State != store.Absent || paid[r.ID] {
				continue
			}
			if i >= len(listed) {
				if next.Used >= b.plan.Spec.Scope.MaxPages {
					refused[r.ID] = true
					continue
				}
				next.Used++
			}
			next.Paid, paid[r.ID] = append(next.Paid, r.ID[:]...), true
		}
		if slices.Equal(next.Paid, bu.Paid) {
			return store.Unchanged
		}
		*bu = next
		return nil
	})
	return refused, err
}
