// Package drift gathers what single pages say about a schema into one report for each change.
package drift

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/table"
)

const (
	maxReports = 300 // all of a crawl's reports share one document, so that a batch costs one write
	maxSamples = 3
	// startPages is how many pages of a first iteration count as its start, when every undeclared field is news.
	startPages = 20
	// manyPages is how often a new element must be seen before it is more than one page's whim.
	manyPages = 3
)

// A Report is one change, as all the pages that show it.
type Report struct {
	table.Drift
	Count     int64     `json:"count"` // pages, in Iteration under Revision
	Samples   []string  `json:"samples"`
	First     time.Time `json:"first_seen"`
	Last      time.Time `json:"last_seen"`
	Iteration int       `json:"iteration"`
	Revision  int       `json:"revision"`
	AtStart   bool      `json:"at_start,omitempty"` // undeclared since the crawl began, so no change
	Announced bool      `json:"announced,omitempty"`
	Was       float64   `json:"was,omitempty"` // the fill rate before it collapsed
}

// A Sighting is drift on one page.
type Sighting struct {
	table.Drift
	URL string
}

const docName = "reports"

func set(docs store.Docs, crawl uuid.UUID) store.Set[[]Report] {
	return store.NewSet[[]Report](docs, crawl, "drift")
}

func edit(ctx context.Context, docs store.Docs, crawl uuid.UUID, change func([]Report) []Report) error {
	_, err := set(docs, crawl).Update(ctx, docName, func(reports *[]Report, exists bool) error {
		if *reports = change(*reports); len(*reports) == 0 && !exists {
			return store.Unchanged
		}
		return nil
	})
	return err
}

func find(reports []Report, d table.Drift) int {
	return slices.IndexFunc(reports, func(r Report) bool { return r.Type == d.Type && r.Kind == d.Kind && r.Field == d.Field })
}

// Note adds sightings to the crawl's reports. revision is that of the spec that saw them.
func Note(ctx context.Context, s store.Store, p *plan.Plan, revision int, seen []Sighting) error {
	if len(seen) == 0 {
		return nil
	}
	tally, err := s.Tally(ctx, p.Run)
	if err != nil {
		return err
	}
	first, now := p.Run.Iteration == 1, store.Now()
	return edit(ctx, s, p.Run.Crawl, func(reports []Report) []Report {
		for _, one := range seen {
			i := find(reports, one.Drift)
			if i < 0 {
				if reports = makeRoom(reports, one.Drift); len(reports) >= maxReports {
					continue
				}
				// An element is only new against an earlier iteration.
				atStart := first && !one.Blocks && (one.Kind == table.NewElement || one.Kind == table.NewField && tally.Processed < startPages)
				i, reports = len(reports), append(reports, Report{Drift: one.Drift, First: now, AtStart: atStart})
			}
			reports[i].add(one, p.Run.Iteration, revision, now)
		}
		return reports
	})
}

// makeRoom drops a harmless report from a full list, so that those can never hide a broken field.
func makeRoom(reports []Report, d table.Drift) []Report {
	if len(reports) < maxReports || harmless(d) {
		return reports
	}
	if i := slices.IndexFunc(reports, func(r Report) bool { return harmless(r.Drift) }); i >= 0 {
		return slices.Delete(reports, i, i+1)
	}
	return reports
}

func harmless(d table.Drift) bool {
	return !d.Blocks && (d.Kind == table.NewField || d.Kind == table.NewElement)
}

func (r *Report) add(one Sighting, iteration, revision int, now time.Time) {
	if revision > r.Revision || iteration > r.Iteration {
		r.Drift, r.Count, r.Samples = one.Drift, 0, nil
		r.Revision, r.Iteration = max(revision, r.Revision), max(iteration, r.Iteration)
		r.AtStart = r.AtStart && !one.Blocks
	}
	r.Count++
	r.Last = now
	if len(r.Samples) < maxSamples && !slices.Contains(r.Samples, one.URL) {
		r.Samples = append(r.Samples, one.URL)
	}
}

// Reports returns a crawl's reports, the gravest first.
func Reports(ctx context.Context, docs store.Docs, crawl uuid.UUID) ([]Report, error) {
	reports, err := set(docs, crawl).Get(ctx, docName)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	reports = slices.DeleteFunc(reports, func(r Report) bool { return r.Kind == table.NewElement && r.Count < manyPages })
	slices.SortStableFunc(reports, func(a, b Report) int { return cmp.Compare(b.gravity(), a.gravity()) })
	return reports, nil
}

func (r *Report) gravity() int {
	switch {
	case r.Blocks:
		return 3
	case !harmless(r.Drift):
		return 2
	case !r.AtStart:
		return 1
	}
	return 0
}

// Settle forgets the reports that an iteration, now complete, did not renew: the spec or the site has been mended.
func Settle(ctx context.Context, docs store.Docs, p *plan.Plan, snapshot bool) error {
	return edit(ctx, docs, p.Run.Crawl, func(reports []Report) []Report {
		return slices.DeleteFunc(reports, func(r Report) bool {
			gone := snapshot && r.Iteration < p.Run.Iteration && r.Kind != table.FillCollapsed
			return gone || r.Revision < p.Crawl.Revision
		})
	})
}
