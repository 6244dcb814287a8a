package extract

import (
	"net/http"
	"time"

	"trawl/internal/table"
	"trawl/internal/weburl"
)

// A Page is a fetched document.
type Page struct {
	URL       weburl.URL
	Header    http.Header
	Body      []byte // with its content codings undone, in its own character encoding; never changed
	FetchedAt time.Time
	Carried   map[string]string // from the link that led here
	Asset     bool              // an asset gives no rows, and no links but further assets
}

// A Result is all that a page gave. It shares no memory with the page's body.
type Result struct {
	Links    []Link        // one for each URL, in the page's order
	Redirect weburl.URL    // the target of a meta refresh, or zero
	Tables   []table.Rows  // one for each record type of the spec, in its order
	Drift    []table.Drift // one for each type, kind and field
	Stories  []Story
	Language string // a lower-case language tag, or ""
	Cursor   string // the sequence's next id, or "" if the page names none
	NoIndex  bool   // the page asked not to be indexed, so Tables holds no rows
	NoFollow bool   // the page asked not to be followed, so Links holds only assets
}

// A Link is a URL that a page names.
type Link struct {
	URL       weburl.URL
	Text      string            // the anchor text, where the spec's anchors setting keeps it
	Carried   map[string]string // may be shared between links
	Asset     bool              // the page needs it in order to be shown
	Followed  bool              // a follow rule gave it
	SameDepth bool
	// AnchorOnly marks a link that is not to be crawled, as the page's follow
	// rules left it out. It is listed for the Webtable's anchor family.
	AnchorOnly bool
}

// A Story is a cell that waits for a story id, which takes a store to assign:
// Tables[Table].Values[Row][Column] is to hold what story.Assign gives for Signature.
type Story struct {
	Table, Row, Column int
	Signature          []string
}
