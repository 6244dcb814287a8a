package store

import (
	"context"
	"iter"
	"time"

	"trawl/internal/table"
)

// Tables keeps the clean tables. Values are stored by column name, so a reader's schema may have more or fewer
// columns than the writer's had; a column that was not written is missing.
type Tables interface {
	// PutRows stores pages' rows. For each page, iteration and record type, the rows of the highest generation
	// replace all others, whatever the order of the calls; calls of the same generation add up.
	PutRows(ctx context.Context, c CrawlRef, pages []PageRows) error
	// Rows yields an iteration's rows: pages in any order, each page's rows together and in order.
	Rows(ctx context.Context, c CrawlRef, schema table.Schema, iteration int) iter.Seq2[table.Row, error]
	// PageRows returns one page's rows in an iteration, in order.
	PageRows(ctx context.Context, c CrawlRef, schema table.Schema, iteration int, pageURL string) ([]table.Row, error)
}

// PageRows is all or part of what one page gave for one record type. With no values, it only removes older generations.
type PageRows struct {
	table.Rows
	PageURL    string
	Iteration  int
	Generation int
	FetchedAt  time.Time
}
