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

const docName = "reports"

func set(docs store.Docs, crawl uuid.UUID) store.Set[[]Report] {
	return store.NewSet[[]Report](docs, crawl, "drift")
}

func edit(ctx context.Context, docs store.Docs, crawl uuid.UUID, revise func([]Report) []Report) error {
	_, err := set(docs, crawl).Update(ctx, docName, func(reports *[]Report, exists bool) error {
		if *reports = revise(*reports); len(*reports) == 0 && !exists {
			return store.Unchanged
		}
		return nil
	})
	return err
}

// A change is what the drift of different pages has in common if it is one report.
type change struct {
	recordType, field string
	kind              table.DriftKind
}

func changeOf(d table.Drift) change { return change{d.Type, d.Field, d.Kind} }

func find(reports []Report, d table.Drift) int {
	return slices.IndexFunc(reports, func(r Report) bool { return changeOf(r.Drift) == changeOf(d) })
}

func harmless(d table.Drift) bool {
	return !d.Blocks && (d.Kind == table.NewField || d.Kind == table.NewElement)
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
