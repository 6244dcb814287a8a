package fetcher

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/schemas"
	"trawl/topics"
)

// A fate is what becomes of a job's record.
type fate string

const (
	fateCrawled fate = "crawled"
	fateSkipped fate = "skipped"
	fateFailed  fate = "failed" // the sweeper decides, on a dead letter
)

// An outcome is a finished job on its way to the store.
type outcome struct {
	fate      fate
	status    int
	reason    string
	permanent bool

	page    webtable.Prepared
	inline  *schemas.Inline
	size    int
	fetched time.Time

	run    store.Run
	crawl  store.CrawlRef
	record *store.Record // as it was checked
	done   func(committed bool)
}

func skipped(status int, reason string) *outcome {
	return &outcome{fate: fateSkipped, status: status, reason: reason}
}

func failed(status int, reason string) *outcome {
	return &outcome{fate: fateFailed, status: status, reason: reason}
}

func stuck(status int, reason string) *outcome {
	return &outcome{fate: fateFailed, status: status, reason: reason, permanent: true}
}

const (
	// Up to a batch waits while another is written, within a bound on the bytes of both.
	maxBatch        = 512
	maxWaitingBytes = 16 << 20

	// A batch costs syncs or Paxos rounds here and in every later stage, whatever its size. So while pages keep
	// coming, the committer rests for a multiple of its last write, which suits a fast store and a slow one alike.
	restFactor = 4
	maxRest    = 100 * time.Millisecond

	// rememberBuried outlasts the time that the sweeper takes to read a dead letter.
	rememberBuried = 1 << 14

	// lastWord is how long a stopping fetcher waits for room on a topic whose readers may have stopped too.
	lastWord = 500 * time.Millisecond
)

// A committer makes outcomes durable, in batches of whatever came while it wrote the last.
type committer struct {
	env      stage.Env
	pages    *webtable.Table
	outcomes chan *outcome
	room     *semaphore.Weighted
	// buried has the time of each recent dead letter. Until the sweeper has read it, the record still looks due.
	buried *lru.Cache[burial, time.Time]
}

type burial struct {
	version
	attempts int
}

func burialOf(r *store.Record) burial { return burial{version{r.ID, r.Generation}, r.Attempts} }

func newCommitter(env stage.Env, pages *webtable.Table) *committer {
	buried, _ := lru.New[burial, time.Time](rememberBuried) // fails only for a size below 1
	return &committer{env, pages, make(chan *outcome, maxBatch), semaphore.NewWeighted(maxWaitingBytes), buried}
}

// buriedSince reports whether the record has failed here since a message for it was issued.
func (c *committer) buriedSince(r *store.Record, issued time.Time) bool {
	at, ok := c.buried.Peek(burialOf(r))
	return ok && !issued.After(at)
}

func (o *outcome) weight() int64 { return int64(min(o.size, maxWaitingBytes)) }

// add waits for room. An outcome that comes after ctx has ended may be of a request that was cut off, and is dropped.
func (c *committer) add(ctx context.Context, o *outcome) {
	if c.room.Acquire(ctx, o.weight()) != nil {
		o.done(false)
		return
	}
	c.outcomes <- o
}

// run commits until outcomes is closed. Running ends when the fetcher is told to stop, and ctx a little later.
func (c *committer) run(ctx, running context.Context) {
	var rested time.Time
	for first := range c.outcomes {
		if len(c.outcomes) < maxBatch/2 && time.Now().Before(rested) {
			stage.Sleep(running, time.Until(rested))
		}
		batches := map[store.Run][]*outcome{first.run: {first}}
		for range len(c.outcomes) {
			o := <-c.outcomes
			batches[o.run] = append(batches[o.run], o)
		}
		for _, batch := range batches {
			start := time.Now()
			err := c.commit(ctx, running, batch)
			rested = time.Now().Add(min(restFactor*time.Since(start), maxRest))
			for _, o := range batch {
				c.room.Release(o.weight())
				o.done(err == nil)
			}
		}
	}
}

// commit writes one run's outcomes: pages, then records, then messages.
func (c *committer) commit(ctx, running context.Context, batch []*outcome) error {
	run := batch[0].run
	var crawled, moved []*outcome
	var letters []schemas.DeadLetter
	for _, o := range batch {
		switch o.fate {
		case fateCrawled:
			crawled, moved = append(crawled, o), append(moved, o)
		case fateSkipped:
			moved = append(moved, o)
		case fateFailed:
			c.buried.Add(burialOf(o.record), store.Now())
			letters = append(letters, schemas.DeadLetter{
				Ref: schemas.RefTo(run, *o.record), State: store.Queued, Attempt: o.record.Attempts,
				Status: o.status, Reason: o.reason, Permanent: o.permanent,
			})
		}
	}

	var raw []schemas.RawPage
	if err := c.env.Retry(ctx, role, func() error {
		// Writing for a crawl that has been removed would fail for ever, or leave litter.
		if _, err := c.env.Plans.Get(ctx, run, tick); err != nil {
			_, err = standingOf(nil, err)
			return err
		}
		if err := c.save(ctx, crawled); err != nil {
			return err
		}
		var err error
		raw, err = c.move(ctx, run, moved)
		return err
	}); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(running, func() { stage.Sleep(ctx, lastWord); cancel() })()
	if err := c.env.Retry(ctx, role, func() error { return c.env.Bury(ctx, letters...) }); err != nil {
		return err
	}
	return c.env.Retry(ctx, role, func() error { return stage.Publish(ctx, c.env.Bus, topics.RawPage, raw) })
}

func (c *committer) save(ctx context.Context, crawled []*outcome) error {
	if len(crawled) == 0 || !crawled[0].fetched.IsZero() {
		return nil
	}
	pages := make([]webtable.Prepared, len(crawled))
	for i, o := range crawled {
		pages[i] = o.page
	}
	times, err := c.pages.Save(ctx, crawled[0].crawl, pages)
	if err != nil {
		return err
	}
	for i, o := range crawled {
		o.fetched = times[i]
	}
	return nil
}

// move changes the records that are still as they were checked, and returns the messages for the parser.
func (c *committer) move(ctx context.Context, run store.Run, moved []*outcome) (raw []schemas.RawPage, _ error) {
	var ids []store.ID
	byID := make(map[store.ID]*outcome, len(moved))
	for _, o := range moved {
		other := byID[o.record.ID]
		if other == nil {
			ids = append(ids, o.record.ID)
		}
		if other == nil || other.record.Generation < o.record.Generation {
			byID[o.record.ID] = o
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	changed, err := c.env.Store.Change(ctx, run, ids, func(i int, r *store.Record) bool { return byID[ids[i]].apply(r) })
	for _, r := range changed {
		if r.State == store.Crawled {
			raw = append(raw, schemas.RawPage{Ref: schemas.RefTo(run, r), Inline: byID[r.ID].inline})
		}
	}
	return raw, err
}

func (o *outcome) apply(r *store.Record) bool {
	// A doubled message can bring an answer just as an earlier failure is counted. That answer serves as the retry.
	retried := r.State == store.Queued && r.Attempts > o.record.Attempts && len(r.Via) == len(o.record.Via)
	switch {
	case r.State == store.Crawled && r.Fetched.Equal(o.fetched):
		return true // our own change, which applied although it reported an error
	case !r.At(store.Queued, o.record.Generation) && !retried:
		return false
	case o.fate == fateCrawled:
		r.Move(store.Crawled, "")
		r.Fetched = o.fetched
	default:
		r.Move(store.Skipped, o.reason)
	}
	r.Status = o.status
	return true
}
