// Package webtable gives a store's cells and blobs their meaning: page history, languages and inbound links.
//
// A URL's row is its [weburl.URL.Key]. Every fetch adds a small cell to the contents family, a [Version], and a
// record names exactly one. A version points to a body, which later versions of the same row share while the
// page stays the same.
package webtable

import (
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"trawl/internal/store"
)

// ErrCollected reports a body that the spec's keep has freed.
var ErrCollected = errors.New("the page's body has been collected under the spec's keep")

// Options configures a [Table].
type Options struct {
	Bucket *Bucket // takes the bodies that need more than one chunk; nil leaves them in the store
}

// A Table is the Webtable of every crawl in a store. It is safe for concurrent use.
type Table struct {
	store   store.Store
	bucket  *Bucket
	saved   *highWater // the times that this process gave to versions
	anchors *highWater // the best anchors known to be stored
}

// New returns the Webtable in s. A process should share one.
func New(s store.Store, o Options) *Table {
	return &Table{store: s, bucket: o.Bucket, saved: newHighWater(), anchors: newHighWater()}
}

// A slot is a cell without its time. Whoever uses one knows the family.
type slot struct {
	crawl       uuid.UUID
	row, column string
}

// remembered is far more cells than can be in flight at once, and takes about 4 MB.
const remembered = 16 << 10

// highWater remembers the newest time of recently used slots.
type highWater struct {
	mu    sync.Mutex
	times *simplelru.LRU[slot, int64]
}

func newHighWater() *highWater {
	times, _ := simplelru.NewLRU[slot, int64](remembered, nil) // fails only for a size below one
	return &highWater{times: times}
}

// passed reports whether the slot is known to have reached t.
func (h *highWater) passed(s slot, t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	last, ok := h.times.Get(s)
	return ok && last >= t.UnixMilli()
}

// raise notes that the slot has reached t.
func (h *highWater) raise(s slot, t time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	last, _ := h.times.Get(s)
	h.times.Add(s, max(last, t.UnixMilli()))
}

// claim returns the first time from t on that is after all those the slot has had.
func (h *highWater) claim(s slot, t time.Time) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	last, _ := h.times.Get(s)
	next := max(last+1, t.UnixMilli())
	h.times.Add(s, next)
	return time.UnixMilli(next).UTC()
}
