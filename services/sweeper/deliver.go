package sweeper

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"trawl/internal/drift"
	"trawl/internal/frontier"
	"trawl/internal/notify"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
)

const (
	logPlace = "log"
	// groupSize keeps a message well under the 40,000 characters at which Slack cuts one short.
	groupSize = 15
	// A delivered notice is kept for a while, so that its event is not told twice and the dashboard can show it.
	keepNotices   = 14 * day
	keepDelivered = 200
)

// An outbox remembers which places are failing.
type outbox struct {
	sync.Mutex // one delivery at a time, so that no notice is sent twice
	failing    map[string]failure
}

type failure struct {
	count int
	until time.Time
}

// Deliver sends the pending notices of this sweeper's crawls to the log and to each place in their specs.
// A place that fails is tried again later, and delays no other. Run calls it all along.
func (s *Sweeper) Deliver(ctx context.Context) error {
	s.outbox.Lock()
	defer s.outbox.Unlock()
	return s.eachCrawl(ctx, func(c store.Crawl) error {
		if err := drift.Announce(ctx, s.Store, c.CrawlRef); err != nil {
			return err
		}
		notices, err := store.Notices(s.Store, c.ID).All(ctx)
		if err != nil {
			return err
		}
		slices.SortStableFunc(notices, func(a, b store.Notice) int { return a.Created.Compare(b.Created) })
		var pending []store.Notice
		for i, n := range notices {
			if n.Notified.IsZero() {
				pending = append(pending, n)
			} else if time.Since(n.Notified) > keepNotices || len(notices)-i > keepDelivered {
				err = errors.Join(err, store.Notices(s.Store, c.ID).Delete(ctx, n.Key))
			}
		}
		if err != nil || len(pending) == 0 {
			return err
		}
		sp, err := plan.Spec(c, spec.Overrides{})
		if err != nil {
			return err
		}
		for group := range slices.Chunk(pending, groupSize) {
			if err := s.deliverGroup(ctx, c, sp.Notify, group); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Sweeper) deliverGroup(ctx context.Context, c store.Crawl, places []spec.Notify, group []store.Notice) error {
	sentBefore := make([]int, len(group))
	for i, n := range group {
		sentBefore[i] = len(n.SentTo)
	}
	names := []string{logPlace}
	for i, n := range group {
		if !slices.Contains(n.SentTo, logPlace) {
			kind, _, _ := strings.Cut(n.Key, "/")
			s.Log.Info(n.Text, "crawl", c.Name, "notice", kind)
			group[i].SentTo = append(group[i].SentTo, logPlace)
		}
	}
	for _, to := range places {
		names = append(names, notify.Name(to))
		offer(group, notify.Name(to), func(texts []string) bool { return s.send(ctx, to, notify.Message{Crawl: c.Name, Notices: texts}) })
	}
	ctx = context.WithoutCancel(ctx) // what was sent must be written down
	for i, n := range group {
		if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(n.SentTo, name) }) {
			n.Notified = store.Now()
			if err := s.markNotified(ctx, c, n.Stuck); err != nil {
				return err
			}
		} else if len(n.SentTo) == sentBefore[i] {
			continue
		}
		if err := store.Notices(s.Store, c.ID).Put(ctx, n.Key, n); err != nil {
			return err
		}
	}
	return nil
}

// offer hands a place the notices that it has not had, and notes those that it takes.
func offer(group []store.Notice, place string, send func(texts []string) bool) {
	var texts []string
	var unsent []*store.Notice
	for i, n := range group {
		if !slices.Contains(n.SentTo, place) {
			texts, unsent = append(texts, strings.ToValidUTF8(n.Text[:min(len(n.Text), 2000)], "")), append(unsent, &group[i])
		}
	}
	if len(texts) > 0 && send(texts) {
		for _, n := range unsent {
			n.SentTo = append(n.SentTo, place)
		}
	}
}

func (s *Sweeper) send(ctx context.Context, to spec.Notify, m notify.Message) bool {
	place := m.Crawl + "/" + notify.Name(to)
	failed := s.outbox.failing[place]
	if time.Now().Before(failed.until) {
		return false
	}
	err := s.Send(ctx, to, m)
	if err == nil {
		delete(s.outbox.failing, place)
		return true
	}
	wait := min(backoff(failed.count+1), 10*time.Minute)
	if s.outbox.failing == nil {
		s.outbox.failing = map[string]failure{}
	}
	s.outbox.failing[place] = failure{failed.count + 1, time.Now().Add(wait)}
	s.Log.Warn("a notification was not delivered; it is kept and will be tried again", "crawl", m.Crawl, "error", err)
	return false
}

func (s *Sweeper) markNotified(ctx context.Context, c store.Crawl, cover store.StuckCover) error {
	if cover.Iteration == 0 {
		return nil
	}
	_, err := frontier.Revise(ctx, s.Env, store.Run{Crawl: c.ID, Iteration: cover.Iteration}, frontier.Revision{
		Wanted: func(r *store.Record) (bool, error) {
			return r.State == store.Stuck && !r.Notified && !r.Updated.After(cover.Until), nil
		},
		Edit: func(r *store.Record) { r.Notified = true },
	})
	return err
}
