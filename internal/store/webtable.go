package store

import (
	"context"
	"iter"
	"time"
)

// Webtable keeps versioned cells by row, family and column, and the blobs that cells point to.
// Package webtable gives them their meaning.
type Webtable interface {
	// PutCells stores cells, those of one row atomically. Of two with the same row, family, column and time,
	// either may stay. With durable, they are on disk when it returns.
	PutCells(ctx context.Context, c CrawlRef, cells []Cell, durable bool) error
	// CellsAt returns, for each key in order, the newest cell that is not after the key's time; a zero time means
	// the newest of all. Where there is none, the cell's Time is zero.
	CellsAt(ctx context.Context, c CrawlRef, keys []CellKey) ([]Cell, error)
	// Cells yields a row's cells in one family: each column's together, newest first.
	Cells(ctx context.Context, c CrawlRef, family, row string) iter.Seq2[Cell, error]
	// AllCells yields a family's cells: rows in any order, each column's cells together, newest first.
	AllCells(ctx context.Context, c CrawlRef, family string) iter.Seq2[Cell, error]
	// DeleteCells removes exactly these versions.
	DeleteCells(ctx context.Context, c CrawlRef, keys []CellKey) error

	// IndexRows must be called for a row before its first contents cell is put. Repeating it changes nothing.
	IndexRows(ctx context.Context, c CrawlRef, rows []string) error
	// ScanRows yields, in key order, the rows with this prefix that have contents, and perhaps indexed rows that have none.
	// Row keys and prefixes are those of package weburl; the empty prefix scans everything.
	ScanRows(ctx context.Context, c CrawlRef, prefix string) iter.Seq2[string, error]

	// PutBlobs stores blobs of up to MaxBlob bytes. They are compressed already.
	PutBlobs(ctx context.Context, c CrawlRef, blobs []Blob) error
	// Blob returns a blob's data, or ErrNotFound.
	Blob(ctx context.Context, c CrawlRef, key string) ([]byte, error)
	DeleteBlobs(ctx context.Context, c CrawlRef, keys []string) error
}

// MaxBlob keeps a blob far below Cassandra's 16 MiB limit on a mutation.
const MaxBlob = 2 << 20

// A CellKey names one version of one cell. In the contents and language families a row has a column or two;
// in the anchor family it may have millions.
type CellKey struct {
	Row    string
	Family string
	Column string
	Time   time.Time
}

// A Cell is a value in the Webtable.
type Cell struct {
	CellKey
	Value []byte
}

// A Blob is a page's body, or a chunk of one. Its key is printable text.
type Blob struct {
	Key  string
	Data []byte
}
