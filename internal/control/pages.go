package control

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"iter"
	"net/http"
	"time"

	"trawl/internal/coding"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

// A PageQuery asks about one row of the Webtable.
type PageQuery struct {
	Crawl string    `json:"crawl"`
	URL   string    `json:"url"`
	At    time.Time `json:"at,omitzero"` // the default is the latest version
	Limit int       `json:"limit,omitempty"`
}

func (c *Control) row(ctx context.Context, name, url string) (store.Crawl, weburl.URL, error) {
	u, err := typedURL(url)
	if err != nil {
		return store.Crawl{}, u, err
	}
	crawl, err := c.crawl(ctx, name)
	if err != nil {
		return crawl, u, err
	}
	s, err := plan.Spec(crawl, spec.Overrides{})
	if err != nil {
		return crawl, u, err
	}
	return crawl, u.StripParams(s.Scope.StripParams), nil
}

// A Version is one fetch of a page.
type Version struct {
	URL         string      `json:"url"`
	FetchedAt   time.Time   `json:"fetched_at"`
	Iteration   int         `json:"iteration"`
	Status      int         `json:"status"`
	ContentType string      `json:"content_type,omitempty"`
	Size        int64       `json:"size"`
	SHA256      string      `json:"sha256"`
	Changed     bool        `json:"changed"` // its body differs from the one before
	Rendered    bool        `json:"rendered,omitempty"`
	Collected   bool        `json:"collected,omitempty"` // keep.raw has taken its body
	Language    string      `json:"language,omitempty"`
	Header      http.Header `json:"header,omitempty"`
}

func version(v webtable.Version) Version {
	return Version{
		URL: v.URL.String(), FetchedAt: v.Time, Iteration: v.Iteration, Status: v.Status, ContentType: v.Header.Get("Content-Type"),
		Size: v.Body.Size, SHA256: hex.EncodeToString(v.Body.Hash[:]), Changed: !v.Body.Since.Before(v.Time),
		Rendered: !v.Rendered.IsZero(), Collected: v.Collected(),
	}
}

func (c *Control) versionAt(ctx context.Context, q PageQuery) (store.Crawl, webtable.Version, error) {
	crawl, u, err := c.row(ctx, q.Crawl, q.URL)
	if err != nil {
		return crawl, webtable.Version{}, err
	}
	v, err := c.Pages.At(ctx, crawl.CrawlRef, u, q.At)
	if errors.Is(err, store.ErrNotFound) {
		err = Errorf(NotFound, "crawl %s has no such version of %s; see trawl page versions, and trawl why", crawl.Name, u)
	}
	return crawl, v, err
}

// Page describes a version of a page, with its headers and language.
func (c *Control) Page(ctx context.Context, q PageQuery) (Version, error) {
	crawl, v, err := c.versionAt(ctx, q)
	if err != nil {
		return Version{}, err
	}
	described := version(v)
	described.Header = v.Header
	described.Language, err = c.Pages.Language(ctx, crawl.CrawlRef, v.URL, q.At)
	return described, err
}

// A BodyQuery asks for a stored body.
type BodyQuery struct {
	PageQuery
	Raw      bool `json:"raw,omitempty"`      // keep its content coding, such as gzip
	Rendered bool `json:"rendered,omitempty"` // the DOM from the browser
}

// Body writes a version's body.
func (c *Control) Body(ctx context.Context, q BodyQuery, w io.Writer) error {
	crawl, v, err := c.versionAt(ctx, q.PageQuery)
	if err != nil {
		return err
	}
	body := v.Body
	if q.Rendered {
		if body = v.Rendered; body.IsZero() {
			return Errorf(NotFound, "this version of %s was not rendered", v.URL)
		}
	}
	r, err := c.Pages.Open(ctx, crawl.CrawlRef, body)
	if errors.Is(err, webtable.ErrCollected) {
		return Errorf(NotFound, "%v", err)
	} else if err != nil {
		return err
	}
	if !q.Raw && !q.Rendered {
		s, err := plan.Spec(crawl, spec.Overrides{})
		if err != nil {
			return err
		}
		decoded, err := coding.Decode(v.Header, r, max(s.Request.MaxBody, body.Size))
		if err != nil {
			return err
		}
		defer decoded.Close()
		r = decoded
	}
	_, err = io.Copy(w, r)
	return err
}

