package fetcher

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"trawl/internal/store"
)

const (
	// maxLanes bounds memory, at some 20 KB a lane. At 1 request a second each, they fill the default slots.
	maxLanes = 4096
	// maxSiteLanes keeps one site's subdomains from taking every place. Far fewer use up the site's pace.
	maxSiteLanes = 256
)

// A backlog is the stored lanes of this fetcher's sites, and the bounded few of them that are being served.
//
// Every write of a lane happens under mu, so that none undoes another. A lane stays in active until its last
// request is committed, so that no URL is ever in the hands of two.
type backlog struct {
	f          *Fetcher
	ctx, drain context.Context // a lane starts requests until the first ends, and finishes them until the second

	places  *semaphore.Weighted // one for each lane being served; first come, first served
	crowded atomic.Bool         // a lane is waiting for a place
	relist  bell                // some stored lane may need serving
	urgent  bell                // and a person or a whole partition is waiting for it
	serving sync.WaitGroup

	mu     sync.Mutex
	active map[store.LaneKey]*lane
	bySite map[string]int     // counts the active lanes
	paused map[store.Run]bool // runs whose lanes wait in the store
	share  share
}

func newBacklog(f *Fetcher) *backlog {
	return &backlog{
		f: f, places: semaphore.NewWeighted(maxLanes), relist: newBell(), urgent: newBell(),
		active: map[store.LaneKey]*lane{}, bySite: map[string]int{}, paused: map[store.Run]bool{},
	}
}

// park appends entries to their lanes, and serves those for which there is room.
func (b *backlog) park(ctx context.Context, arrivals map[store.LaneKey][]entry) error {
	if len(arrivals) == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	lanes, err := b.current(ctx, slices.Collect(maps.Keys(arrivals)))
	if err != nil {
		return err
	}
	var chunks []store.Chunk
	for i, l := range lanes {
		chunks = append(chunks, chunksFor(l, arrivals[l.LaneKey])...)
		lanes[i] = extend(l, arrivals[l.LaneKey])
	}
	if err := b.f.Store.Park(ctx, lanes, chunks); err != nil {
		return err
	}
	for _, stored := range lanes {
		switch l := b.active[stored.LaneKey]; {
		case l != nil:
			l.queue.extend(arrivals[stored.LaneKey])
		case b.waits(stored.LaneKey):
		case b.places.TryAcquire(1):
			b.serve(stored)
		default:
			b.relist.ring()
		}
	}
	return nil
}

// current returns the lanes as they are now, making up those that do not exist.
func (b *backlog) current(ctx context.Context, keys []store.LaneKey) ([]store.Lane, error) {
	lanes := make([]store.Lane, len(keys))
	var reads errgroup.Group
	reads.SetLimit(storeCalls)
	for i, key := range keys {
		if l := b.active[key]; l != nil && b.owns(l) {
			lanes[i], _ = l.queue.progress()
			continue
		}
		reads.Go(func() (err error) {
			if lanes[i], err = b.f.Store.Lane(ctx, key); errors.Is(err, store.ErrNotFound) {
				start := time.Now().UnixMicro() // no lane gains a chunk every microsecond
				lanes[i], err = store.Lane{LaneKey: key, Start: start, Head: start, Tail: start}, nil
			}
			return err
		})
	}
	return lanes, reads.Wait()
}

// waits reports whether a lane stays in the store until some event has the lanes listed again.
func (b *backlog) waits(key store.LaneKey) bool {
	return b.paused[key.Run] || b.bySite[originURL(key).Site()] >= maxSiteLanes
}

// serve starts a lane for which the caller has taken a place.
func (b *backlog) serve(stored store.Lane) {
	ctx, stop := context.WithCancel(b.ctx)
	l := newLane(b.f, stored, stop)
	b.active[stored.LaneKey] = l
	b.bySite[l.site]++
	b.serving.Go(func() {
		defer b.places.Release(1)
		defer stop()
		l.serve(ctx, b.drain)
		l.ended.Store(true)
	})
}

// owns reports whether l is still the truth about its lane, and stops it if another fetcher may have written there.
func (b *backlog) owns(l *lane) bool {
	if !l.disowned && (l.lapsed() || !b.f.frontier.Owns(l.site)) {
		l.disowned = true
		l.stop()
	}
	return !l.disowned
}

// flush stores the lanes' progress, and forgets those that are empty or no longer served.
func (b *backlog) flush(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var changed []store.Lane
	var over []*lane
	for _, l := range b.active {
		ended := l.ended.Load() // read first: it makes no progress afterwards
		now, moved := l.queue.progress()
		owned := b.owns(l)
		if owned && moved {
			changed = append(changed, now)
		}
		if ended || owned && now.Head == now.Tail {
			over = append(over, l)
		}
	}
	if len(changed) > 0 {
		if err := b.f.Store.Park(ctx, changed, nil); err != nil {
			warn(ctx, b.f.Env, "store the backlog", err)
			return
		}
	}
	for _, stored := range changed {
		b.active[stored.LaneKey].queue.stored(stored)
	}
	for _, l := range over {
		if l.ended.Load() || b.bySite[l.site] >= maxSiteLanes {
			b.relist.ring() // it has left work behind, or made room
		}
		if b.bySite[l.site]--; b.bySite[l.site] == 0 {
			delete(b.bySite, l.site)
		}
		l.stop()
		delete(b.active, l.key)
	}
}
