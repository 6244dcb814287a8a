package fetcher

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"trawl/internal/coding"
	"trawl/internal/pace"
	"trawl/internal/robots"
	"trawl/internal/store"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

const (
	robotsLife      = 24 * time.Hour // RFC 9309, 2.4
	robotsRedirects = 5              // RFC 9309, 2.3.1.2
	// Only the start of a robots.txt is read, but a longer one must not count as unreachable.
	robotsMaxBody = 32 * robots.MaxSize
	robotsTimeout = 30 * time.Second
	maxCrawlDelay = time.Hour

	// deadAfter is the patience with a host that has not answered in this iteration, which is likely a typing error.
	deadAfter = 7 * time.Second

	cachedFiles = 4 * maxLanes
	cachedBytes = 32 << 20
)

// A robotsFile is what one run knows of an origin's robots.txt. Only the lane being served uses it.
// Each run reads its own, since crawls differ in their proxies and in the addresses that they may reach.
type robotsFile struct {
	*robots.Rules // nil until it has been read
	url           weburl.URL
	size          int
	announced     bool      // its sitemaps have been admitted
	stale         time.Time // when to read it next

	failures     int // in a row
	failingSince time.Time
}

type robotsCache struct {
	mu    sync.Mutex
	files *simplelru.LRU[store.LaneKey, robotsFile]
	bytes int
}

func newRobotsCache() *robotsCache {
	c := &robotsCache{}
	c.files, _ = simplelru.NewLRU(cachedFiles, func(_ store.LaneKey, f robotsFile) { c.bytes -= f.size }) // fails only for a size below 1
	return c
}

func (c *robotsCache) get(key store.LaneKey) robotsFile {
	c.mu.Lock()
	defer c.mu.Unlock()
	f, _ := c.files.Get(key)
	return f
}

func (c *robotsCache) put(key store.LaneKey, f robotsFile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files.Remove(key)
	c.files.Add(key, f)
	for c.bytes += f.size; c.bytes > cachedBytes; {
		c.files.RemoveOldest()
	}
}

// askRobots returns the outcome of a job that robots.txt forbids or holds up for good, or nil.
func (l *lane) askRobots(ctx context.Context, j *job) (_ *outcome, goOn bool) {
	for l.robots.Rules == nil || time.Now().After(l.robots.stale) {
		if wait := time.Until(l.robots.stale); wait > 0 {
			l.queue.changed.wait(ctx, min(wait, glance))
		} else if o := l.readRobots(ctx, j); o != nil {
			return o, true
		}
		if l.robots.Rules == nil && !l.goesOn(ctx) || ctx.Err() != nil || l.lapsed() {
			return nil, false
		}
	}
	if j.record.Kind == store.Seed && !l.robots.announced && !l.announceSitemaps(ctx) {
		return nil, false
	}
	if !l.robots.Allowed(weburl.Stored(j.record.URL)) {
		return skipped(0, "robots.txt forbids it"), true
	}
	return nil, true
}

// readRobots tries once to read the file. It returns an outcome if the job cannot wait for another try.
func (l *lane) readRobots(ctx context.Context, j *job) *outcome {
	file, failure := l.fetchRobots(ctx)
	now := time.Now()
	defer func() { l.f.robots.put(l.key, l.robots) }()
	switch {
	case failure != nil && l.robots.Rules != nil: // the old copy serves meanwhile (RFC 9309, 2.4)
		l.robots.stale = now.Add(giveUpAfter)
	case failure != nil:
		return l.robotsFailed(ctx, j, failure)
	case file.Rules != nil:
		file.stale, file.announced = now.Add(robotsLife), l.robots.announced
		l.robots = file
		l.host.limit(l, l.hostLimits())
		if file.CrawlDelay > 0 {
			l.host.space()
		}
	}
	return nil
}

