// Package store defines what trawl keeps, and the interface that a back end implements to keep it.
//
// Back ends only store. What may follow what is decided here and in the services, once.
// Every method is safe for concurrent use, and takes batches because a batch costs one sync or one Paxos round.
// A write is visible when it returns, and durable no later than any record or document written after it.
// Changes to records and documents are durable when they return. Times are kept to the millisecond, in UTC.
// A caller may use the store from inside a loop over any of its iterators.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"trawl/internal/spec"
	"trawl/internal/table"
)

// A Store is the truth about every crawl.
type Store interface {
	Docs
	Records
	Backlog
	Webtable
	Tables

	// Prepare creates or extends a crawl's tables. It never drops or retypes a column, and repeating it changes nothing.
	// With dryRun it only returns the statements that it would run, if the back end has any.
	Prepare(ctx context.Context, c CrawlRef, families []spec.Family, schemas []table.Schema, dryRun bool) (statements []string, err error)
	// Drop removes all that a crawl stored: its documents, records, lanes, cells, blobs and tables.
	Drop(ctx context.Context, c CrawlRef) error
	Close() error
}

// Errors that callers tell apart. Back ends wrap them with advice.
var (
	ErrNotFound    = errors.New("not found")
	ErrLocked      = errors.New("in use by another process")
	ErrNotMigrated = errors.New("not set up for this version of trawl")
	ErrTooNew      = errors.New("written by a newer version of trawl")
	// ErrBroken matches the errors of a store that no retry will mend, and that must be opened again.
	ErrBroken = errors.New("broken")
)

// A CrawlRef names a crawl. Names get reused, so keys hold the ID; the name is for tables that people query.
type CrawlRef struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
}

// A Run identifies one iteration of one crawl. Iterations count from 1.
type Run struct {
	Crawl     uuid.UUID `json:"crawl"`
	Iteration int       `json:"iteration"`
}

// Now returns the time as a store keeps it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
