package fetcher

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"trawl/internal/pace"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

const (
	// A host is given up once it has rebuffed every request for giveUpAfter, and giveUpTries of them.
	// The second bound lets a host ask for hours of quiet with Retry-After.
	giveUpAfter = 5 * time.Minute
	giveUpTries = 8

	// maxStrikes is how often a URL may be refused by a host that answers others. The waits add up to half a minute.
	maxStrikes = 6
	// lonePatience is for a 503 on the only URL that is being asked, which is as likely broken as busy.
	lonePatience = time.Minute
)

// rebuffs is a job's history of being refused, or having its identity rejected. Neither uses up a retry.
type rebuffs struct {
	tries      int
	answers    int64 // that its host had given by the last try
	strikes    int
	rejectedAs []int
	notBefore  time.Time
}

// conclude tells the pace how a request went, and reports whether its job is over. If not, its lane tries it again.
func (t *attempt) conclude(ctx context.Context, a *answer) (over bool) {
	l, j, signal := t.lane, t.job, a.pace.Signal
	if signal != pace.Refused && signal != pace.Rejected {
		l.done(t.permit, a.pace)
		return true
	}
	// A URL that is refused yet again, by a host that has answered others since, is itself the cause.
	before := l.host.healthNow()
	if signal == pace.Refused && j.tries > 1 && before.rebuffs == 0 && (j.strikes > 0 || j.answers < before.answers) {
		a.pace.Signal = pace.Silent
		j.notBefore = time.Now().Add(time.Second << j.strikes)
		j.strikes++
	}
	l.done(t.permit, a.pace)
	j.tries, j.answers = j.tries+1, before.answers

	if signal == pace.Rejected {
		l.reportIdentity(ctx, t.permit, t.url, a.reason)
		if i := t.permit.ticket.Identity; !slices.Contains(j.rejectedAs, i) {
			j.rejectedAs = append(j.rejectedAs, i)
		}
	}
	switch h := l.host.healthNow(); {
	case h.rebuffs >= giveUpTries && time.Since(h.rebuffedSince) >= giveUpAfter:
		l.giveUp(ctx, j, a.status, fmt.Sprintf("its host refused every request for %v: %s",
			time.Since(h.rebuffedSince).Round(time.Minute), a.reason))
		a.outcome = l.surrendered(j)
	case j.strikes >= maxStrikes, j.looksBroken(a, h):
		a.outcome = stuck(a.status, fmt.Sprintf("refused %d times: %s", j.tries, a.reason))
		l.notify(ctx, "refused/"+l.key.Origin, fmt.Sprintf("%s keeps refusing some URLs, such as %s: %s", l.key.Origin, t.url, a.reason))
	default:
		// With no identity left to try, a rejection is a failure like any other.
		return signal == pace.Rejected && len(j.rejectedAs) >= len(t.kit.sessions)
	}
	return true
}

func (j *job) looksBroken(a *answer, h health) bool {
	alone := h.rebuffs > 0 && j.tries >= h.rebuffs && j.record.Kind != store.Sequence
	return alone && a.status == http.StatusServiceUnavailable && a.pace.RetryAfter == 0 && time.Since(h.rebuffedSince) >= lonePatience
}

func (l *lane) reportIdentity(ctx context.Context, p permit, url weburl.URL, reason string) {
	name := l.plan.Spec.Identities[p.ticket.Identity].Name
	l.notify(ctx, "identity/"+name, fmt.Sprintf("identity %s is resting, as it was refused for %s: %s", name, url, reason))
}

// giveUp ends the job and those parked behind it.
func (l *lane) giveUp(ctx context.Context, j *job, status int, reason string) {
	at := store.Now()
	if j.issued.After(at) { // by another machine's clock
		at = j.issued
	}
	l.givenUp.Store(&surrender{at, status, reason})
	// A crawl of many hosts meets dead ones all the time, and the sweeper reports their URLs together.
	if status != 0 {
		l.notify(ctx, "host/"+l.key.Origin, fmt.Sprintf("gave up on %s, whose URLs are stuck until trawl retry: %s", l.key.Origin, reason))
	}
}
