package control

import (
	"context"
	"errors"
	"io"

	"trawl/internal/frontier"
	"trawl/internal/store"
	"trawl/internal/warc"
)

func (c *Control) exportWARC(ctx context.Context, w io.Writer, crawl store.Crawl, numbers []int, r ExportRequest) error {
	totals, err := warc.Export(ctx, w, c.Store, c.Pages, crawl.CrawlRef, warc.Options{Iterations: numbers, Since: r.Since, Gzip: r.Format == "warc.gz"})
	if totals.Collected > 0 {
		c.Log.Warn("the archive lacks pages whose bodies the spec's keep has freed", "pages", totals.Collected)
	}
	return err
}

// An ImportRequest names the crawl that takes an archive.
type ImportRequest struct {
	Crawl string `json:"crawl"`
	By    string `json:"by,omitempty"`
}

// Imported says which iteration an archive became.
type Imported struct {
	Iteration int    `json:"iteration"`
	Captures  int    `json:"captures"`
	Damage    string `json:"damage,omitempty"` // why the file could not be read to its end
}

const importBatch = 256

// Import stores a WARC's pages as a new iteration, in which they are parsed and nothing is fetched.
func (c *Control) Import(ctx context.Context, r ImportRequest, file io.Reader) (Imported, error) {
	crawl, err := c.crawl(ctx, r.Crawl)
	if err != nil {
		return Imported{}, err
	}
	if file, err = warc.Check(file); err != nil { // before an iteration is spent on it
		return Imported{}, Errorf(Invalid, "%v", err)
	}
	started, err := frontier.Start(ctx, c.Store, r.Crawl, frontier.Trigger{By: by(r.By), Import: true})
	if errors.Is(err, frontier.ErrRunning) {
		return Imported{}, stillRunning(crawl)
	} else if err != nil {
		return Imported{}, err
	}
	done := Imported{Iteration: started.Latest.Number}
	run := store.Run{Crawl: started.ID, Iteration: done.Iteration}
	err = frontier.Hold(ctx, c.Store, started, done.Iteration, func() error {
		newest := map[store.ID]warc.Page{}
		for page, err := range warc.Import(ctx, file, c.Pages, started.CrawlRef, done.Iteration) {
			if errors.Is(err, warc.ErrFormat) {
				done.Damage = err.Error()
				break
			} else if err != nil {
				return err
			}
			done.Captures++
			if id := run.ID(page.URL.Canonical()); !page.Fetched.Before(newest[id].Fetched) {
				newest[id] = page
			}
			if len(newest) == importBatch {
				if err := c.recordCaptures(ctx, run, newest); err != nil {
					return err
				}
				clear(newest)
			}
		}
		return c.recordCaptures(ctx, run, newest)
	})
	return done, err
}

// recordCaptures makes each URL's record name its newest capture.
func (c *Control) recordCaptures(ctx context.Context, run store.Run, pages map[store.ID]warc.Page) error {
	var ids []store.ID
	for id := range pages {
		ids = append(ids, id)
	}
	changed, err := c.Store.Change(ctx, run, ids, func(_ int, r *store.Record) bool {
		page, state := pages[r.ID], store.Crawled
		if page.Problem != "" {
			state = store.Skipped
		}
		switch {
		case r.State == store.Absent:
			r.URL, r.Created = page.URL.String(), store.Now()
			r.Move(state, page.Problem)
		case page.Problem == "" && page.Fetched.After(r.Fetched):
			r.Reopen(state, "")
		default:
			return false
		}
		if r.Status = page.Status; page.Problem == "" {
			r.Fetched = page.Fetched
		}
		return true
	})
	if err != nil {
		return err
	}
	return frontier.Issue(ctx, c.Bus, run, changed)
}
