package embedded

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// A reclaimer gives deleted data's room back. Left alone, Pebble would do so only when later writes
// happen to merge the same files.
type reclaimer struct {
	store  *Store
	wake   chan struct{}
	last   chan struct{} // closed to ask for a last round
	done   chan struct{}
	cancel context.CancelFunc

	mu       sync.Mutex
	prefixes map[string]bool
}

const (
	reclaimAfter   = 5 * time.Second // of no further requests, so that a collection's deletions share one rewrite
	reclaimAtClose = 10 * time.Second
)

func startReclaimer(s *Store) *reclaimer {
	ctx, cancel := context.WithCancel(context.Background())
	r := &reclaimer{
		store: s, cancel: cancel, prefixes: map[string]bool{},
		wake: make(chan struct{}, 1), last: make(chan struct{}), done: make(chan struct{}),
	}
	go r.run(ctx)
	return r
}

// add asks for the keys with a prefix to be rewritten soon.
func (r *reclaimer) add(prefix key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prefixes[string(prefix)] = true
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *reclaimer) run(ctx context.Context) {
	defer close(r.done)
	var quiet <-chan time.Time
	for {
		select {
		case <-r.wake:
			quiet = time.After(reclaimAfter)
		case <-quiet:
			r.compact(ctx)
		case <-r.last:
			r.compact(ctx)
			return
		}
	}
}

func (r *reclaimer) compact(ctx context.Context) {
	r.mu.Lock()
	prefixes := slices.Sorted(maps.Keys(r.prefixes))
	clear(r.prefixes)
	r.mu.Unlock()
	r.store.reclaiming.Store(true)
	defer r.store.reclaiming.Store(false)
	for _, prefix := range prefixes {
		err := r.store.with(ctx, func(db *pebble.DB) error { return db.Compact(ctx, key(prefix), key(prefix).end(), false) })
		if err != nil && ctx.Err() == nil {
			logger{r.store}.Errorf("freeing disk space: %v", err)
		}
	}
}

// finish does what has been asked, within a limit, and stops.
func (r *reclaimer) finish() {
	close(r.last)
	select {
	case <-r.done:
	case <-r.store.disk.failed:
	case <-time.After(reclaimAtClose):
	}
	r.cancel()
	<-r.done
}
