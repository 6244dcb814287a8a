package warc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net/http"
	"strings"
	"time"

	"trawl/internal/coding"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

// A Page is one capture of a URL in an archive.
type Page struct {
	URL     weburl.URL
	Fetched time.Time // for its record
	Status  int
	Problem string // if not empty, why it was not stored
}

// Import stores the pages of a WARC or .warc.gz, as versions of an iteration, and yields each in the file's order.
// A URL may come several times. Records that are not web pages are passed over. Importing a file again adds nothing.
// Damage to the file ends it with [ErrFormat], after the pages that came before.
func Import(ctx context.Context, file io.Reader, pages *webtable.Table, c store.CrawlRef, iteration int) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		plain, err := coding.Gunzip(file, math.MaxInt64-1)
		if err != nil {
			yield(Page{}, fmt.Errorf("%w: %w", ErrFormat, err))
			return
		}
		defer plain.Close()
		r := &reader{in: bufio.NewReaderSize(plain, 64<<10)}
		im := importer{pages, c, iteration}
		for n := 1; ; n++ {
			fields, damage := r.next()
			if errors.Is(damage, io.EOF) && n > 1 {
				return
			}
			var p Page
			if damage == nil {
				p, err = im.record(ctx, fields, &r.block)
				damage = r.block.err
			}
			if damage != nil {
				err = fmt.Errorf("%w: record %d: %w", ErrFormat, n, damage)
			}
			if err != nil {
				yield(Page{}, err)
				return
			}
			if !p.URL.IsZero() && !yield(p, nil) {
				return
			}
		}
	}
}

type importer struct {
	pages     *webtable.Table
	crawl     store.CrawlRef
	iteration int
}

// A problem spoils one page, and not the import.
type problem struct{ error }

// blame marks its reader's errors as problems.
type blame struct{ io.Reader }

func (b blame) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = problem{fmt.Errorf("its body cannot be read: %w", err)}
	}
	return n, err
}

// target returns the zero URL for what is not on the web. WARC 1.0 files, such as wget's, put it in angle brackets.
func target(field string) weburl.URL {
	u, _ := weburl.Parse(strings.Trim(field, "<>"))
	return u
}

// record stores one record. It returns no URL for one that holds no page.
func (im importer) record(ctx context.Context, fields http.Header, content io.Reader) (Page, error) {
	kind, u := fields.Get("WARC-Type"), target(fields.Get("WARC-Target-URI"))
	if u.IsZero() || kind != "response" && kind != "revisit" && kind != "resource" {
		return Page{}, nil
	}
	p := Page{URL: u}
	r, err := im.response(ctx, u, fields, content)
	if err == nil {
		p.Status = r.Status
		p.Fetched, err = im.pages.Import(ctx, im.crawl, r)
	}
	if why, ok := errors.AsType[problem](err); ok {
		return Page{URL: u, Problem: why.Error()}, nil
	}
	return p, err
}

func (im importer) response(ctx context.Context, u weburl.URL, fields http.Header, content io.Reader) (r webtable.Response, err error) {
	r = webtable.Response{URL: u, Iteration: im.iteration}
	if r.FetchedAt, err = time.Parse(time.RFC3339, fields.Get("WARC-Date")); err != nil || r.FetchedAt.Unix() <= 0 {
		return r, problem{errors.New("it has no valid WARC-Date")}
	}
	switch kind := fields.Get("WARC-Type"); {
	case kind == "revisit":
		// Its block is optional, and its status may be the 304 itself.
		r.Status, r.Header, _, _ = readResponse(content)
		return im.resolve(ctx, r, fields)
	case fields.Get("WARC-Truncated") != "", fields.Get("WARC-Segment-Number") != "":
		return r, problem{errors.New("the record holds only a part of it")}
	case kind == "resource":
		r.Status, r.Header = http.StatusOK, http.Header{"Content-Type": {fields.Get("Content-Type")}}
	default:
		if r.Status, r.Header, content, err = readResponse(content); err != nil {
			return r, problem{fmt.Errorf("its HTTP response cannot be read: %w", err)}
		}
		if r.Status == http.StatusNotModified {
			return im.resolve(ctx, r, fields)
		}
	}
	r.Rest = blame{content}
	return r, nil
}

// resolve completes a revisit from the stored version that it repeats.
func (im importer) resolve(ctx context.Context, r webtable.Response, fields http.Header) (webtable.Response, error) {
	from, err := time.Parse(time.RFC3339, fields.Get("WARC-Refers-To-Date"))
	until := from
	if err != nil {
		until = r.FetchedAt // the last capture before this one, whenever that was
	}
	if until.Nanosecond() == 0 {
		until = until.Add(time.Second - time.Millisecond)
	}
	original, err := im.pages.At(ctx, im.crawl, cmp.Or(target(fields.Get("WARC-Refers-To-Target-URI")), r.URL), until)
	if err == nil {
		r.Rest, err = im.pages.Open(ctx, im.crawl, original.Body)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, webtable.ErrCollected) || err == nil && original.Time.Before(from.Truncate(time.Second)) {
		return r, problem{errors.New("it repeats a capture that is not stored: import the earlier archive first")}
	}
	if r.Header == nil || r.Status == http.StatusNotModified {
		r.Status, r.Header = original.Status, original.Header
	}
	return r, err
}
