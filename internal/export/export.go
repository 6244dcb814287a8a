// Package export writes a crawl's clean tables as JSON Lines, CSV or Parquet, in memory that does not grow with them.
package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"trawl/internal/plan"
	"trawl/internal/rowjson"
	"trawl/internal/spec"
	"trawl/internal/spool"
	"trawl/internal/store"
	"trawl/internal/table"
)

// A Format is a kind of file.
type Format string

// The formats. CSV and Parquet hold one record type a file.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
	Parquet   Format = "parquet"
)

// FormatOf returns the format that a file's ending stands for, or JSON Lines.
func FormatOf(path string) Format {
	if f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); f == CSV || f == Parquet {
		return f
	}
	return JSONLines
}

// ErrOptions marks the errors that come from what was asked for. They are returned before anything is written.
var ErrOptions = errors.New("cannot export")

// Options says what to export. The zero value is right for most crawls.
type Options struct {
	Type       string    // one record type; by default all that the spec declares
	Iterations []int     // by default the latest, or all of them under revisit: new
	Since      time.Time // leaves out rows that were fetched before it
	Format     Format    // by default JSON Lines
	BOM        bool      // CSV: begin with a byte order mark, which Excel needs to read UTF-8
	Raw        bool      // CSV: write text as it is, even where a spreadsheet would run it
}

type rows = iter.Seq2[table.Row, error]

// Write streams a crawl's rows to w, and returns how many there were. A record type with a key gives one row for each key.
func Write(ctx context.Context, w io.Writer, s store.Store, crawl store.Crawl, o Options) (count int64, err error) {
	if len(o.Iterations) > 0 { // it may have run with another --preset than the latest did
		it, err := plan.Iteration(ctx, s, crawl, slices.Max(o.Iterations))
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return 0, err
		}
		crawl.Latest.Overrides = it.Overrides
	}
	schemas, err := o.complete(crawl)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(w, 128<<10)
	for _, schema := range schemas {
		all := o.read(ctx, s, crawl.CrawlRef, schema)
		if len(schema.Key) > 0 {
			all = spool.Distinct(ctx, schema, all)
		}
		all = counted(all, &count)
		switch o.Format {
		case JSONLines:
			err = writeJSONLines(out, rowjson.New(schema, len(schemas) > 1), all)
		case CSV:
			err = writeCSV(out, schema, all, o)
		case Parquet:
			err = writeParquet(out, schema, all, rowGroupBytes)
		}
		if err != nil {
			return count, fmt.Errorf("export %s: %w", schema.Name, err)
		}
	}
	return count, out.Flush()
}

// complete fills in the defaults, and returns the record types to write.
func (o *Options) complete(crawl store.Crawl) ([]table.Schema, error) {
	sp, err := plan.Spec(crawl, spec.Overrides{})
	if err != nil {
		return nil, err
	}
	schemas, err := Schemas(crawl, o.Type)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOptions, err)
	}
	latest := crawl.Latest.Number
	switch o.Format = cmp.Or(o.Format, JSONLines); {
	case o.Format != JSONLines && o.Format != CSV && o.Format != Parquet:
		return nil, fmt.Errorf("%w as %q: use jsonl, csv or parquet", ErrOptions, o.Format)
	case o.Format != JSONLines && len(schemas) > 1:
		return nil, fmt.Errorf("%w several record types to one %s file: choose one of %s with --type", ErrOptions, o.Format, names(schemas))
	case o.Format != CSV && o.BOM:
		return nil, fmt.Errorf("%w %s with a byte order mark, which is only for CSV", ErrOptions, o.Format)
	}
	for _, n := range o.Iterations {
		if n < 1 || n > latest {
			return nil, fmt.Errorf("%w iteration %d: %s has had %d", ErrOptions, n, crawl.Name, latest)
		}
	}
	if len(o.Iterations) == 0 {
		o.Iterations = nil
		for n := 1; n <= latest; n++ {
			if n == latest || sp.Revisit == spec.RevisitNew {
				o.Iterations = append(o.Iterations, n)
			}
		}
	}
	return schemas, nil
}

// Schemas returns the record types of a crawl's latest iteration or, given a name, that one, even if only an earlier one had it.
func Schemas(crawl store.Crawl, name string) ([]table.Schema, error) {
	sp, err := plan.Spec(crawl, crawl.Latest.Overrides)
	if err != nil {
		return nil, err
	}
	var declared []table.Schema
	for _, r := range sp.Records {
		declared = append(declared, r.Schema())
	}
	if name == "" {
		return declared, nil
	}
	for _, s := range slices.Concat(declared, crawl.Tables) {
		if s.Name == name {
			return []table.Schema{s}, nil
		}
	}
	return nil, fmt.Errorf("%s has no record type %q: it has %s", crawl.Name, name, cmp.Or(names(declared), "none"))
}

func names(schemas []table.Schema) string {
	all := make([]string, len(schemas))
	for i, s := range schemas {
		all[i] = s.Name
	}
	return strings.Join(all, ", ")
}

func (o Options) read(ctx context.Context, s store.Tables, crawl store.CrawlRef, schema table.Schema) rows {
	return func(yield func(table.Row, error) bool) {
		for _, n := range o.Iterations {
			for row, err := range s.Rows(ctx, crawl, schema, n) {
				if (err != nil || !row.FetchedAt.Before(o.Since)) && !yield(row, err) {
					return
				}
			}
		}
	}
}

func counted(all rows, count *int64) rows {
	return func(yield func(table.Row, error) bool) {
		for row, err := range all {
			if !yield(row, err) || err != nil {
				return
			}
			*count++
		}
	}
}

func writeJSONLines(w io.Writer, enc *rowjson.Encoder, all rows) error {
	var line []byte
	for row, err := range all {
		if err != nil {
			return err
		}
		line = append(enc.Append(line[:0], row), '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// origin lists the columns that follow the declared ones, and withOrigin adds their values to a row's.
var origin = []table.Column{
	{Name: "page_url", Type: table.Type{Kind: table.KindURL}},
	{Name: "iteration", Type: table.Type{Kind: table.KindInt}},
	{Name: "fetched_at", Type: table.Type{Kind: table.KindTimestamp}},
}

func withOrigin(buf table.Values, row table.Row) table.Values {
	return append(append(buf[:0], row.Values...), table.String(row.PageURL), table.Int(row.Iteration), table.Time{Time: row.FetchedAt})
}
