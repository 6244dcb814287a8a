package control

import (
	"context"
	"iter"
	"time"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/topics"
)

// Idle is the state of a crawl that has had no iteration.
const Idle store.Phase = "idle"

// Status is how far an iteration has come.
type Status struct {
	Crawl     string      `json:"crawl"`
	Iteration int         `json:"iteration"`
	State     store.Phase `json:"state"`
	Found     int64       `json:"found"`
	store.Counts
	Resumed   bool      `json:"resumed,omitempty"` // in the answer to a start: the iteration had begun before
	Reparsing bool      `json:"reparsing,omitempty"`
	Limited   bool      `json:"limited,omitempty"` // max_pages kept URLs out
	Cursor    *int64    `json:"cursor,omitempty"`
	Scheduled bool      `json:"scheduled,omitempty"`
	StartedBy string    `json:"started_by,omitempty"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
}

// Active reports whether the iteration has work, paused or not.
func (s Status) Active() bool {
	return s.State == store.Running || s.State == store.Paused || s.Reparsing
}

// An Overview is a crawl with its latest iteration.
type Overview struct {
	Status
	Schedule  Schedule         `json:"schedule"`
	CreatedBy string           `json:"created_by"`
	Types     []string         `json:"types"`
	Parked    int64            `json:"parked"`        // URLs that wait for their host
	Lag       map[string]int64 `json:"lag,omitempty"` // messages that each group has yet to finish, over all crawls
	LagError  string           `json:"lag_error,omitempty"`
}

// A Schedule is when a crawl runs by itself.
type Schedule struct {
	State    string    `json:"state"` // on, paused or off
	Cron     string    `json:"cron,omitempty"`
	Timezone string    `json:"timezone,omitempty"`
	Next     time.Time `json:"next,omitzero"`
}

func (c *Control) status(ctx context.Context, crawl store.Crawl, number int) (Status, error) {
	if number == 0 {
		return Status{Crawl: crawl.Name, State: Idle}, nil
	}
	it, err := plan.Iteration(ctx, c.Store, crawl, number)
	if err != nil {
		return Status{}, err
	}
	return c.statusOf(ctx, crawl, it)
}

func (c *Control) statusOf(ctx context.Context, crawl store.Crawl, it store.Iteration) (Status, error) {
	s := Status{
		Crawl: crawl.Name, Iteration: it.Number, State: it.Phase, Counts: it.Counts, Reparsing: it.Reparsing, Limited: it.Limited,
		Cursor: it.Cursor, Scheduled: it.Scheduled, StartedBy: it.StartedBy, Started: it.Started, Ended: it.Ended, Deadline: it.Deadline,
	}
	if it.Phase == store.Running && crawl.Paused {
		s.State = store.Paused
	}
	// Workers finish what they hold after a stop, so only a finished iteration's stored counts are final.
	if it.Active() || it.Phase != store.Finished && !it.Collected && it.Number == crawl.Latest.Number {
		tally, err := c.Store.Tally(ctx, store.Run{Crawl: crawl.ID, Iteration: it.Number})
		if err != nil {
			return s, err
		}
		s.Counts = tally.Counts
	}
	s.Found = s.Counts.Found()
	return s, nil
}

// Crawls describes every crawl.
func (c *Control) Crawls(ctx context.Context, _ None) ([]Overview, error) {
	crawls, err := store.Crawls(c.Store).All(ctx)
	if err != nil {
		return nil, err
	}
	return c.overviews(ctx, crawls)
}

// Crawl describes one crawl.
func (c *Control) Crawl(ctx context.Context, n Name) (Overview, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	if err != nil {
		return Overview{}, err
	}
	all, err := c.overviews(ctx, []store.Crawl{crawl})
	if err != nil {
		return Overview{}, err
	}
	return all[0], nil
}

func (c *Control) overviews(ctx context.Context, crawls []store.Crawl) ([]Overview, error) {
	parked := map[store.Run]int64{}
	for lane, err := range c.Store.Lanes(ctx) {
		if err != nil {
			return nil, err
		}
		parked[lane.Run] += lane.Parked
	}
	lag, lagErr := c.Lag(ctx, None{})
	all := []Overview{}
	for _, crawl := range crawls {
		if crawl.Removing {
			continue
		}
		s, err := plan.Spec(crawl, crawl.Latest.Overrides)
		if err != nil {
			return nil, err
		}
		o := Overview{Schedule: scheduleOf(crawl, s.Schedule), CreatedBy: crawl.CreatedBy, Lag: lag}
		if o.Status, err = c.status(ctx, crawl, crawl.Latest.Number); err != nil {
			return nil, err
		}
		if o.Active() {
			o.Parked = min(o.Queued, parked[store.Run{Crawl: crawl.ID, Iteration: o.Iteration}])
		}
		if lagErr != nil { // the store's answer is worth having without it
			o.LagError = lagErr.Error()
		}
		for _, r := range s.Records {
			o.Types = append(o.Types, r.Name)
		}
		all = append(all, o)
	}
	return all, nil
}

func scheduleOf(crawl store.Crawl, s *spec.Schedule) Schedule {
	switch {
	case s == nil || s.Cron == "":
		return Schedule{State: "off"}
	case crawl.Paused:
		return Schedule{State: "paused", Cron: s.Cron, Timezone: s.Timezone}
	}
	return Schedule{State: "on", Cron: s.Cron, Timezone: s.Timezone, Next: s.Next(crawl.LastTick).UTC()}
}

// Lag returns the number of messages that each group has yet to finish.
func (c *Control) Lag(ctx context.Context, _ None) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	lag := map[string]int64{}
	for _, t := range topics.All {
		offsets, err := c.Bus.Offsets(ctx, t)
		if err != nil {
			return nil, err
		}
		lag[t.Group()] = topics.Lag(offsets)
	}
	return lag, nil
}

// iterations returns all of a crawl's iterations, oldest first.
func (c *Control) iterations(ctx context.Context, crawl store.Crawl) ([]store.Iteration, error) {
	all, err := store.Iterations(c.Store, crawl.ID).All(ctx)
	if len(all) < crawl.Latest.Number { // its start died halfway
		all = append(all, crawl.Latest)
	}
	return all, err
}

// Iterations describes a crawl's iterations, oldest first.
func (c *Control) Iterations(ctx context.Context, n Name) ([]Status, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	if err != nil {
		return nil, err
	}
	iterations, err := c.iterations(ctx, crawl)
	all := make([]Status, len(iterations))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = c.statusOf(ctx, crawl, iterations[i])
	}
	return all, err
}

// Watch yields the status of each selected iteration in turn, over and over until it has no work left.
func (c *Control) Watch(ctx context.Context, s Selection) iter.Seq2[Status, error] {
	return stream(func(yield func(Status) bool) error {
		_, numbers, err := c.selected(ctx, s)
		if err != nil {
			return err
		}
		var cost stage.Cost
		for len(numbers) > 0 {
			start := time.Now()
			crawl, err := c.crawl(ctx, s.Crawl)
			if err != nil {
				return err
			}
			status, err := c.status(ctx, crawl, numbers[0])
			if err != nil || !yield(status) {
				return err
			}
			if !status.Active() {
				numbers = numbers[1:]
			} else if !stage.Sleep(ctx, min(max(20*time.Millisecond, 50*cost.Note(time.Since(start))), 500*time.Millisecond)) {
				return ctx.Err()
			}
		}
		return nil
	})
}

// Notices returns a crawl's recent notices.
func (c *Control) Notices(ctx context.Context, n Name) ([]store.Notice, error) {
	crawl, err := c.crawl(ctx, n.Crawl)
	if err != nil {
		return nil, err
	}
	return store.Notices(c.Store, crawl.ID).All(ctx)
}
