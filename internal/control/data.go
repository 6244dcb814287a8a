package control

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"trawl/internal/diff"
	"trawl/internal/drift"
	"trawl/internal/export"
	"trawl/internal/plan"
	"trawl/internal/rowjson"
	"trawl/internal/store"
	"trawl/internal/table"
)

// An ExportRequest asks for a crawl's rows, or its pages as a WARC.
type ExportRequest struct {
	Selection
	Type   string    `json:"type,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Format string    `json:"format,omitempty"` // jsonl, csv, parquet, warc or warc.gz
	BOM    bool      `json:"bom,omitempty"`
	Raw    bool      `json:"raw,omitempty"`
}

// Export writes a crawl's data.
func (c *Control) Export(ctx context.Context, r ExportRequest, w io.Writer) error {
	crawl, numbers, err := c.selected(ctx, r.Selection)
	if err != nil {
		return err
	}
	if r.Format == "warc" || r.Format == "warc.gz" {
		return c.exportWARC(ctx, w, crawl, numbers, r)
	}
	if r.Type, err = c.defaultType(ctx, crawl, numbers, r.Type); err != nil {
		return err
	}
	_, err = export.Write(ctx, w, c.Store, crawl, export.Options{
		Type: r.Type, Iterations: numbers, Since: r.Since, Format: export.Format(r.Format), BOM: r.BOM, Raw: r.Raw,
	})
	if errors.Is(err, export.ErrOptions) {
		return Errorf(Invalid, "%v", err)
	}
	return err
}

// defaultType returns the type that was asked for, or else the one that --preset gave the newest of these iterations.
func (c *Control) defaultType(ctx context.Context, crawl store.Crawl, numbers []int, asked string) (string, error) {
	if asked != "" || len(numbers) == 0 {
		return asked, nil
	}
	it, err := plan.Iteration(ctx, c.Store, crawl, numbers[len(numbers)-1])
	return string(it.Overrides.Preset), err
}

func (c *Control) schemas(ctx context.Context, crawl store.Crawl, numbers []int, asked string) ([]table.Schema, error) {
	name, err := c.defaultType(ctx, crawl, numbers, asked)
	if err != nil {
		return nil, err
	}
	schemas, err := export.Schemas(crawl, name)
	if err != nil {
		return nil, Errorf(Invalid, "%v", err)
	}
	return schemas, nil
}

// A RowQuery asks for a look at a crawl's rows.
type RowQuery struct {
	Selection
	Type  string `json:"type,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

// Rows yields rows of one record type as they are stored, newest iteration first. The default type is the spec's first.
func (c *Control) Rows(ctx context.Context, q RowQuery) iter.Seq2[json.RawMessage, error] {
	return stream(func(yield func(json.RawMessage) bool) error {
		crawl, numbers, err := c.selected(ctx, q.Selection)
		if err != nil {
			return err
		}
		schemas, err := c.schemas(ctx, crawl, numbers, q.Type)
		if err != nil {
			return err
		}
		encoder, count := rowjson.New(schemas[0], false), 0
		for _, n := range slices.Backward(numbers) {
			for row, err := range c.Store.Rows(ctx, crawl.CrawlRef, schemas[0], n) {
				if count++; err != nil || !yield(encoder.Append(nil, row)) || count == q.Limit {
					return err
				}
			}
		}
		return nil
	})
}

// A DiffRequest asks what changed between two iterations. The default is the last two.
type DiffRequest struct {
	Crawl string `json:"crawl"`
	From  int    `json:"from,omitempty"`
	To    int    `json:"to,omitempty"`
	Type  string `json:"type,omitempty"`
	Text  bool   `json:"text,omitempty"` // lines for people, not JSON Lines
}

// Diff writes the rows that were added, removed and changed.
func (c *Control) Diff(ctx context.Context, r DiffRequest, w io.Writer) error {
	crawl, err := c.crawl(ctx, r.Crawl)
	if err != nil {
		return err
	}
	if r.To == 0 {
		r.To = crawl.Latest.Number
	}
	if r.From == 0 {
		r.From = r.To - 1
	}
	if min(r.From, r.To) < 1 || max(r.From, r.To) > crawl.Latest.Number {
		return Errorf(NotFound, "a diff needs two of the crawl's iterations, and %s has had %d", crawl.Name, crawl.Latest.Number)
	}
	schemas, err := c.schemas(ctx, crawl, []int{r.To}, r.Type)
	if err != nil {
		return err
	}
	out, counts := bufio.NewWriter(w), diff.Counts{}
	for _, schema := range schemas {
		printer := diff.NewPrinter(schema)
		for change, err := range diff.Between(ctx, c.Store, crawl, schema, r.From, r.To) {
			if err != nil {
				return err
			}
			switch counts[change.Kind]++; {
			case !r.Text:
				_, err = out.Write(printer.AppendJSON(out.AvailableBuffer(), change))
			case change.Kind != diff.Unknown:
				_, err = out.Write(printer.AppendText(out.AvailableBuffer(), change))
			}
			if err != nil {
				return err
			}
		}
	}
	if r.Text {
		fmt.Fprintf(out, "From iteration %d to %d: %s\n", r.From, r.To, counts)
	}
	return out.Flush()
}

// Drift returns the ways in which a crawl's pages differ from its spec, the gravest first.
func (c *Control) Drift(ctx context.Context, n Name) ([]drift.Report, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	if err != nil {
		return nil, err
	}
	return drift.Reports(ctx, c.Store, crawl.ID)
}
