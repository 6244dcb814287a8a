package fetcher

import (
	"context"
	"net/http"
	"slices"
	"time"

	"trawl/internal/store"
	"trawl/internal/weburl"
)

// lookAhead is how much work a lane checks at once, and so how old a check can be when its request is sent.
const lookAhead = 2 * time.Second

// nextJob waits for a job whose record has lately been seen to need fetching. It returns nil when the lane must end.
func (l *lane) nextJob(ctx context.Context) *job {
	q := l.queue
	for l.goesOn(ctx) {
		if !q.full() {
			if j, more := l.freshJob(ctx); j != nil {
				return j
			} else if more {
				continue
			}
		}
		if j := q.takeBack(func(*job) bool { return true }); j != nil {
			return j
		}
		q.changed.wait(ctx, glance)
	}
	return nil
}

// reconsider returns the job to send now: j, or one that was refused while j waited. While a host keeps refusing,
// refused and fresh URLs take turns, since it may be only the one kind that it refuses.
func (l *lane) reconsider(j *job) *job {
	h := l.host.healthNow()
	again := l.queue.takeBack(func(r *job) bool { return j.tries == 0 && (r.answers < h.answers || h.rebuffs%2 == 1) })
	if again == nil {
		return j
	}
	l.queue.ready = slices.Insert(l.queue.ready, 0, j)
	return again
}

// freshJob returns a job that has not been tried, or else whether it is worth asking again.
func (l *lane) freshJob(ctx context.Context) (j *job, more bool) {
	q := l.queue
	if len(q.ready) == 0 {
		n := int(min(1+l.host.rate(l.offered)*lookAhead.Seconds(), chunkSize))
		if l.f.Retry(ctx, role, func() error { return q.read(ctx, l.f.Store, n) }) != nil || len(q.unchecked) == 0 {
			return nil, false
		}
		jobs := q.hold(n)
		if l.f.Retry(ctx, role, func() error { return l.load(ctx, jobs) }) != nil {
			return nil, false
		}
		for _, j := range jobs {
			if l.wanted(j) {
				q.ready = append(q.ready, j)
			} else {
				q.finish(j)
			}
		}
		if len(q.ready) == 0 {
			return nil, true
		}
	}
	j, q.ready[0], q.ready = q.ready[0], nil, q.ready[1:]
	return j, true
}

// wanted reports whether a job is more than a duplicate or a message that came late.
func (l *lane) wanted(j *job) bool {
	early := j.record.NotBefore.After(time.Now().Add(clockSkew))
	return j.record.At(store.Queued, j.generation) && !early && !l.f.commits.buriedSince(&j.record, j.issued)
}

// load reads what the store knows of the jobs.
func (l *lane) load(ctx context.Context, jobs []*job) error {
	if len(jobs) == 0 {
		return nil
	}
	ids := make([]store.ID, len(jobs))
	for i, j := range jobs {
		ids[i] = j.id
	}
	records, err := l.f.Store.Records(ctx, l.key.Run, ids)
	if err != nil {
		return err
	}
	var queued []*job
	var urls []weburl.URL
	for i, j := range jobs {
		if j.record = records[i]; j.record.State != store.Queued {
			continue
		}
		if j.forceGet, err = l.needsGet(ctx, j); err != nil {
			return err
		}
		queued, urls = append(queued, j), append(urls, weburl.Stored(j.record.URL))
	}
	latest, err := l.f.Pages.Latest(ctx, l.plan.Crawl.CrawlRef, urls)
	if err != nil {
		return err
	}
	for i, j := range queued {
		j.latest = latest[i]
	}
	return nil
}

// needsGet reports whether a job is fetched with GET whatever method the spec sets.
// Of redirects, only 307 and 308 keep the method (RFC 9110, 15.4).
func (l *lane) needsGet(ctx context.Context, j *job) (bool, error) {
	if j.isAuxiliary() || len(j.record.Via) == 0 || l.plan.Spec.Request.Method == http.MethodGet {
		return j.isAuxiliary(), nil
	}
	hops, err := l.f.Store.Records(ctx, l.key.Run, j.record.Via)
	for _, hop := range hops {
		if hop.Status != http.StatusTemporaryRedirect && hop.Status != http.StatusPermanentRedirect {
			return true, nil
		}
	}
	return false, err
}
