package cli

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"trawl/internal/stage"
)

// leastHeadroom is the garbage that may gather between collections, however small the live heap.
const leastHeadroom = 64 << 20

// paceCollector replaces Go's default of letting the heap double. A crawl makes garbage fast and keeps little,
// so doubling collects too often, and then doubles each huge page and each cache too.
func paceCollector(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for set := 0; ctx.Err() == nil; stage.Sleep(ctx, 100*time.Millisecond) {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != set {
			set = percent
			debug.SetGCPercent(percent)
		}
	}
}

// gcPercent moves in steps, since each change stops the world.
func gcPercent(live uint64) int {
	const least, most, step = 40, 300, 20
	return max(least, int(min(most, 100*leastHeadroom/max(live, 1)))/step*step)
}
