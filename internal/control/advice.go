package control

import (
	"cmp"
	"context"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"trawl/internal/advise"
	"trawl/topics"
)

// An AdviceQuery asks what limits a crawl, and what would meet a deadline.
type AdviceQuery struct {
	Crawl string `json:"crawl"`
	// FinishIn is a duration, such as 90m or 24h. The default is what the schedule's deadline leaves.
	FinishIn string `json:"finish_in,omitempty"`
	// Pages is how many to plan for. The default is those that are left, or all of an iteration that has ended.
	Pages int64 `json:"pages,omitempty"`
}

// Advise reasons from the workers' measurements during a crawl's latest iteration.
func (c *Control) Advise(ctx context.Context, q AdviceQuery) (advise.Advice, error) {
	crawl, err := c.crawl(ctx, q.Crawl)
	if err != nil {
		return advise.Advice{}, err
	}
	status, err := c.status(ctx, crawl, crawl.Latest.Number)
	if err != nil {
		return advise.Advice{}, err
	}
	goal, err := c.goal(ctx, q, status)
	if err != nil {
		return advise.Advice{}, err
	}
	end := status.Ended
	if status.Active() {
		end = time.Now()
	}
	run, err := advise.Measured(ctx, c.Store, status.Started, end)
	if err != nil {
		return advise.Advice{}, err
	}
	if !run.Enough() {
		return advise.Advice{}, Errorf(Conflict, "crawl %s has no recent measurements; let a fetcher, a parser and a sink work on it for ten seconds, and ask again", q.Crawl)
	}
	return advise.Advise(run, goal), nil
}

func (c *Control) goal(ctx context.Context, q AdviceQuery, s Status) (goal advise.Goal, err error) {
	goal.Pages = cmp.Or(q.Pages, s.Found)
	if s.Active() {
		goal.Pages = cmp.Or(q.Pages, s.Open())
	}
	switch {
	case q.Pages < 0:
		return goal, Errorf(Invalid, "the number of pages must be above zero")
	case q.FinishIn != "":
		if goal.Within, err = str2duration.ParseDuration(q.FinishIn); err != nil || goal.Within <= 0 {
			return goal, Errorf(Invalid, "write the time to finish in as 90m or 24h, not %q", q.FinishIn)
		}
	case s.Deadline.IsZero():
	case s.Active():
		goal.Within = time.Until(s.Deadline)
	default:
		goal.Within = s.Deadline.Sub(s.Started)
	}
	if c.Process.Cluster {
		offsets, err := c.Bus.Offsets(ctx, topics.Frontier)
		if err != nil {
			return goal, err
		}
		goal.Partitions = len(offsets)
	}
	busiest, err := c.Hosts(ctx, HostQuery{Crawl: q.Crawl})
	for _, h := range busiest.Hosts {
		// A pace that is still rising says too little, so only a known limit counts.
		if rate := cmp.Or(h.Limit, h.Ceiling); rate > 0 && (q.Pages == 0 || q.Pages >= s.Open()) {
			if t := time.Duration(float64(h.Parked) / min(rate, cmp.Or(h.Ceiling, rate)) * float64(time.Second)); t > goal.Slowest.Time {
				goal.Slowest = advise.Backlog{Host: h.Name, Time: t}
			}
		}
	}
	return goal, err
}
