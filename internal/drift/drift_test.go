package drift_test

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/drift"
	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/internal/table"
)

func see(w *stagetest.World, kind table.DriftKind, field string, pages int) {
	var seen drift.Sightings
	for i := range pages {
		seen.Add(fmt.Sprint("/", i), []table.Drift{{Type: "page", Kind: kind, Field: field}})
	}
	w.Check(seen.Note(w.Context(), w.Store, w.Plan()))
}

func reports(w *stagetest.World) []drift.Report {
	return stagetest.Must(drift.Reports(w.Context(), w.Store, w.Run.Crawl))
}

func announce(w *stagetest.World) (texts []string) {
	w.Check(drift.Announce(w.Context(), w.Store, w.Plan().Crawl.CrawlRef))
	for _, n := range stagetest.Must(store.Notices(w.Store, w.Run.Crawl).All(w.Context())) {
		texts = append(texts, n.Text)
	}
	return texts
}

func next(w *stagetest.World) {
	w.Edit(func(it *store.Iteration) { it.Phase = store.Finished })
	w.Next()
}

func TestFieldsAtTheStartAreOneNoteAndLaterOnesAreNews(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		for i := range 40 {
			see(w, table.NewField, fmt.Sprint("$.f", i), 5)
		}
		see(w, table.NewElement, ".old", 5)
		if told := announce(w); len(told) != 1 || !strings.Contains(told[0], "and 37 more") {
			t.Errorf("at the start: %q", told)
		}
		next(w)
		see(w, table.NewField, "$.f0", 5)
		see(w, table.NewElement, ".old", 5)
		see(w, table.NewElement, ".whim", 1)
		see(w, table.NewElement, ".compare-at", 500)
		announce(w)
		if told := announce(w); len(told) != 2 || !strings.Contains(told[0], "new element .compare-at") {
			t.Errorf("in the next iteration: %q", told)
		}
		if first := reports(w)[0]; first.Count != 500 || len(first.Samples) != 3 {
			t.Errorf("report: %+v", first)
		}
	})
}

func TestAFloodOfNewFieldsCannotHideABrokenOne(t *testing.T) {
	stagetest.In(t, "", func(w *stagetest.World) {
		var flood drift.Sightings
		for i := range 3000 {
			flood.Add("/", []table.Drift{{Kind: table.NewField, Field: fmt.Sprint("$.f", i)}})
		}
		flood.Add("/", []table.Drift{{Kind: table.ChangedType, Field: "title"}})
		w.Check(flood.Note(t.Context(), w.Store, w.Plan()))
		if all := reports(w); len(all) > 300 || all[0].Kind != table.ChangedType {
			t.Errorf("%d reports, the first %+v", len(all), all[0])
		}
	})
}

// fill processes ten pages, of which so many have a title, and returns the number of reports.
func fill(w *stagetest.World, prefix string, titled int) int {
	p := w.Plan()
	for i := range 10 {
		path, values := fmt.Sprint(prefix, i), make(table.Values, 3)
		if i < titled {
			values[0] = table.String("a title")
		}
		w.Put(path, store.Processed)
		w.Check(w.Store.PutRows(w.Context(), p.Crawl.CrawlRef, []store.PageRows{{
			Rows: table.Rows{Schema: p.Spec.Schemas()[0], Values: []table.Values{values}}, PageURL: stagetest.Origin + path, Iteration: w.Run.Iteration,
		}}))
	}
	w.Check(drift.CheckFill(w.Context(), w.Store, p))
	return len(reports(w))
}

func TestCollapseIsReportedUntilTheFieldFillsAgain(t *testing.T) {
	for revisit, prefix := range map[string]func(int) string{
		"all": func(int) string { return "/" },
		"new": func(n int) string { return fmt.Sprintf("/%d/", n) },
	} {
		stagetest.In(t, "revisit: "+revisit, func(w *stagetest.World) {
			for n, step := range []struct{ titled, reports int }{{10, 0}, {8, 0}, {1, 1}, {0, 1}, {9, 0}} {
				if got := fill(w, prefix(n), step.titled); got != step.reports {
					t.Errorf("revisit: %s, iteration %d: %+v", revisit, n+1, reports(w))
				}
				next(w)
			}
		})
	}
}
