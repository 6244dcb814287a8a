package store

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"trawl/internal/spec"
	"trawl/internal/table"
)

// A Crawl is an applied spec.
type Crawl struct {
	CrawlRef
	Spec      string         `json:"spec"`     // the YAML as written
	Revision  int            `json:"revision"` // rises when Spec or a list changes
	SeedList  List           `json:"seed_list,omitzero"`
	FeedList  List           `json:"feed_list,omitzero"`
	Tables    []table.Schema `json:"tables"`   // every column that any revision declared
	Families  []string       `json:"families"` // likewise
	CreatedBy string         `json:"created_by"`
	FromURLs  bool           `json:"from_urls,omitempty"` // Spec was made from bare URLs
	Created   time.Time      `json:"created"`

	Paused   bool      `json:"paused,omitempty"`
	Removing bool      `json:"removing,omitempty"`
	LastTick time.Time `json:"last_tick,omitzero"` // ticks of the schedule up to here are dealt with

	// Latest is the newest iteration as it was started. Replacing it is what decides a start, and anyone
	// who finds it missing from the crawl's iterations stores it there.
	Latest Iteration `json:"latest,omitzero"`
}

// Types returns the names of the crawl's tables.
func (c Crawl) Types() (names []string) {
	for _, t := range c.Tables {
		names = append(names, t.Name)
	}
	return names
}

// A List is a seeds_file or feeds_file, kept as blobs so that a scheduler on any machine can read it.
type List struct {
	Digest string `json:"digest"`
	Blobs  int    `json:"blobs"`
}

// Crawls returns the crawls, by name.
func Crawls(docs Docs) Set[Crawl] { return NewSet[Crawl](docs, uuid.Nil, "crawls") }

// A Phase is the state of an iteration.
type Phase string

// The phases. Paused is shown for a running iteration of a paused crawl, and is not stored.
const (
	Running   Phase = "running"
	Paused    Phase = "paused"
	Finished  Phase = "finished"
	Partial   Phase = "partial"
	Cancelled Phase = "cancelled"
)

// An Iteration is one pass of a crawl.
type Iteration struct {
	Number    int            `json:"number"`
	Phase     Phase          `json:"phase"`
	Scheduled bool           `json:"scheduled,omitempty"`
	StartedBy string         `json:"started_by"`
	Imported  bool           `json:"imported,omitempty"` // its pages came from an archive, so their links are not followed
	Overrides spec.Overrides `json:"overrides,omitzero"`
	Started   time.Time      `json:"started"`
	Deadline  time.Time      `json:"deadline,omitzero"`
	Ended     time.Time      `json:"ended,omitzero"`

	Seeded     bool      `json:"seeded,omitempty"`     // its seeds, sitemaps and feeds are admitted
	Sequencing bool      `json:"sequencing,omitempty"` // its sequence may still give ids
	Cursor     *int64    `json:"cursor,omitempty"`     // the sequence's first id that is not settled
	Limited    bool      `json:"limited,omitempty"`    // max_pages kept URLs out
	Reparsing  bool      `json:"reparsing,omitempty"`  // though partial or cancelled, its stored pages are being parsed again
	Fence      int64     `json:"fence,omitempty"`      // rises around every reopening, so that a close that raced it fails
	HeldUntil  time.Time `json:"held_until,omitzero"`  // a reopening is under way
	Counts     Counts    `json:"counts,omitzero"`      // as it ended
	Collected  bool      `json:"collected,omitempty"`  // keep has freed its records
}

// Active reports whether workers have anything to do for the iteration.
func (it Iteration) Active() bool { return it.Phase == Running || it.Reparsing }

// Iterations returns a crawl's iterations, by [IterationName].
func Iterations(docs Docs, crawl uuid.UUID) Set[Iteration] {
	return NewSet[Iteration](docs, crawl, "iterations")
}

// IterationName pads the number so that names sort as numbers do.
func IterationName(number int) string { return fmt.Sprintf("%010d", number) }
