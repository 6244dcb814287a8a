package cassandra

import (
	"context"
	"slices"
	"sync"
	"time"

	"trawl/internal/store"
)

// Change implements [store.Records]. The changes that this process wants in a bucket wait in one queue and go out
// together, so its callers share Paxos rounds and never contend with each other.
func (s *Store) Change(ctx context.Context, run store.Run, ids []store.ID, edit func(int, *store.Record) bool) ([]store.Record, error) {
	if err := ctx.Err(); err != nil || len(ids) == 0 {
		return nil, err
	}
	call := &changeCall{edit: edit, left: len(ids), done: make(chan struct{})}
	changes := make([]change, len(ids))
	for i, id := range ids {
		changes[i] = change{call, i, id}
	}
	s.passDown(bucket{Run: run}, changes)
	select {
	case <-call.done:
	case <-ctx.Done():
		call.fail(ctx.Err())
	}
	return call.changed, call.err
}

// A changeCall is a call of Change that has yet to return.
type changeCall struct {
	edit func(int, *store.Record) bool
	done chan struct{}

	mu      sync.Mutex // held during edit, which must not run after Change has returned
	left    int        // changes that are not settled; zero once the call has ended
	changed []store.Record
	err     error
}

// A change is one id of a call.
type change struct {
	*changeCall
	index int
	id    store.ID
}

func (c change) apply(r *store.Record) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.left > 0 && c.edit(c.index, r)
}

// settle ends one change, with the record if it changed.
func (c *changeCall) settle(r *store.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.left == 0 {
		return
	}
	if r != nil {
		c.changed = append(c.changed, *r)
	}
	if c.left--; c.left == 0 {
		close(c.done)
	}
}

func (c *changeCall) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.left > 0 {
		c.left, c.changed, c.err = 0, nil, err
		close(c.done)
	}
}

// changeQueues holds the waiting changes. A bucket has an entry exactly while a goroutine drains it.
type changeQueues struct {
	mu      sync.Mutex
	waiting map[bucket][]change
}

// passDown queues each change at the next bucket on its path.
func (s *Store) passDown(parent bucket, changes []change) {
	q := &s.queues
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range changes {
		b := bucket{parent.Run, s.trie.below(parent.number, c.id)}
		queue, draining := q.waiting[b]
		q.waiting[b] = append(queue, c)
		if !draining {
			go s.drain(b)
		}
	}
}

// take adds waiting changes to those in hand, up to a batch. With none of either, it ends the bucket's entry.
func (q *changeQueues) take(b bucket, inHand []change) []change {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting[b]), maxBatchRows-len(inHand))
	inHand, q.waiting[b] = slices.Concat(inHand, q.waiting[b][:n]), q.waiting[b][n:]
	if len(inHand) == 0 {
		delete(q.waiting, b)
	}
	return inHand
}

func (s *Store) drain(b bucket) {
	for changes := s.queues.take(b, nil); len(changes) > 0; changes = s.queues.take(b, changes) {
		rest, err := s.round(s.life, b, changes)
		if err != nil {
			for _, c := range changes {
				c.fail(err)
			}
		}
		changes = rest
	}
}

// round reads, edits and writes a bucket once, and returns the changes that need another round.
func (s *Store) round(ctx context.Context, b bucket, changes []change) (rest []change, err error) {
	start := time.Now()
	ids := make([]store.ID, len(changes))
	for i, c := range changes {
		ids[i] = c.id
	}
	h, held, err := s.readBucket(ctx, b, ids)
	if err != nil {
		return nil, err
	}
	d := draft{bucket: b, header: h, held: held, results: map[store.ID]*store.Record{}}
	var deeper []change
	for _, c := range changes {
		_, isHeld := held[c.id]
		switch {
		case !isHeld && s.trie.full(h):
			deeper = append(deeper, c)
		case d.results[c.id] != nil, d.size > maxBatchBytes, !isHeld && s.trie.full(d.header):
			rest = append(rest, c) // it depends on whether this round applies, or does not fit
		default:
			if err := d.edit(c); err != nil {
				return nil, err
			}
		}
	}
	s.passDown(b, deeper)
	if len(d.changes) == 0 {
		return rest, nil
	}
	applied, err := s.writeBucket(ctx, b, d.header, d.rows)
	if err != nil {
		return nil, err
	}
	if !applied {
		// Another process was first. Its next round takes about as long as this one did.
		pause(ctx, min(time.Since(start), time.Second)+time.Millisecond)
		return append(d.changes, rest...), nil
	}
	for _, c := range d.changes {
		c.settle(d.results[c.id])
	}
	return rest, nil
}

// A draft is what a round is about to write.
type draft struct {
	bucket  bucket
	header  header
	held    map[store.ID]storedRow
	changes []change
	results map[store.ID]*store.Record
	rows    []statement
	size    int
}

// edit adds a change to the draft, or settles it if it leaves its record alone.
func (d *draft) edit(c change) (err error) {
	r := store.Record{ID: c.id}
	row, isHeld := d.held[c.id]
	if isHeld {
		if r, err = row.decode(); err != nil {
			return err
		}
	}
	before := r.State
	if !c.apply(&r) {
		c.settle(nil)
		return nil
	}
	r.ID = c.id
	if isHeld {
		d.header.counts[before]--
	}
	d.header.counts[r.State]++
	insert := d.bucket.insert(c.id, r.State, store.AppendRecord(nil, &r))
	d.changes, d.rows, d.size = append(d.changes, c), append(d.rows, insert), d.size+insert.size
	d.results[c.id] = &r
	return nil
}
