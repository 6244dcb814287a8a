package scheduler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"trawl/internal/frontier"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

// A seed is a message of the seeds topic.
type seed struct {
	crawl string
	url   weburl.URL
	value []byte
}

func decodeSeed(m topics.Message) (seed, error) {
	var given struct {
		URL   string `json:"url"`
		Crawl string `json:"crawl"`
	}
	value := bytes.TrimSpace(bytes.TrimPrefix(m.Value, []byte("\uFEFF"))) // a file piped to a producer keeps its mark
	if !bytes.HasPrefix(value, []byte("{")) {
		given.URL = string(value)
	} else if err := json.Unmarshal(value, &given); err != nil {
		return seed{}, fmt.Errorf(`a seed is a URL, or {"url": "…", "crawl": "…"}: %w`, err)
	}
	if len(given.URL) > weburl.MaxLength {
		return seed{}, fmt.Errorf("a seed has at most %d bytes", weburl.MaxLength)
	}
	u, err := weburl.ParseTyped(given.URL)
	switch {
	case err != nil:
		return seed{}, err
	case !strings.ContainsAny(given.URL, ".:"): // any word would pass for a host
		return seed{}, weburl.ErrInvalid
	}
	return seed{cmp.Or(given.Crawl, string(bytes.TrimSpace(m.Key)), spec.DefaultCrawl), u, m.Value}, nil
}

// takeSeeds admits each seed to its crawl. One whose crawl cannot take it becomes a dead letter.
func (s *Scheduler) takeSeeds(ctx context.Context, seeds []seed) error {
	crawls, err := store.Crawls(s.env.Store).All(ctx)
	if err != nil {
		return err
	}
	shares := map[string][]seed{}
	for _, sd := range seeds {
		shares[sd.crawl] = append(shares[sd.crawl], sd)
	}
	for _, c := range crawls {
		if c.Removing || shares[c.Name] == nil {
			continue
		}
		err := s.join(ctx, c, shares[c.Name])
		if _, unreadable := errors.AsType[*spec.Error](err); !unreadable && unlessOver(err) != nil {
			return err
		}
		if err == nil {
			delete(shares, c.Name)
		}
	}
	var letters []schemas.DeadLetter
	for name, share := range shares {
		reason := fmt.Sprintf("there is no crawl named %.60q with a valid spec; create it with trawl apply", name)
		for _, sd := range share {
			letters = append(letters, stage.Unusable(topics.Seeds, sd.value, reason))
		}
	}
	return s.env.Bury(ctx, letters...)
}

// join admits seeds to a crawl's newest iteration, which it reopens if need be, or to its first.
func (s *Scheduler) join(ctx context.Context, c store.Crawl, seeds []seed) (err error) {
	if c.Latest.Number == 0 {
		c, err = frontier.Start(ctx, s.env.Store, c.Name, frontier.Trigger{By: "the seeds topic"})
		if err != nil && !errors.Is(err, frontier.ErrRunning) { // with that error, c holds another's start
			return err
		}
		s.Wake()
	}
	links := make([]frontier.Link, len(seeds))
	for i, sd := range seeds {
		links[i] = frontier.Root(sd.url, store.Seed)
	}
	return frontier.Hold(ctx, s.env.Store, c, c.Latest.Number, func() error {
		p, err := s.env.Plans.Get(ctx, store.Run{Crawl: c.ID, Iteration: c.Latest.Number}, 0)
		if err != nil {
			return err
		}
		return s.frontier.Admit(ctx, p, links...)
	})
}
