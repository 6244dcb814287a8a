// Package warc moves pages between the Webtable and WARC files (ISO 28500), streaming both ways.
package warc

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"trawl/internal/store"
	"trawl/internal/webtable"
)

// Options says what to export, and how.
type Options struct {
	Iterations []int
	Since      time.Time // leaves out pages fetched before this
	Gzip       bool      // compresses each record by itself, as replay tools expect of a .warc.gz
}

// Totals counts the pages of an export.
type Totals struct {
	Responses int
	Revisits  int
	Collected int // left out, because keep has freed their bodies
}

const (
	identicalPayload = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
	httpResponse     = "application/http;msgtype=response"

	// maxOriginals bounds an export's memory to about 50 MB. Past it, an unchanged page is written in full again.
	maxOriginals = 1 << 20
	batchSize    = 32 // pages that are opened at once, each holding a chunk
)

// Export writes the stored pages of some iterations as WARC 1.1. A body that the file already holds for the same
// URL becomes a revisit record, so the file replays by itself.
func Export(ctx context.Context, w io.Writer, records store.Records, pages *webtable.Table, c store.CrawlRef, o Options) (Totals, error) {
	e := &exporter{pages: pages, crawl: c, out: bufio.NewWriterSize(w, 64<<10), originals: map[[16]byte]int64{}}
	if o.Gzip {
		e.gzip = gzip.NewWriter(nil)
	}
	info := "software: trawl\r\nformat: WARC File Format 1.1\r\nisPartOf: " + c.Name + "\r\n"
	if err := e.write(record{kind: "warcinfo", id: uuid.New(), date: store.Now(), contentType: "application/warc-fields", head: []byte(info)}); err != nil {
		return e.totals, err
	}
	for i, iteration := range slices.Sorted(slices.Values(o.Iterations)) {
		e.remember = i < len(o.Iterations)-1
		var batch []store.Record
		for r, err := range records.Scan(ctx, store.Run{Crawl: c.ID, Iteration: iteration}, false) {
			if err == nil && !r.Fetched.IsZero() && !r.Fetched.Before(o.Since) {
				batch = append(batch, r)
			}
			if err == nil && len(batch) == batchSize {
				err, batch = e.writePages(ctx, batch), batch[:0]
			}
			if err != nil {
				return e.totals, err
			}
		}
		if err := e.writePages(ctx, batch); err != nil {
			return e.totals, err
		}
	}
	return e.totals, e.out.Flush()
}

type exporter struct {
	pages     *webtable.Table
	crawl     store.CrawlRef
	out       *bufio.Writer
	gzip      *gzip.Writer
	originals map[[16]byte]int64 // a hash of URL and body → the date of its response record
	remember  bool               // a later iteration may refer to this one
	totals    Totals
}

func (e *exporter) writePages(ctx context.Context, records []store.Record) error {
	versions, err := e.pages.Named(ctx, e.crawl, records)
	if err != nil {
		return err
	}
	bodies := make([]io.Reader, len(versions)) // nil for a revisit, and for a body that is gone
	var opening errgroup.Group
	for i, v := range versions {
		if _, revisit := e.originals[originalKey(records[i].URL, v)]; revisit || v.IsZero() {
			continue
		}
		opening.Go(func() error {
			body, err := e.pages.Open(ctx, e.crawl, v.Body)
			if err == nil {
				bodies[i] = body
			} else if !errors.Is(err, webtable.ErrCollected) {
				return fmt.Errorf("%s: %w", records[i].URL, err)
			}
			return nil
		})
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	for i, v := range versions {
		if err := e.writePage(ctx, records[i].URL, v, bodies[i]); err != nil {
			return fmt.Errorf("%s: %w", records[i].URL, err)
		}
	}
	return nil
}

func originalKey(url string, v webtable.Version) [16]byte {
	sum := sha256.Sum256(append(v.Body.Hash[:], url...))
	return [16]byte(sum[:])
}

func (e *exporter) writePage(ctx context.Context, url string, v webtable.Version, body io.Reader) error {
	r := record{
		kind: "response", id: uuid.New(), date: v.Time, contentType: httpResponse, head: httpHead(v),
		fields: []string{"WARC-Target-URI: " + url, fmt.Sprintf("WARC-Payload-Digest: sha256:%x", v.Body.Hash)},
	}
	key := originalKey(url, v)
	switch original, revisit := e.originals[key]; {
	case revisit:
		r.kind = "revisit"
		r.fields = append(r.fields, "WARC-Profile: "+identicalPayload, "WARC-Refers-To-Target-URI: "+url, "WARC-Refers-To-Date: "+date(time.UnixMilli(original)))
		e.totals.Revisits++
	case body == nil:
		e.totals.Collected++
		return nil
	default:
		r.body, r.bodySize = body, v.Body.Size
		if e.remember && len(e.originals) < maxOriginals {
			e.originals[key] = v.Time.UnixMilli()
		}
		e.totals.Responses++
	}
	if err := e.write(r); err != nil || v.Rendered.IsZero() {
		return err
	}

	dom, err := e.pages.Open(ctx, e.crawl, v.Rendered)
	if errors.Is(err, webtable.ErrCollected) {
		return nil
	} else if err != nil {
		return err
	}
	return e.write(record{
		kind: "conversion", id: uuid.New(), date: v.Time, contentType: "text/html;charset=utf-8", body: dom, bodySize: v.Rendered.Size,
		fields: []string{"WARC-Target-URI: " + url, "WARC-Refers-To: <" + r.id.URN() + ">", fmt.Sprintf("WARC-Block-Digest: sha256:%x", v.Rendered.Hash)},
	})
}

// httpHead returns a status line and header that agree with the stored body: its content coding is intact,
// and its transfer coding is gone.
func httpHead(v webtable.Version) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "HTTP/1.1 %d %s\r\n", v.Status, http.StatusText(v.Status))
	_ = v.Header.WriteSubset(&b, map[string]bool{"Transfer-Encoding": true, "Trailer": true, "Content-Length": true}) // a buffer takes anything
	fmt.Fprintf(&b, "Content-Length: %d\r\n\r\n", v.Body.Size)
	return b.Bytes()
}

// A record's block is its head and then its body.
type record struct {
	kind        string
	id          uuid.UUID
	date        time.Time
	contentType string
	fields      []string
	head        []byte
	body        io.Reader
	bodySize    int64
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func (e *exporter) write(r record) error {
	var w io.Writer = e.out
	if e.gzip != nil {
		e.gzip.Reset(e.out)
		w = e.gzip
	}
	lines := append([]string{"WARC/1.1", "WARC-Type: " + r.kind, "WARC-Record-ID: <" + r.id.URN() + ">", "WARC-Date: " + date(r.date)}, r.fields...)
	_, err := fmt.Fprintf(w, "%s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		strings.Join(lines, "\r\n"), r.contentType, int64(len(r.head))+r.bodySize, r.head)
	if err == nil && r.body != nil {
		_, err = io.Copy(w, r.body)
	}
	if err == nil {
		_, err = io.WriteString(w, "\r\n\r\n")
	}
	if err == nil && e.gzip != nil {
		err = e.gzip.Close()
	}
	return err
}
