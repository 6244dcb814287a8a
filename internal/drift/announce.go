package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/store"
	"trawl/internal/table"
)

// Announce files a notice for each change that has had none, and one short note for all the fields that were
// undeclared from the start.
func Announce(ctx context.Context, docs store.Docs, c store.CrawlRef) error {
	reports, err := Reports(ctx, docs, c.ID)
	reports = slices.DeleteFunc(reports, func(r Report) bool { return r.Announced })
	if err != nil || len(reports) == 0 {
		return err
	}
	var atStart []Report
	for _, r := range reports {
		if r.AtStart {
			atStart = append(atStart, r)
			continue
		}
		key := fmt.Sprintf("drift/%s/%s/%d/%.200s", r.Type, r.Kind, r.First.UnixMilli(), r.Field)
		text := fmt.Sprintf("%s (%s), as on %s. See: trawl drift %s", r.Headline(), r.Detail, strings.Join(r.Samples, " "), c.Name)
		if err := store.Notify(ctx, docs, c.ID, strings.ToValidUTF8(key, ""), text); err != nil {
			return err
		}
	}
	if note := StartNote(atStart); note != "" {
		if err := store.Notify(ctx, docs, c.ID, "drift/start", note+" See: trawl drift --all "+c.Name); err != nil {
			return err
		}
	}
	return edit(ctx, docs, c.ID, func(stored []Report) []Report {
		for _, r := range reports {
			if i := find(stored, r.Drift); i >= 0 {
				stored[i].Announced = true
			}
		}
		return stored
	})
}

// StartNote sums up the fields that were undeclared from the start, or returns "" if there are none.
func StartNote(reports []Report) string {
	const named = 3
	var fields []string
	for _, r := range reports {
		if r.AtStart && r.Kind == table.NewField {
			fields = append(fields, r.Field)
		}
	}
	if len(fields) == 0 {
		return ""
	}
	list := strings.Join(fields[:min(named, len(fields))], ", ")
	if len(fields) > named {
		list += fmt.Sprintf(" and %d more", len(fields)-named)
	}
	return "The pages hold fields that the spec does not declare: " + list + "."
}
