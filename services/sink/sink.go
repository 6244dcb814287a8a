// Package sink writes parsed records to the clean tables, and then ends their URLs' records.
package sink

import (
	"context"
	"fmt"
	"slices"
	"time"

	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/schemas"
	"trawl/topics"
)

// Config configures a Sink.
type Config struct{ stage.Env }

// A Sink consumes the parsed-record topic.
type Sink struct {
	Config
	Storing stage.Meter // the time of its batches, nearly all of which is the store's
}

// New returns a sink.
func New(c Config) *Sink { return &Sink{Config: c} }

// Run works until ctx ends.
func (s *Sink) Run(ctx context.Context) error {
	return stage.Consumer[schemas.ParsedRecord]{
		Topic:  topics.ParsedRecord,
		Decode: schemas.DecodeParsedRecord,
		Handle: func(ctx context.Context, msgs []schemas.ParsedRecord) error {
			return stage.ForRuns(ctx, s.Env, msgs, func(p *plan.Plan, msgs []schemas.ParsedRecord) error { return s.store(ctx, p, msgs) })
		},
	}.Run(ctx, s.Env, s.Bus.Subscribe(topics.ParsedRecord))
}

func (s *Sink) store(ctx context.Context, p *plan.Plan, msgs []schemas.ParsedRecord) error {
	ids, parts := stage.ByRecord(msgs)
	defer s.Storing.Since(time.Now(), len(ids))
	records, err := s.Store.Records(ctx, p.Run, ids)
	if err != nil {
		return err
	}
	var rows []store.PageRows
	var unfit []schemas.DeadLetter
	for i, r := range records {
		var wanted []schemas.ParsedRecord
		for _, m := range parts[i] {
			if !awaits(&r, m) {
				continue
			}
			if err := fits(p.Crawl, m); err != nil {
				unfit = append(unfit, schemas.DeadLetter{Ref: m.Ref, State: store.Crawled, Attempt: r.Attempts, Reason: err.Error(), Permanent: true})
				continue
			}
			wanted, r.Parts = append(wanted, m), append(r.Parts, m.Part)
			for _, t := range m.Tables {
				if len(t.Values) > 0 || m.Generation > 0 { // a first parse has nothing to replace
					rows = append(rows, store.PageRows{Rows: t, PageURL: r.URL, Iteration: p.Run.Iteration, Generation: m.Generation, FetchedAt: m.FetchedAt})
				}
			}
		}
		parts[i] = wanted
	}
	if err := s.Bury(ctx, unfit...); err != nil {
		return err
	}
	if err := s.Store.PutRows(ctx, p.Crawl.CrawlRef, rows); err != nil {
		return err
	}
	_, err = s.Store.Change(ctx, p.Run, ids, func(i int, r *store.Record) bool { return receive(r, parts[i]) })
	return err
}

// awaits reports whether the record still needs this part.
func awaits(r *store.Record, m schemas.ParsedRecord) bool {
	return r.At(store.Crawled, m.Generation) && !slices.Contains(r.Parts, m.Part)
}

// receive notes stored parts, and ends the record with the last of them.
func receive(r *store.Record, parts []schemas.ParsedRecord) (changed bool) {
	for _, m := range parts {
		if !awaits(r, m) {
			continue
		}
		changed, r.Parts = true, append(slices.Clip(r.Parts), m.Part)
		if len(r.Parts) >= m.Parts {
			r.Move(m.Outcome, m.Reason)
			r.Cursor, r.Strikes = m.Cursor, 0
		}
	}
	return changed
}

// fits checks a message against the tables that the operator applied, since a write that can never
// succeed would block the partition.
func fits(c store.Crawl, m schemas.ParsedRecord) error {
	for _, t := range m.Tables {
		i := slices.IndexFunc(c.Tables, func(s table.Schema) bool { return s.Name == t.Schema.Name })
		if i < 0 {
			return fmt.Errorf("crawl %s has no record type %q", c.Name, t.Schema.Name)
		}
		for _, column := range t.Schema.Columns {
			if j := c.Tables[i].Column(column.Name); j < 0 || c.Tables[i].Columns[j].Type != column.Type {
				return fmt.Errorf("record type %s has no field %q of type %s", t.Schema.Name, column.Name, column.Type)
			}
		}
	}
	return nil
}
