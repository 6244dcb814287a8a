package fetcher

import (
	"context"
	"slices"
	"strconv"
	"time"

	"trawl/internal/store"
	"trawl/internal/web"
)

// Some sites renew a cookie with every answer, so a lane waits twice as long after each time that it stores them.
const firstCookieWait, lastCookieWait = time.Second, time.Minute

// storedCookies are one identity's cookies for one site. Without them, the pages that follow a restart
// could be in another currency or language than those before it.
type storedCookies struct {
	web.Cookies
	Iteration int `json:"iteration"`
	Revision  int `json:"revision"` // a new spec may set other cookies, which the site's would override
	Identity  int `json:"identity"`
}

// cookieKeeping is a lane's progress in storing them. Only the lane's own goroutine uses it.
type cookieKeeping struct {
	stored []time.Time // for each identity, the latest change that is stored
	wait   time.Duration
	next   time.Time
}

func (l *lane) cookieSet() store.Set[storedCookies] {
	return store.NewSet[storedCookies](l.f.Store, l.key.Run.Crawl, "cookies/"+l.site)
}

// recallCookies takes over the cookies of the site's last owner, and reports whether the lane goes on.
func (l *lane) recallCookies(ctx context.Context) bool {
	var all []storedCookies
	if l.f.Retry(ctx, role, func() (err error) { all, err = l.cookieSet().All(ctx); return err }) != nil {
		return false
	}
	l.cookies.stored = make([]time.Time, len(l.kit.sessions))
	for identity, session := range l.kit.sessions {
		if i := slices.IndexFunc(all, func(c storedCookies) bool {
			return c.Iteration == l.key.Run.Iteration && c.Revision == l.plan.Crawl.Revision && c.Identity == identity
		}); i >= 0 {
			session.RestoreCookies(l.site, all[i].Cookies)
			l.cookies.stored[identity] = all[i].Changed
		}
	}
	return true
}

// keepCookies stores the cookies that have changed.
func (l *lane) keepCookies(ctx context.Context) {
	k := &l.cookies
	for identity, since := range k.stored {
		cookies, changed := l.kit.sessions[identity].CookiesSince(l.site, since)
		if !changed {
			continue
		}
		// Writing for a crawl that has been removed would leave litter.
		if s, _ := standingOf(l.f.Plans.Get(ctx, l.key.Run, tick)); s == dropped || l.lapsed() {
			return
		}
		err := l.cookieSet().Put(ctx, strconv.Itoa(identity), storedCookies{cookies, l.key.Run.Iteration, l.plan.Crawl.Revision, identity})
		if warn(ctx, l.f.Env, "store a site's cookies", err); err == nil {
			k.stored[identity] = cookies.Changed
		}
		k.wait = min(max(2*k.wait, firstCookieWait), lastCookieWait)
		k.next = time.Now().Add(k.wait)
	}
}
