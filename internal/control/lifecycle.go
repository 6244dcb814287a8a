package control

import (
	"context"
	"errors"
	"reflect"
	"time"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/topics"
)

// A StartRequest asks for a crawl's next iteration.
type StartRequest struct {
	Crawl     string         `json:"crawl"`
	By        string         `json:"by,omitempty"`
	Overrides spec.Overrides `json:"overrides,omitzero"`
	// Resume goes on with an unfinished iteration, if there is one, and ends a pause.
	Resume bool `json:"resume,omitempty"`
}

// Start begins an iteration.
func (c *Control) Start(ctx context.Context, r StartRequest) (Status, error) {
	crawl, err := c.edit(ctx, r.Crawl, func(crawl *store.Crawl) error {
		if crawl.Paused && !r.Resume {
			return Errorf(Conflict, "crawl %s is paused; run trawl resume %s first", crawl.Name, crawl.Name)
		}
		crawl.Paused = false
		s, err := plan.Spec(*crawl, r.Overrides)
		if err != nil {
			return Errorf(Invalid, "%v", err)
		}
		if r.Overrides.Preset != "" {
			_, err = c.extend(ctx, crawl, s, false)
		}
		return err
	})
	if err != nil {
		return Status{}, err
	}
	started, err := frontier.Start(ctx, c.Store, r.Crawl, frontier.Trigger{By: by(r.By), Overrides: r.Overrides})
	resumed := errors.Is(err, frontier.ErrRunning) && r.Resume
	switch {
	case err == nil:
		crawl = started
	case resumed:
		_, err = frontier.Edit(ctx, c.Store, crawl, crawl.Latest.Number, func(it *store.Iteration) error {
			if reflect.ValueOf(r.Overrides).IsZero() {
				return store.Unchanged
			}
			it.Overrides = r.Overrides
			return nil
		})
	case errors.Is(err, frontier.ErrRunning):
		err = stillRunning(crawl)
	}
	if err != nil {
		return Status{}, err
	}
	c.wake()
	s, err := c.status(ctx, crawl, crawl.Latest.Number)
	s.Resumed = resumed
	return s, err
}

func stillRunning(c store.Crawl) error {
	return Errorf(Conflict, "iteration %d of %s is still running; let it finish, or run trawl cancel %s", c.Latest.Number, c.Name, c.Name)
}

func (c *Control) edit(ctx context.Context, name string, change func(*store.Crawl) error) (store.Crawl, error) {
	return store.Crawls(c.Store).Update(ctx, name, func(crawl *store.Crawl, exists bool) error {
		if !exists || crawl.Removing {
			return noCrawl(name)
		}
		return change(crawl)
	})
}

// Pause stops a crawl's requests and its schedule until it is resumed.
func (c *Control) Pause(ctx context.Context, n Name) (Status, error) {
	return c.setPaused(ctx, n, true)
}

// Resume ends a pause.
func (c *Control) Resume(ctx context.Context, n Name) (Status, error) {
	return c.setPaused(ctx, n, false)
}

func (c *Control) setPaused(ctx context.Context, n Name, paused bool) (Status, error) {
	crawl, err := c.edit(ctx, n.Crawl, func(crawl *store.Crawl) error { crawl.Paused = paused; return nil })
	if err != nil {
		return Status{}, err
	}
	return c.status(ctx, crawl, crawl.Latest.Number)
}

// Cancel ends a crawl's active iterations. What they have stored stays.
func (c *Control) Cancel(ctx context.Context, n Name) (Status, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	if err != nil {
		return Status{}, err
	}
	iterations, err := c.iterations(ctx, crawl)
	if err != nil {
		return Status{}, err
	}
	cancelled := false
	for _, it := range iterations {
		if !it.Active() {
			continue
		}
		tally, err := c.Store.Tally(ctx, store.Run{Crawl: crawl.ID, Iteration: it.Number})
		if err != nil {
			return Status{}, err
		}
		_, err = frontier.Edit(ctx, c.Store, crawl, it.Number, func(it *store.Iteration) error {
			if it.Phase == store.Running {
				it.Phase, it.Ended = store.Cancelled, store.Now()
			}
			it.Reparsing, it.Counts = false, tally.Counts
			return nil
		})
		if err != nil {
			return Status{}, err
		}
		cancelled = true
	}
	if !cancelled {
		return Status{}, Errorf(Conflict, "crawl %s has no running iteration; trawl pause %s stops its schedule", crawl.Name, crawl.Name)
	}
	return c.status(ctx, crawl, crawl.Latest.Number)
}

// settleTime is how long workers take to see that a crawl is going, and to finish the writes in hand.
const settleTime = 2 * time.Second

// Remove deletes a crawl and all that it stored. If it is interrupted, it can be repeated.
func (c *Control) Remove(ctx context.Context, n Name) (None, error) {
	crawl, err := store.Crawls(c.Store).Update(ctx, n.Crawl, func(crawl *store.Crawl, exists bool) error {
		if !exists {
			return noCrawl(n.Crawl)
		}
		crawl.Removing = true
		return nil
	})
	if err != nil {
		return None{}, err
	}
	if it, err := plan.Iteration(ctx, c.Store, crawl, crawl.Latest.Number); err == nil && (it.Active() || time.Since(it.Ended) < settleTime && it.Phase != store.Finished) {
		stage.Sleep(ctx, settleTime)
	}
	if err := c.Pages.EmptyBucket(ctx, crawl.CrawlRef); err != nil {
		return None{}, err
	}
	if err := c.Store.Drop(ctx, crawl.CrawlRef); err != nil {
		return None{}, err
	}
	if err := c.names().Delete(ctx, crawl.Name); err != nil {
		return None{}, err
	}
	return None{}, store.Crawls(c.Store).Delete(ctx, crawl.Name)
}

// Seeds are URLs for a crawl's newest iteration.
type Seeds struct {
	Crawl string   `json:"crawl"`
	URLs  []string `json:"urls"`
}

// Seed publishes URLs to the seeds topic.
func (c *Control) Seed(ctx context.Context, s Seeds) (None, error) {
	if _, err := c.crawl(ctx, s.Crawl); err != nil {
		return None{}, err
	}
	msgs := make([]topics.Message, len(s.URLs))
	for i, text := range s.URLs {
		u, err := typedURL(text)
		if err != nil {
			return None{}, err
		}
		msgs[i] = topics.Message{Key: []byte(s.Crawl), Value: []byte(u.String())}
	}
	return None{}, c.Bus.Publish(ctx, topics.Seeds, msgs...)
}