func (l *lane) robotsFailed(ctx context.Context, j *job, failure *answer) *outcome {
	if errors.Is(failure.err, web.ErrPrivateAddress) {
		return failure.outcome
	}
	now, file := time.Now(), &l.robots
	if file.failures++; file.failures == 1 {
		file.failingSince = now
	}
	file.stale = now.Add(min(time.Second<<min(file.failures-1, 8), time.Minute))

	patience, reason := giveUpAfter, "robots.txt could not be read: "+failure.reason
	if failure.err != nil && l.host.healthNow().answered.Before(l.plan.Iteration.Started) {
		patience, reason = deadAfter, failure.reason
	}
	if !failure.permanent && now.Sub(file.failingSince) < patience {
		return nil
	}
	file.stale = time.Time{} // a URL that is issued from now on has it tried at once
	l.giveUp(ctx, j, failure.status, reason)
	return l.surrendered(j)
}

// fetchRobots returns the file, or the answer that leaves it unknown, or neither if the lane must end.
// Every hop goes at this host's pace, wherever it leads.
func (l *lane) fetchRobots(ctx context.Context) (robotsFile, *answer) {
	file := robotsFile{Rules: &robots.Rules{}, url: weburl.Stored(l.key.Origin + "/robots.txt")}
	for hop := 0; hop <= robotsRedirects; hop++ {
		p, ok := l.awaitPermit(ctx)
		if !ok {
			l.stop()
			return robotsFile{}, nil
		}
		req := l.requestFor(file.url)
		req.ForceGet, req.MaxBody, req.Timeout = true, robotsMaxBody, min(robotsTimeout, l.plan.Spec.Request.Timeout)
		a := l.f.send(ctx, l.kit.sessions[p.ticket.Identity], req)
		a.read(req.URL, false)
		text, err := robotsText(a.response)
		l.done(p, a.pace)
		l.f.slots.release()
		requests.WithLabelValues("robots").Inc()
		if a.pace.Signal == pace.Rejected {
			l.reportIdentity(ctx, p, file.url, a.reason)
		}

		switch {
		case ctx.Err() != nil:
			return robotsFile{}, nil
		case hop > 0 && errors.Is(a.err, web.ErrPrivateAddress):
			return file, nil
		case a.err != nil, robots.Unreachable(a.status):
			return robotsFile{}, a
		case err != nil:
			return robotsFile{}, &answer{outcome: failed(a.status, err.Error())}
		case a.status/100 != 3:
			file.Rules, file.size = robots.Parse(text), len(text)
			return file, nil
		}
		location := a.response.Header.Get("Location")
		if file.url, err = file.url.Resolve(location); err != nil || location == "" {
			break
		}
	}
	return file, nil // a file that redirects to nowhere sets no rules
}

// robotsText returns the start of a successful response's body, which it closes.
func robotsText(r *web.Response) ([]byte, error) {
	if r == nil {
		return nil, nil
	}
	defer r.Body.Close()
	if r.Status >= http.StatusMultipleChoices {
		return nil, nil
	}
	body, err := coding.Decode(r.Header, r.Body.Reader(), robotsMaxBody)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, robots.MaxSize+1))
}

// announceSitemaps hands over the file's sitemaps, if the crawl is of whole sites. It comes before the seed's own
// commit, so that the iteration cannot close without them.
func (l *lane) announceSitemaps(ctx context.Context) bool {
	s := l.plan.Spec
	var urls []weburl.URL
	for _, line := range l.robots.Sitemaps {
		if u, err := l.robots.url.Resolve(line); err == nil {
			urls = append(urls, u)
		}
	}
	whole := len(s.Scope.Include) == 0 && len(s.Follow) == 0 && s.Scope.Depth == nil
	if whole && len(urls) > 0 && l.f.Sitemaps != nil {
		if l.f.Retry(ctx, role, func() error { return l.f.Sitemaps(ctx, l.plan, urls) }) != nil {
			return false
		}
	}
	l.robots.announced = true
	l.f.robots.put(l.key, l.robots)
	return true
}
