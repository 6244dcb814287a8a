package drift

import (
	"context"
	"fmt"
	"slices"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

const (
	// samplePages bounds the check's cost. Stores yield pages in an order of their own, so these are a fair share.
	samplePages = 300
	// collapse is the share of its earlier fill rate at or below which a field has collapsed.
	collapse = 0.25
	// minFilled is how many pages must have had the field for its absence to mean anything.
	minFilled = 2
)

// A sample maps a page's URL to its rows.
type sample map[string][]table.Values

// CheckFill reports the fields that the last iteration filled and this one leaves empty.
// A snapshot is compared page by page, so that it can be judged while it runs.
func CheckFill(ctx context.Context, s store.Store, p *plan.Plan) error {
	if p.Run.Iteration == 1 {
		return nil
	}
	for _, schema := range p.Spec.Schemas() {
		before, err := takeSample(ctx, s, p.Crawl.CrawlRef, schema, p.Run.Iteration-1)
		if err != nil {
			return err
		}
		var now sample
		if p.Spec.Revisit == spec.RevisitNew {
			now, err = takeSample(ctx, s, p.Crawl.CrawlRef, schema, p.Run.Iteration)
		} else {
			now, err = samePages(ctx, s, p, schema, before)
		}
		if err != nil {
			return err
		}
		if len(now) < minFilled {
			continue
		}
		if err := edit(ctx, s, p.Run.Crawl, func(reports []Report) []Report { return compare(reports, p, schema, before, now) }); err != nil {
			return err
		}
	}
	return nil
}

func takeSample(ctx context.Context, s store.Store, c store.CrawlRef, schema table.Schema, iteration int) (sample, error) {
	pages := sample{}
	for row, err := range s.Rows(ctx, c, schema, iteration) {
		if err != nil {
			return nil, err
		}
		if row.Index == 0 && len(pages) == samplePages {
			break
		}
		pages.add(row)
	}
	return pages, nil
}

// add keeps a few rows of each page, which tell as much as thousands.
func (s sample) add(row table.Row) {
	if len(s[row.PageURL]) < 10 {
		s[row.PageURL] = append(s[row.PageURL], row.Values)
	}
}

// samePages returns this iteration's rows for the pages in before, and drops from before those not processed yet.
func samePages(ctx context.Context, s store.Store, p *plan.Plan, schema table.Schema, before sample) (sample, error) {
	var urls []string
	var ids []store.ID
	for u := range before {
		urls, ids = append(urls, u), append(ids, p.Run.ID(weburl.Stored(u).Canonical()))
	}
	records, err := s.Records(ctx, p.Run, ids)
	if err != nil {
		return nil, err
	}
	now := sample{}
	for i, r := range records {
		if r.State != store.Processed {
			delete(before, urls[i])
			continue
		}
		rows, err := s.PageRows(ctx, p.Crawl.CrawlRef, schema, p.Run.Iteration, r.URL)
		if err != nil {
			return nil, err
		}
		now[r.URL] = nil
		for _, row := range rows {
			now.add(row)
		}
	}
	return now, nil
}

// empty returns, in order, the pages on which no row has a value in the column.
func (s sample) empty(column int) (urls []string) {
	for u, rows := range s {
		if !slices.ContainsFunc(rows, func(row table.Values) bool { return filled(row[column]) }) {
			urls = append(urls, u)
		}
	}
	slices.Sort(urls)
	return urls
}

func filled(v table.Value) bool {
	switch v := v.(type) {
	case nil, table.Null:
		return false
	case table.String:
		return v != ""
	case table.List:
		return len(v) > 0
	}
	return true
}

func compare(reports []Report, p *plan.Plan, schema table.Schema, before, now sample) []Report {
	for column, c := range schema.Columns {
		d := table.Drift{Type: schema.Name, Kind: table.FillCollapsed, Field: c.Name}
		empty := now.empty(column)
		had := len(before) - len(before.empty(column))
		was, is := float64(had)/float64(max(1, len(before))), 1-float64(len(empty))/float64(len(now))
		i := find(reports, d)
		if i >= 0 {
			was = reports[i].Was // the last iteration may have been broken too
		}
		switch collapsed := is <= was*collapse; {
		case i >= 0 && !collapsed:
			reports = slices.Delete(reports, i, i+1)
			continue
		case i < 0 && (!collapsed || was*float64(len(now)) < minFilled):
			continue
		case i < 0:
			i, reports = len(reports), append(reports, Report{First: store.Now(), Was: was})
		}
		d.Detail = fmt.Sprintf("on %.0f%% of pages, down from %.0f%%", 100*is, 100*was)
		d.Fix = fmt.Sprintf("# mend the selector of records.%s.fields.%s; trawl extract tries it on a page", schema.Name, c.Name)
		r := &reports[i]
		r.Drift, r.Last, r.Iteration, r.Revision = d, store.Now(), p.Run.Iteration, p.Crawl.Revision
		r.Count, r.Samples = int64(len(empty)), empty[:min(maxSamples, len(empty))]
	}
	return reports
}
