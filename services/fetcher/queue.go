package fetcher

import (
	"context"
	"slices"
	"sync"
	"time"

	"trawl/internal/store"
	"trawl/internal/webtable"
)

// A job is a parked URL that its lane has taken up. Every job that is finished gets one call of queue.finish.
type job struct {
	place
	record   store.Record
	latest   webtable.Version // the page as it was last fetched
	forceGet bool
	rebuffs
}

// A place is an entry that has been read, and the chunk that it came from.
type place struct {
	entry
	chunk *openChunk
}

// An openChunk has been read, and is kept in the store until all its entries are finished.
type openChunk struct {
	size, unfinished int
	oldest           time.Time
}

// maxRefused bounds the URLs that a lane holds for another try.
const maxRefused = 256

// A queue is a lane's place in its stored log, and the jobs that it has taken from there.
type queue struct {
	changed bell

	// Only the lane's own goroutine uses these.
	next      int64 // the chunk to read next
	unchecked []place
	ready     []*job

	mu         sync.Mutex
	lane       store.Lane
	storedHead int64
	storedOld  time.Time
	open       []*openChunk     // from lane.Head up to next
	held       map[version]bool // from before its record is read until after its outcome is committed
	refused    []*job           // the most tried first
}

func newQueue(stored store.Lane) *queue {
	q := &queue{changed: newBell(), next: stored.Head, lane: stored, held: map[version]bool{}}
	q.stored(stored)
	return q
}

// progress returns the lane as it should be stored, and whether it has moved since it was.
func (q *queue) progress() (store.Lane, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.lane, q.lane.Head != q.storedHead || !q.lane.Oldest.Equal(q.storedOld)
}

func (q *queue) stored(l store.Lane) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.storedHead, q.storedOld = l.Head, l.Oldest
}

// extend follows the store, in which the entries are now parked.
func (q *queue) extend(entries []entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lane = extend(q.lane, entries)
	q.changed.ring()
}

// read reads chunks until n entries wait to be checked, or the lane ends.
func (q *queue) read(ctx context.Context, s store.Backlog, n int) error {
	lane, _ := q.progress()
	for ; len(q.unchecked) < n && q.next < lane.Tail; q.next++ {
		data, err := s.Chunk(ctx, lane.LaneKey, q.next)
		if err != nil {
			return err
		}
		entries := decodeChunk(data)
		c := &openChunk{size: len(entries), unfinished: len(entries)}
		if len(entries) > 0 {
			c.oldest = oldest(entries)
		}
		for _, e := range entries {
			q.unchecked = append(q.unchecked, place{e, c})
		}
		q.mu.Lock()
		q.open = append(q.open, c)
		q.advance()
		q.mu.Unlock()
	}
	return nil
}

// hold makes jobs of up to n unchecked entries, and finishes those that double one in hand.
func (q *queue) hold(n int) (jobs []*job) {
	n = min(n, len(q.unchecked))
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, p := range q.unchecked[:n] {
		if q.held[p.version] {
			p.chunk.unfinished--
		} else {
			q.held[p.version] = true
			jobs = append(jobs, &job{place: p})
		}
	}
	q.unchecked = slices.Delete(q.unchecked, 0, n)
	q.advance()
	return jobs
}

func (q *queue) finish(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.held, j.version)
	j.chunk.unfinished--
	q.advance()
}

// advance moves the head past finished chunks.
func (q *queue) advance() {
	for len(q.open) > 0 && q.open[0].unfinished == 0 {
		q.lane.Head++
		q.lane.Parked = max(0, q.lane.Parked-int64(q.open[0].size))
		q.lane.Updated = store.Now()
		q.open = q.open[1:]
	}
	if len(q.open) > 0 {
		q.lane.Oldest = q.open[0].oldest
	}
}

// putBack keeps a refused job for another try.
func (q *queue) putBack(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i, _ := slices.BinarySearchFunc(q.refused, j, func(a, b *job) int { return b.tries - a.tries })
	q.refused = slices.Insert(q.refused, i, j)
	q.changed.ring()
}

// takeBack returns the first refused job that is due and passes the test, or nil.
func (q *queue) takeBack(test func(*job) bool) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.refused, func(j *job) bool { return time.Until(j.notBefore) <= 0 && test(j) })
	if i < 0 {
		return nil
	}
	j := q.refused[i]
	q.refused = slices.Delete(q.refused, i, i+1)
	return j
}

func (q *queue) full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.refused) >= maxRefused
}
