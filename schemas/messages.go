// Package schemas holds the messages on trawl's topics, their Avro schemas, and the spec's JSON Schema.
package schemas

import (
	"net/http"
	"time"

	"trawl/internal/store"
	"trawl/internal/table"
)

// A Ref names the generation of a record that a message is about.
type Ref struct {
	Run        store.Run
	ID         store.ID
	Generation int
	URL        string
}

// RefTo returns a reference to the record as it is now.
func RefTo(run store.Run, r store.Record) Ref { return Ref{run, r.ID, r.Generation, r.URL} }

// A FrontierURL asks the owner of a site to fetch a URL. Its key is the site.
type FrontierURL struct {
	Ref
	Issued time.Time
}

// MaxInline is the largest compressed body that travels with a RawPage.
const MaxInline = 128 << 10

// A RawPage says that a page is stored and waits to be parsed. Its key is the record's id.
type RawPage struct {
	Ref
	Inline *Inline // saves the parser a read; nil for a large or reissued page
}

// Inline is a copy of a stored page.
type Inline struct {
	Status int
	Header http.Header
	Body   []byte // as received, under zstd
}

// A ParsedRecord is all or part of what a page gave. Its key is the record's id.
type ParsedRecord struct {
	Ref
	Crawl     string // the crawl's name
	Revision  int    // of the spec that parsed it
	FetchedAt time.Time
	Part      int // from 0
	Parts     int
	Outcome   store.State // Processed, Skipped or Stuck
	Reason    string
	Cursor    string
	Tables    []table.Rows
}

// A DeadLetter reports a failure. Its key is the record's id.
type DeadLetter struct {
	Ref                   // zero when the message could not be decoded
	State     store.State // the state that the failed step started from
	Attempt   int         // the record's Attempts at that time, so that a doubled letter counts once
	Status    int         // the HTTP status, if there was one
	Reason    string
	Permanent bool   // a retry would not help
	Topic     string // with Payload, a message that could not be decoded or used
	Payload   []byte
}
