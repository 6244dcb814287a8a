package fetcher

import (
	"context"
	"time"

	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

// maxHoldUp is how long a batch waits for a free slot: enough to show as lag, too little to starve an idle host.
const maxHoldUp = time.Second

// intake parks a batch of the frontier. It never waits for a host or for the raw-page topic, since the parsers that
// would empty that topic may themselves be waiting for room in this one.
func (f *Fetcher) intake(ctx context.Context, batch []schemas.FrontierURL) error {
	f.slots.awaitIdle(ctx, maxHoldUp)

	var strays []schemas.FrontierURL
	arrivals := map[store.LaneKey][]entry{}
	owned := map[string]bool{}
	err := stage.ForRuns(ctx, f.Env, batch, func(p *plan.Plan, share []schemas.FrontierURL) error {
		for _, m := range share {
			u := weburl.Stored(m.URL)
			origin := u.Origin()
			if _, known := owned[origin]; !known {
				owned[origin] = f.frontier.Owns(u.Site())
			}
			if !owned[origin] { // partitions were added, or its producer hashes keys differently
				strays = append(strays, m)
				continue
			}
			key := store.LaneKey{Run: p.Run, Origin: origin}
			arrivals[key] = append(arrivals[key], entry{version{m.ID, m.Generation}, m.Issued})
		}
		return nil
	})
	if err == nil {
		err = f.backlog.park(ctx, arrivals)
	}
	if err != nil {
		return err
	}
	return stage.Publish(ctx, f.Bus, topics.Frontier, strays)
}
