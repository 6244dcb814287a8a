package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"trawl/internal/hosts"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// A HostQuery asks for the hosts with the most URLs waiting.
type HostQuery struct {
	Crawl string `json:"crawl"`
	Limit int    `json:"limit,omitempty"` // the default is 20
}

// maxHosts bounds an answer, in which each host costs a read.
const maxHosts = 500

// A Host is how one host is being asked. Rates are in requests a second, and zero is no limit.
// All but Parked count every crawl that uses the host.
type Host struct {
	Name        string    `json:"name"`
	Parked      int64     `json:"parked"`
	Pace        float64   `json:"pace"`
	Limit       float64   `json:"limit"`   // learned from its refusals
	Ceiling     float64   `json:"ceiling"` // from the spec or robots.txt
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Requests    int64     `json:"requests"`
	Refusals    int64     `json:"refusals"`
}

// A HostList is the head of a crawl's hosts.
type HostList struct {
	Hosts   []Host `json:"hosts"`
	Waiting int    `json:"waiting"` // origins with parked URLs, listed or not
}

// Hosts lists the hosts with the largest backlogs, and then those that the spec names.
func (c *Control) Hosts(ctx context.Context, q HostQuery) (list HostList, _ error) {
	limit := cmp.Or(q.Limit, 20)
	if limit < 0 || limit > maxHosts {
		return list, Errorf(Invalid, "the limit must be from 1 to %d", maxHosts)
	}
	crawl, err := c.crawl(ctx, q.Crawl)
	if err != nil {
		return list, err
	}
	s, err := plan.Spec(crawl, spec.Overrides{})
	if err != nil {
		return list, err
	}
	var lanes []store.Lane
	if lanes, list.Waiting, err = c.longestLanes(ctx, store.Run{Crawl: crawl.ID, Iteration: crawl.Latest.Number}, limit); err != nil {
		return list, err
	}
	add := func(u weburl.URL, parked int64) {
		if i := slices.IndexFunc(list.Hosts, func(h Host) bool { return h.Name == u.Authority() }); i >= 0 {
			list.Hosts[i].Parked += parked
		} else if len(list.Hosts) < limit {
			list.Hosts = append(list.Hosts, Host{Name: u.Authority(), Parked: parked})
		}
	}
	for _, lane := range lanes {
		add(weburl.Stored(lane.Origin+"/"), lane.Parked)
	}
	for _, u := range slices.Concat(s.Seeds, s.Sitemaps, s.Feeds) {
		add(weburl.Stored(u), 0)
	}
	if s.Sequence != nil {
		add(s.Sequence.URLFor(s.Sequence.From), 0)
	}
	for i := range list.Hosts {
		if err := c.describeHost(ctx, &list.Hosts[i]); err != nil {
			return list, err
		}
	}
	return list, nil
}

// longestLanes returns a run's n longest lanes, in memory that does not grow with the rest, and the count of all.
func (c *Control) longestLanes(ctx context.Context, run store.Run, n int) (top []store.Lane, count int, _ error) {
	for lane, err := range c.Store.Lanes(ctx) {
		if err != nil {
			return nil, 0, err
		}
		if lane.Run != run {
			continue
		}
		count++
		i, _ := slices.BinarySearchFunc(top, lane, func(a, b store.Lane) int {
			return cmp.Or(cmp.Compare(b.Parked, a.Parked), cmp.Compare(a.Origin, b.Origin))
		})
		top = slices.Insert(top, i, lane)
		top = top[:min(len(top), n)]
	}
	return top, count, nil
}

func (c *Control) describeHost(ctx context.Context, h *Host) error {
	stored, err := hosts.Get(ctx, c.Store, h.Name)
	if errors.Is(err, store.ErrNotFound) { // it has not been asked yet
		return nil
	}
	h.Pace, h.Limit, h.Ceiling, h.Requests, h.Refusals = stored.Pace, stored.Limit(), stored.Ceiling, stored.Requests, stored.Refusals
	if time.Now().Before(stored.PausedUntil) {
		h.PausedUntil = stored.PausedUntil
	}
	return err
}
