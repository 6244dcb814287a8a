package parser

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"trawl/internal/coding"
	"trawl/internal/extract"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

// sniffSize is the largest body that is read although its type does not say HTML, XML or JSON.
const sniffSize = 16 << 20

// A page is a stored response.
type page struct {
	job
	url    weburl.URL
	status int
	header http.Header
	body   []byte // if it was small enough to read ahead
}

// load returns a job's page, from its message or else from the store.
func (b *batch) load(ctx context.Context, j job) (p page, err error) {
	p = page{job: j, url: weburl.Stored(j.URL), status: j.stored.Status, header: j.stored.Header}
	switch {
	case j.inline != nil:
		p.status, p.header = j.inline.Status, j.inline.Header
	case j.stored.IsZero():
		err = stuck("its stored page is gone")
	case p.status/100 == 2 && j.stored.Rendered.IsZero() && j.stored.Body.Size <= webtable.ChunkSize:
		p.body, err = b.raw(ctx, p)
	}
	return p, err
}

// read does what the page's kind and status call for.
func (b *batch) read(ctx context.Context, p page, result *result) error {
	switch {
	case p.status/100 == 3:
		return b.redirect(p)
	case p.status >= http.StatusBadRequest: // only an archive brings these
		return skipped("HTTP %d %s", p.status, http.StatusText(p.status))
	case p.Kind == store.Sitemap || p.Kind == store.Feed:
		return b.list(ctx, p)
	case p.stored.Body.Size > sniffSize && !isDocument(p.header.Get("Content-Type")):
		return nil
	}
	return b.document(ctx, p, result)
}

func isDocument(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return slices.ContainsFunc([]string{"html", "xml", "json"}, func(end string) bool { return strings.HasSuffix(strings.TrimSpace(mediaType), end) })
}

// raw returns the body as it was received.
func (b *batch) raw(ctx context.Context, p page) (body []byte, err error) {
	limit := b.plan.Spec.Request.MaxBody
	if p.body != nil {
		return p.body, nil
	}
	if p.inline != nil {
		if body, err = webtable.Decompress(p.inline.Body, limit); err != nil {
			return nil, stuck("the message's copy of the page is damaged: %v", err)
		}
		return body, nil
	}
	body, err = b.Pages.Read(ctx, b.plan.Crawl.CrawlRef, p.stored.Body, limit)
	return body, storedError(err)
}

// storedError tells a body that can never be read from a store that is away.
func storedError(err error) error {
	if errors.Is(err, webtable.ErrCollected) || errors.Is(err, webtable.ErrTooLarge) {
		return stuck("%v", err)
	}
	return err
}

func decodeError(err error) error {
	if errors.Is(err, coding.ErrTooLarge) {
		return skipped("the body decodes to more than request.max_body")
	}
	return stuck("the body cannot be decoded: %v", err)
}

// content returns the page as the extractor wants it: the browser's DOM if there is one, or else the decoded body.
// The caller recycles stored when it is done with the page.
func (b *batch) content(ctx context.Context, p page) (doc extract.Page, stored []byte, err error) {
	doc = extract.Page{URL: p.url, Header: p.header, FetchedAt: p.Fetched, Carried: p.Carried, Asset: p.Kind == store.Asset}
	limit := b.plan.Spec.Request.MaxBody
	if !p.stored.Rendered.IsZero() {
		doc.Header = p.header.Clone()
		doc.Header.Set("Content-Type", "text/html; charset=utf-8")
		doc.Body, err = b.Pages.Read(ctx, b.plan.Crawl.CrawlRef, p.stored.Rendered, limit)
		return doc, doc.Body, storedError(err)
	}
	if stored, err = b.raw(ctx, p); err != nil {
		return doc, nil, err
	}
	if doc.Body, err = coding.Bytes(p.header, stored, limit); err != nil {
		return doc, nil, decodeError(err)
	}
	return doc, stored, nil
}

func (b *batch) document(ctx context.Context, p page, result *result) error {
	doc, stored, err := b.content(ctx, p)
	if err != nil {
		return err
	}
	got, err := b.extractor.Extract(doc)
	webtable.Recycle(stored)
	if err != nil {
		return stuck("%v", err)
	}
	b.follow(p, got)
	result.Tables, result.drift, result.Cursor, result.stories = got.Tables, got.Drift, got.Cursor, got.Stories
	if got.NoIndex {
		result.Reason = "the page says noindex, so it gives no rows"
	}
	if i := slices.IndexFunc(got.Drift, func(d table.Drift) bool { return d.Blocks }); i >= 0 {
		return stuck("%s", got.Drift[i].Headline())
	}
	return nil
}
