package sweeper

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/weburl"
	"trawl/topics"
)

const (
	// grace covers the gap between writing a record and publishing it, and the clocks of two machines.
	// Too little costs only a doubled message.
	grace = 2 * time.Second
	// healRest is the least time between two searches for lost work.
	healRest = time.Second
	// trustLanes is how long a run goes unsearched while its lanes hold as many URLs as it has queued.
	// Only a doubled URL can then hide a lost one.
	trustLanes = 10 * time.Minute
	// longBacklog is the number of queued records from which a search costs more than adding up the lanes.
	longBacklog = 10_000
)

var reissued = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "trawl_reissued_total", Help: "Records that the sweeper found lost and issued again.",
}, []string{"state"})

// A rate misses the first rise of a series that did not start at zero.
func init() {
	reissued.WithLabelValues(store.Queued.String())
	reissued.WithLabelValues(store.Crawled.String())
}

// heal reissues the records in one state that nobody holds. path lists the topics that such a record may be in,
// in the order it passes them: once each group has finished all that was there, an older record is in none.
func (s *Sweeper) heal(ctx context.Context, state store.State, path ...topics.Topic) {
	var cost stage.Cost
	distrusted := time.Now()
	for {
		var took time.Duration
		trusting := state == store.Queued && time.Since(distrusted) < trustLanes
		if !trusting {
			distrusted = time.Now()
		}
		err := s.Retry(ctx, role, func() error { return s.search(ctx, state, path, trusting, &took) })
		if err != nil || !s.rest(ctx, restFactor*cost.Note(took)) {
			return
		}
	}
}

// search goes once through the active runs, and adds to took the time that it spends on the store.
func (s *Sweeper) search(ctx context.Context, state store.State, path []topics.Topic, trusting bool, took *time.Duration) error {
	overdue := store.Now().Add(-grace)
	return s.eachActive(ctx, func(p *plan.Plan) error {
		if t, err := s.Store.Tally(ctx, p.Run); err != nil || t.In(state) == 0 || state == store.Queued && p.Stopped() {
			return err
		}
		for ; len(path) > 0; path = path[1:] { // once, for the first run that needs it
			if err := s.awaitGroup(ctx, path[0]); err != nil {
				return err
			}
		}
		defer func(start time.Time) { *took += time.Since(start) }(time.Now())
		if trusting {
			if all, err := s.allParked(ctx, p.Run); all || err != nil {
				return err
			}
		}
		return s.reissue(ctx, p.Run, state, overdue)
	})
}

// allParked reports whether a run's lanes account for its queued records, which spares a search through a long backlog.
func (s *Sweeper) allParked(ctx context.Context, run store.Run) (bool, error) {
	tally, err := s.Store.Tally(ctx, run)
	if err != nil || tally.Queued < longBacklog {
		return false, err
	}
	for lane, err := range s.Store.Lanes(ctx) {
		if err != nil {
			return false, err
		}
		if lane.Run == run {
			tally.Queued -= lane.Parked
		}
	}
	return tally.Queued <= 0, nil
}

// rest waits for d, or much less while a run is at a halt, when a search competes with nothing.
// Those rests double, since the halt may be only a host's long pause.
func (s *Sweeper) rest(ctx context.Context, d time.Duration) bool {
	start := time.Now()
	for stage.Sleep(ctx, healRest) {
		if waited := time.Since(start); waited >= d || waited >= d/20 && s.watched.halted(grace, start.Add(-waited)) {
			return true
		}
	}
	return false
}

// awaitGroup returns once a topic's group has finished every message that is in the topic now.
func (s *Sweeper) awaitGroup(ctx context.Context, t topics.Topic) error {
	var marks map[int]int64
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		offsets, err := s.Bus.Offsets(ctx, t)
		if err != nil {
			return err
		}
		if marks == nil {
			marks = map[int]int64{}
			for _, o := range offsets {
				marks[o.Partition] = o.End
			}
		}
		behind := false
		for _, o := range offsets {
			behind = behind || o.Committed < min(marks[o.Partition], o.End) // a recreated topic ends below its mark
		}
		if !behind {
			return nil
		}
		if !stage.Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

func (s *Sweeper) reissue(ctx context.Context, run store.Run, state store.State, overdue time.Time) error {
	lanes, _ := lru.New[string, time.Time](1 << 14) // fails only for a size below 1
	n, err := frontier.Revise(ctx, s.Env, run, frontier.Revision{
		OpenOnly: true,
		Wanted: func(r *store.Record) (bool, error) {
			if r.State != state || !issuedAt(r).Before(overdue) {
				return false, nil
			}
			if state == store.Crawled {
				return true, nil
			}
			key := store.LaneKey{Run: run, Origin: weburl.Stored(r.URL).Origin()}
			passed, ok := lanes.Get(key.Origin)
			if !ok {
				switch lane, err := s.Store.Lane(ctx, key); {
				case errors.Is(err, store.ErrNotFound):
					passed = overdue
				case err != nil:
					return false, err
				default:
					passed = lane.Oldest.Add(-grace)
				}
				lanes.Add(key.Origin, passed)
			}
			return issuedAt(r).Before(passed), nil
		},
		Edit: func(r *store.Record) {
			r.Updated = store.Now()
			if state == store.Crawled {
				// Its parser may have died of it. A new generation also keeps parts of two parses from mixing.
				r.Strikes = max(r.Strikes, min(r.Strikes+1, store.SuspectStrikes))
				r.Reopen(store.Crawled, r.Reason)
			}
		},
	})
	if n > 0 {
		reissued.WithLabelValues(state.String()).Add(float64(n))
		s.Log.Debug("reissued lost work", "state", state.String(), "records", n)
	}
	return err
}

// issuedAt is when the record's message was, or is to be, published.
func issuedAt(r *store.Record) time.Time {
	if r.NotBefore.After(r.Updated) {
		return r.NotBefore
	}
	return r.Updated
}
