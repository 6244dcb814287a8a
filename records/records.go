// Package records reads trawl's results in your own program: live from the parsed-record topic, or from an export.
//
// Results come a page at a time, and a page may come twice, or after a newer result for the same page.
// A [Table] sorts that out in memory. To do it in a store of your own, keep each page's [Version],
// drop what is older, and write each row under its page, type and index.
package records

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"trawl/internal/rowjson"
	"trawl/internal/table"
	"trawl/schemas"
	"trawl/topics"
)

// A Page is what one page gave, or a part of it if that is large.
type Page struct {
	Crawl     string // its name; empty in an export
	CrawlID   string // tells apart crawls that have had the same name; likewise
	URL       string
	Version   Version
	FetchedAt time.Time
	Types     []string // the record types that this result speaks for, even with no rows
	Rows      []Row
}

// A Version orders the results for one page. The rows of a higher one replace those of a lower one,
// and those of equal ones add up.
type Version struct {
	Iteration  int
	Generation int // rises when the page is fetched or parsed again within the iteration
}

// Compare returns -1 if v is older than other, 0 if they are equal, and +1 if it is newer.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Iteration, other.Iteration), cmp.Compare(v.Generation, other.Generation))
}

// A Row is one record of a page.
type Row struct {
	Type  string
	Index int // differs for each row of a page and type: its place on the page, or in the export
	json  []byte
}

// Scan fills v as [json.Unmarshal] would from the row's line in an export, which has the declared fields and
// page_url, iteration and fetched_at. A decimal stays exact in a [json.Number] or a decimal type.
// To tell a missing field from a null one, use a [json.RawMessage].
func (r Row) Scan(v any) error {
	if err := json.Unmarshal(r.json, v); err != nil {
		return fmt.Errorf("scan a %s row: %w", r.Type, err)
	}
	return nil
}

// Decode reads the value of a message on the parsed-record topic.
func Decode(value []byte) (Page, error) {
	r, err := schemas.DecodeParsedRecord(topics.Message{Value: value})
	if err != nil {
		return Page{}, err
	}
	page := Page{
		Crawl: r.Crawl, CrawlID: r.Run.Crawl.String(), URL: r.URL,
		Version: Version{r.Run.Iteration, r.Generation}, FetchedAt: r.FetchedAt,
	}
	for _, t := range r.Tables {
		page.Types = append(page.Types, t.Schema.Name)
		enc := rowjson.New(t.Schema, false)
		for i, values := range t.Values {
			row := table.Row{PageURL: r.URL, Iteration: r.Run.Iteration, FetchedAt: r.FetchedAt, Values: values}
			page.Rows = append(page.Rows, Row{t.Schema.Name, t.First + i, enc.Append(nil, row)})
		}
	}
	return page, nil
}