// Versions yields a page's versions, newest first.
func (c *Control) Versions(ctx context.Context, q PageQuery) iter.Seq2[Version, error] {
	return stream(func(yield func(Version) bool) error {
		crawl, u, err := c.row(ctx, q.Crawl, q.URL)
		if err != nil {
			return err
		}
		return relay(c.Pages.Versions(ctx, crawl.CrawlRef, u), q.Limit, yield, version)
	})
}

// An Anchor is a link to a page.
type Anchor struct {
	From string    `json:"from"`
	Page string    `json:"page"`
	Text string    `json:"text"`
	Seen time.Time `json:"seen"`
}

// Anchors yields the links to a page.
func (c *Control) Anchors(ctx context.Context, q PageQuery) iter.Seq2[Anchor, error] {
	return stream(func(yield func(Anchor) bool) error {
		crawl, u, err := c.row(ctx, q.Crawl, q.URL)
		if err != nil {
			return err
		}
		return relay(c.Pages.Anchors(ctx, crawl.CrawlRef, u), q.Limit, yield, func(a webtable.Anchor) Anchor {
			return Anchor{a.From, a.Page.String(), a.Text, a.Seen}
		})
	})
}

// A ScanQuery asks for a range of pages.
type ScanQuery struct {
	Crawl  string `json:"crawl"`
	Within string `json:"within,omitempty"` // a domain with its subdomains, or the start of a URL; the default is everything
	Limit  int    `json:"limit,omitempty"`
}

// Scan yields the latest version of each page in a range, in key order.
func (c *Control) Scan(ctx context.Context, q ScanQuery) iter.Seq2[Version, error] {
	return stream(func(yield func(Version) bool) error {
		crawl, err := c.crawl(ctx, q.Crawl)
		if err != nil {
			return err
		}
		return relay(c.Pages.Scan(ctx, crawl.CrawlRef, q.Within), q.Limit, yield, version)
	})
}

// Stats returns the size of each family.
func (c *Control) Stats(ctx context.Context, n Name) ([]webtable.FamilyStats, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	if err != nil {
		return nil, err
	}
	return c.Pages.Stats(ctx, crawl)
}

// A Cell is a value in a family that the spec declares.
type Cell struct {
	Family string    `json:"family"`
	Column string    `json:"column,omitempty"`
	Time   time.Time `json:"time,omitzero"` // the default is now
	Value  string    `json:"value"`
}

// A CellWrite is cells for one row.
type CellWrite struct {
	Crawl string `json:"crawl"`
	URL   string `json:"url"`
	Cells []Cell `json:"cells"`
}

// PutCells stores cells in a page's row, all or none.
func (c *Control) PutCells(ctx context.Context, w CellWrite) (None, error) {
	crawl, u, err := c.row(ctx, w.Crawl, w.URL)
	if err != nil {
		return None{}, err
	}
	cells := make([]webtable.Cell, len(w.Cells))
	for i, cell := range w.Cells {
		cells[i] = webtable.Cell{Family: cell.Family, Column: cell.Column, Time: cell.Time, Value: []byte(cell.Value)}
	}
	return None{}, cellError(c.Pages.Put(ctx, crawl, u, cells))
}

// A CellQuery asks for a row's cells.
type CellQuery struct {
	Crawl    string   `json:"crawl"`
	URL      string   `json:"url"`
	Families []string `json:"family,omitempty"` // the default is all that the spec declares
}

// Cells returns a row's cells: each column's together, newest first.
func (c *Control) Cells(ctx context.Context, q CellQuery) ([]Cell, error) {
	crawl, u, err := c.row(ctx, q.Crawl, q.URL)
	if err != nil {
		return nil, err
	}
	stored, err := c.Pages.Row(ctx, crawl, u, q.Families...)
	cells := make([]Cell, len(stored))
	for i, cell := range stored {
		cells[i] = Cell{cell.Family, cell.Column, cell.Time, string(cell.Value)}
	}
	return cells, cellError(err)
}

func cellError(err error) error {
	if errors.Is(err, webtable.ErrInvalidCell) {
		return Errorf(Invalid, "%v", err)
	}
	return err
}
