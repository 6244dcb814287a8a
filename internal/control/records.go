package control

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"trawl/internal/plan"
	"trawl/internal/scope"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// A URLRecord is what happened to one URL in one iteration.
type URLRecord struct {
	URL       string    `json:"url"`
	Iteration int       `json:"iteration"`
	State     string    `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	Kind      string    `json:"kind,omitempty"`
	Status    int       `json:"status,omitempty"`
	Depth     int       `json:"depth"`
	Parent    string    `json:"parent,omitempty"`
	Attempts  int       `json:"attempts,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	Fetched   time.Time `json:"fetched_at,omitzero"`
	Updated   time.Time `json:"updated,omitzero"`
}

func describe(iteration int, r store.Record) URLRecord {
	return URLRecord{
		URL: r.URL, Iteration: iteration, State: r.State.String(), Reason: r.Reason, Kind: r.Kind.String(), Status: r.Status,
		Depth: r.Depth, Parent: r.Parent, Attempts: r.Attempts, NotBefore: r.NotBefore, Fetched: r.Fetched, Updated: r.Updated,
	}
}

// A URLQuery asks for records.
type URLQuery struct {
	Selection
	State string `json:"state,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

var states = []store.State{store.Queued, store.Crawled, store.Processed, store.Skipped, store.Stuck}

// URLs yields records, in no order within an iteration.
func (c *Control) URLs(ctx context.Context, q URLQuery) iter.Seq2[URLRecord, error] {
	return stream(func(yield func(URLRecord) bool) error {
		want, err := stateNamed(q.State)
		if err != nil {
			return err
		}
		crawl, numbers, err := c.selected(ctx, q.Selection)
		if err != nil {
			return err
		}
		count := 0
		for _, n := range numbers {
			for r, err := range c.inState(ctx, store.Run{Crawl: crawl.ID, Iteration: n}, want) {
				if count++; err != nil || !yield(describe(n, r)) || count == q.Limit {
					return err
				}
			}
		}
		return nil
	})
}

// stateNamed returns Absent for no name.
func stateNamed(name string) (store.State, error) {
	if i := slices.IndexFunc(states, func(s store.State) bool { return strings.EqualFold(s.String(), name) }); i >= 0 {
		return states[i], nil
	}
	if name != "" {
		return 0, Errorf(Invalid, "there is no state %q; use one of %v", name, states)
	}
	return store.Absent, nil
}

// inState yields a run's records in one state, or all of them for Absent. It scans nothing for a state that has none.
func (c *Control) inState(ctx context.Context, run store.Run, want store.State) iter.Seq2[store.Record, error] {
	return stream(func(yield func(store.Record) bool) error {
		if tally, err := c.Store.Tally(ctx, run); err != nil || want != store.Absent && tally.In(want) == 0 {
			return err
		}
		for r, err := range c.Store.Scan(ctx, run, want.Open()) {
			if err != nil || (want == store.Absent || r.State == want) && !yield(r) {
				return err
			}
		}
		return nil
	})
}

// A WhyQuery asks about one URL.
type WhyQuery struct {
	Selection
	URL string `json:"url"`
}

// Why returns a URL's newest record among the selected iterations. For a URL that has none,
// the state is "absent" and the reason names the rule that keeps it out.
func (c *Control) Why(ctx context.Context, q WhyQuery) (URLRecord, error) {
	u, err := typedURL(q.URL)
	if err != nil {
		return URLRecord{}, err
	}
	crawl, numbers, err := c.selected(ctx, q.Selection)
	if err != nil {
		return URLRecord{}, err
	}
	absent := URLRecord{URL: u.String(), State: store.Absent.String(), Reason: "the crawl has not run yet"}
	if len(numbers) == 0 {
		return absent, nil
	}
	absent.Iteration = numbers[len(numbers)-1]
	p, err := c.Plans.Get(ctx, store.Run{Crawl: crawl.ID, Iteration: absent.Iteration}, 0)
	if err != nil {
		return absent, err
	}
	u = p.Scope.Clean(u)
	for _, n := range slices.Backward(numbers) {
		run := store.Run{Crawl: crawl.ID, Iteration: n}
		records, err := c.Store.Records(ctx, run, []store.ID{run.ID(u.Canonical())})
		if err != nil {
			return absent, err
		}
		if records[0].State != store.Absent {
			return describe(n, records[0]), nil
		}
	}
	absent.Reason = whyAbsent(p, u)
	return absent, nil
}

func whyAbsent(p *plan.Plan, u weburl.URL) string {
	if reason := p.Scope.Check(scope.Candidate{URL: u, Kind: store.Page}); reason != "" {
		return reason
	}
	if p.Iteration.Collected {
		return "the spec's keep has freed this iteration's records"
	}
	reason := "it is in scope, but no page that was parsed has a link to it that may be followed"
	if p.Spec.Scope.Depth != nil {
		reason += " within scope.depth"
	}
	if len(p.Spec.Follow) > 0 {
		reason += " under the follow rules"
	}
	if p.Iteration.Limited {
		reason += ", or it was found after scope.max_pages had been reached"
	}
	if p.Spec.Revisit == spec.RevisitNew {
		reason += ", or another iteration has it (revisit: new)"
	}
	return reason
}
