package sink_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/schemas"
	"trawl/services/sink"
	"trawl/topics"
)

const records = "records: {item: {each: li, fields: {name: {}}}}"

// deliver sends part of a result for /a, with one row, and waits for the sink.
func deliver(w *stagetest.World, generation, part, parts int, name string, edits ...func(*schemas.ParsedRecord)) {
	m := schemas.ParsedRecord{
		Ref: schemas.RefTo(w.Run, w.Record("/a")), Crawl: stagetest.Crawl, Revision: 1, FetchedAt: store.Now(),
		Part: part, Parts: parts, Outcome: store.Processed,
		Tables: []table.Rows{{Schema: w.Plan().Spec.Schemas()[0], First: part, Values: []table.Values{{table.String(name)}}}},
	}
	m.Generation = generation
	for _, edit := range edits {
		edit(&m)
	}
	w.Check(w.Bus.Publish(w.Context(), topics.ParsedRecord, stagetest.Must(m.Message())))
	synctest.Wait()
}

func names(w *stagetest.World) string {
	var all []table.Value
	p := w.Plan()
	for _, row := range stagetest.Must(w.Store.PageRows(w.Context(), p.Crawl.CrawlRef, p.Spec.Schemas()[0], 1, stagetest.Origin+"/a")) {
		all = append(all, row.Values[0])
	}
	return fmt.Sprint(all)
}

func TestProcessedNeedsEveryPartInAnyOrder(t *testing.T) {
	stagetest.In(t, records, func(w *stagetest.World) {
		w.Put("/a", store.Crawled)
		w.Go(sink.New(sink.Config{Env: w.Env}).Run)
		for _, part := range []int{2, 0, 2, 0} {
			deliver(w, 0, part, 3, fmt.Sprint("row", part))
		}
		if r := w.Record("/a"); r.State != store.Crawled {
			t.Errorf("with a part missing: %+v", r)
		}
		deliver(w, 0, 1, 3, "row1")
		if r := w.Record("/a"); r.State != store.Processed || names(w) != "[row0 row1 row2]" {
			t.Errorf("record %+v, rows %s", r, names(w))
		}
	})
}

func TestLateAndDoubledResultsChangeNothing(t *testing.T) {
	stagetest.In(t, records, func(w *stagetest.World) {
		w.Put("/a", store.Crawled, func(r *store.Record) { r.Generation = 1 })
		w.Go(sink.New(sink.Config{Env: w.Env}).Run)
		for _, generation := range []int{0, 1, 1, 0} {
			deliver(w, generation, 0, 1, fmt.Sprint("generation", generation))
		}
		if names(w) != "[generation1]" {
			t.Errorf("rows %s", names(w))
		}
	})
}

func TestRowsOfAnUnknownShapeBecomeADeadLetter(t *testing.T) {
	stagetest.In(t, records, func(w *stagetest.World) {
		letters := stagetest.Consume(w, topics.DeadLetter, schemas.DecodeDeadLetter)
		w.Put("/a", store.Crawled)
		w.Go(sink.New(sink.Config{Env: w.Env}).Run)
		deliver(w, 0, 0, 1, "x", func(m *schemas.ParsedRecord) { m.Tables[0].Schema.Columns[0].Name = "other" })
		if got := letters(); len(got) != 1 || !got[0].Permanent || names(w) != "[]" {
			t.Errorf("letters %+v, rows %s", got, names(w))
		}
	})
}
