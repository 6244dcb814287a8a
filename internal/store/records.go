package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"
	"strings"
	"time"
)

// Records keeps one record for each URL of a run.
type Records interface {
	// Records returns one record for each id, in order. One that does not exist has only its ID, and the state Absent.
	Records(ctx context.Context, run Run, ids []ID) ([]Record, error)
	// Change edits records, each atomically, and returns those that it changed, in any order. The ids are distinct.
	// edit gets the position in ids and the stored record, which may be Absent, and reports whether it changed it.
	// It may be called again for the same record, and concurrently for different ones; it must not use the store.
	// After an error, any of the changes may have applied.
	Change(ctx context.Context, run Run, ids []ID, edit func(i int, r *Record) bool) ([]Record, error)
	// Scan yields a run's records, or only the open ones, in any order. It is not a snapshot.
	Scan(ctx context.Context, run Run, openOnly bool) iter.Seq2[Record, error]
	// Tally counts a run's records without reading them.
	Tally(ctx context.Context, run Run) (Tally, error)
	// DropRecords removes a run's records.
	DropRecords(ctx context.Context, run Run) error
}

// An ID identifies a URL within a run.
type ID [16]byte

// ID returns the id of a canonical URL. The hash is cryptographic because sites choose its input.
func (r Run) ID(canonical string) ID {
	buf := append(make([]byte, 0, 256), r.Crawl[:]...)
	buf = binary.BigEndian.AppendUint64(buf, uint64(r.Iteration))
	sum := sha256.Sum256(append(buf, canonical...))
	return ID(sum[:16])
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// A State is how far a URL has come. The numbers are stored.
type State uint8

// The states.
const (
	Absent    State = iota
	Queued          // waits to be fetched
	Crawled         // its page is stored and waits to be parsed
	Processed       // its rows and links are stored
	Skipped         // needs nobody
	Stuck           // waits for a person
)

var stateNames = [...]string{"absent", "queued", "crawled", "processed", "skipped", "stuck"}

func (s State) String() string { return stateNames[s] }

// Open reports whether a worker still has something to do.
func (s State) Open() bool { return s == Queued || s == Crawled }

// A Kind is what a URL is fetched for. The numbers are stored.
type Kind uint8

// The kinds.
const (
	Page     Kind = iota // found by a link or in a sitemap
	Seed                 // named by the operator, so fetched whatever the patterns say
	Sitemap              // lists pages or more sitemaps
	Feed                 // lists entries
	Entry                // a page named by a feed
	Asset                // an image, style, script or medium of a page
	Sequence             // made from an id
)

var kindNames = [...]string{"page", "seed", "sitemap", "feed", "entry", "asset", "sequence"}

func (k Kind) String() string { return kindNames[k] }

// A Record is the fate of one URL in one run.
type Record struct {
	ID         ID
	URL        string // as sent
	Kind       Kind
	State      State
	Generation int // rises each time the record is reopened; messages carry it and transitions compare it
	Depth      int
	Parent     string            // the URL that led here
	Via        []ID              // the redirects that led here, oldest first
	Carried    map[string]string // values from the parent's follow rule
	Cursor     string            // the next id of a sequence, as this page gave it
	Attempts   int               // failures since a person last asked for the URL
	Strikes    int               // parsers that may have died holding the page
	Parts      []int             // the parts of this generation's result that are stored
	Status     int               // the last HTTP status, or zero
	Reason     string            // why it is skipped, stuck or delayed
	NotBefore  time.Time
	Fetched    time.Time // when its page was fetched; the stored version is the newest one not after this
	Created    time.Time
	Updated    time.Time
	Notified   bool
	Deleted    bool // its page's body has been collected
}

// SuspectStrikes is the count of strikes from which a page is parsed alone, so that a further death is its own doing.
const SuspectStrikes = 2

// At reports whether the record is still as a message of this generation left it.
func (r *Record) At(s State, generation int) bool { return r.State == s && r.Generation == generation }

// Parsable reports whether the record has a stored page that can be parsed again.
func (r *Record) Parsable() bool { return r.State != Queued && !r.Fetched.IsZero() && !r.Deleted }

// RedirectsTo begins the reason of a record that was skipped in favour of the URL that follows it.
const RedirectsTo = "redirects to "

// Target returns the URL that took a skipped record's place.
func (r *Record) Target() (url string, ok bool) {
	url, ok = strings.CutPrefix(r.Reason, RedirectsTo)
	return url, ok && r.State == Skipped
}

// Move puts the record in another state of the same generation.
func (r *Record) Move(s State, reason string) {
	r.State, r.Reason, r.Updated = s, reason, Now()
	r.NotBefore, r.Parts = time.Time{}, nil
}

// Reopen starts a new generation, which makes every message of the earlier ones stale.
func (r *Record) Reopen(s State, reason string) {
	r.Move(s, reason)
	r.Generation++
	r.Notified = false
	if s == Queued {
		r.Fetched = time.Time{}
	}
}

// Counts holds the number of records in each state.
type Counts struct {
	Queued    int64 `json:"queued"`
	Crawled   int64 `json:"crawled"`
	Processed int64 `json:"processed"`
	Skipped   int64 `json:"skipped"`
	Stuck     int64 `json:"stuck"`
}

// Add counts n more records in a state.
func (c *Counts) Add(s State, n int64) { *c.of(s) += n }

// In returns the number of records in a state.
func (c Counts) In(s State) int64 { return *c.of(s) }

func (c *Counts) of(s State) *int64 {
	var uncounted int64
	return [...]*int64{&uncounted, &c.Queued, &c.Crawled, &c.Processed, &c.Skipped, &c.Stuck}[s]
}

// Open returns the number of records that workers have yet to finish.
func (c Counts) Open() int64 { return c.Queued + c.Crawled }

// Found returns the number of records.
func (c Counts) Found() int64 { return c.Open() + c.Processed + c.Skipped + c.Stuck }

func (c Counts) String() string {
	s := fmt.Sprintf("%d found, %d processed, %d skipped, %d stuck", c.Found(), c.Processed, c.Skipped, c.Stuck)
	if c.Open() > 0 {
		s += fmt.Sprintf(", %d unfinished", c.Open())
	}
	return s
}

// A Tally is a count that need not be a snapshot. Version rises with every change to the run's records,
// so two successive tallies that are equal were exact at a moment between them.
type Tally struct {
	Counts
	Version int64
}
