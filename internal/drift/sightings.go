package drift

import (
	"context"
	"slices"
	"strings"
	"time"

	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/table"
)

// startPages is how many pages of a first iteration count as its start, when every undeclared field is news.
const startPages = 20

// Sightings sums up the drift of some pages, so that they cost one write. The zero value has none.
type Sightings struct {
	seen  []sighting
	place map[change]int
}

type sighting struct {
	table.Drift
	pages   int64
	samples []string
}

// Add counts one page's drift.
func (s *Sightings) Add(url string, found []table.Drift) {
	for _, d := range found {
		d.Field = strings.ToValidUTF8(d.Field, "\uFFFD") // as a stored report has it
		i, known := s.place[changeOf(d)]
		if !known {
			if len(s.seen) >= maxReports && harmless(d) {
				continue
			}
			if s.place == nil {
				s.place = map[change]int{}
			}
			i, s.seen = len(s.seen), append(s.seen, sighting{Drift: d})
			s.place[changeOf(d)] = i
		}
		s.seen[i].pages++
		s.seen[i].samples = addSamples(s.seen[i].samples, url)
	}
}

func addSamples(samples []string, urls ...string) []string {
	for _, url := range urls {
		if len(samples) < maxSamples && !slices.Contains(samples, url) {
			samples = append(samples, url)
		}
	}
	return samples
}

// Note adds the sightings to the reports of the crawl whose plan saw them, and forgets them.
func (s *Sightings) Note(ctx context.Context, st store.Store, p *plan.Plan) error {
	if len(s.seen) == 0 {
		return nil
	}
	tally, err := st.Tally(ctx, p.Run)
	if err != nil {
		return err
	}
	first, now := p.Run.Iteration == 1, store.Now()
	err = edit(ctx, st, p.Run.Crawl, func(reports []Report) []Report {
		for _, one := range s.seen {
			i := find(reports, one.Drift)
			if i < 0 {
				if reports = makeRoom(reports, one.Drift); len(reports) >= maxReports {
					continue
				}
				// An element is only new against an earlier iteration.
				atStart := first && !one.Blocks && (one.Kind == table.NewElement || one.Kind == table.NewField && tally.Processed < startPages)
				i, reports = len(reports), append(reports, Report{Drift: one.Drift, First: now, AtStart: atStart})
			}
			reports[i].add(one, p.Run.Iteration, p.Crawl.Revision, now)
		}
		return reports
	})
	if err == nil {
		*s = Sightings{}
	}
	return err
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

func (r *Report) add(one sighting, iteration, revision int, now time.Time) {
	if revision > r.Revision || iteration > r.Iteration {
		r.Drift, r.Count, r.Samples = one.Drift, 0, nil
		r.Revision, r.Iteration = max(revision, r.Revision), max(iteration, r.Iteration)
		r.AtStart = r.AtStart && !one.Blocks
	}
	r.Count, r.Last, r.Samples = r.Count+one.pages, now, addSamples(r.Samples, one.samples...)
}
