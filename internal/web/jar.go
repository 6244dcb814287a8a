package web

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/net/publicsuffix"

	"trawl/internal/weburl"
)

const (
	maxCookieSize  = 4096 // of name and value, as in browsers
	maxSiteCookies = 180  // as in browsers
	maxJarSize     = 16 << 20
	// cookieOverhead is about what holding a cookie costs beyond its text.
	cookieOverhead = 512
)

// jar is a cookie jar of bounded size. The standard jar never forgets, so each
// site has one of its own, and the sites that were visited longest ago are dropped.
type jar struct {
	mu    sync.Mutex
	sites *simplelru.LRU[string, *siteJar]
	size  int
}

type siteJar struct {
	cookies *cookiejar.Jar
	held    []heldCookie // oldest first
	size    int
	changed time.Time
}

// heldCookie is what it takes to delete a cookie, or to set it again.
type heldCookie struct {
	SetCookie
	host, name, domain, path string
	size                     int
}

func newJar() *jar {
	j := &jar{}
	j.sites, _ = simplelru.NewLRU(maxJarSize/cookieOverhead, func(_ string, s *siteJar) { j.size -= s.size })
	return j
}

func cookieURL(u weburl.URL) *url.URL {
	return &url.URL{Scheme: u.Scheme(), Host: u.Authority(), Path: u.Path()}
}

// get returns the cookies to send to u.
func (j *jar) get(u weburl.URL) []*http.Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.size == 0 {
		return nil
	}
	site, ok := j.sites.Get(u.Site())
	if !ok {
		return nil
	}
	return site.cookies.Cookies(cookieURL(u))
}

// set stores, replaces or deletes the cookies that u answered with.
func (j *jar) set(u weburl.URL, cookies []*http.Cookie) {
	if len(cookies) == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	now := time.Now()
	j.change(u.Site(), now, func(site *siteJar) {
		for _, c := range cookies {
			if len(c.Name)+len(c.Value) <= maxCookieSize {
				site.set(u, now, c)
			}
		}
	})
}

// change edits a site's cookies, for a caller that holds the lock.
func (j *jar) change(name string, at time.Time, edit func(*siteJar)) {
	site, ok := j.sites.Get(name)
	if !ok {
		site = &siteJar{}
		site.cookies, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
		j.sites.Add(name, site)
	}
	j.size -= site.size
	edit(site)
	j.size, site.changed = j.size+site.size, at
	for j.size > maxJarSize {
		j.sites.RemoveOldest()
	}
}

// set takes in a cookie that was received at the given time.
func (s *siteJar) set(u weburl.URL, at time.Time, c *http.Cookie) {
	from := cookieURL(u)
	if !strings.HasPrefix(c.Path, "/") { // the default path of RFC 6265, 5.1.4
		c.Path = from.Path[:max(strings.LastIndexByte(from.Path, '/'), 1)]
	}
	if c.MaxAge > 0 {
		c.MaxAge = cmp.Or(c.MaxAge-int(time.Since(at).Seconds()), -1)
	}
	s.cookies.SetCookies(from, []*http.Cookie{c})

	held := heldCookie{SetCookie{u.Origin() + from.Path, at, c.Raw}, from.Host, c.Name, c.Domain, c.Path, len(c.Raw) + len(from.Path) + cookieOverhead}
	if i := slices.IndexFunc(s.held, held.isSame); i >= 0 {
		s.forget(i)
	}
	if c.MaxAge >= 0 {
		s.held = append(s.held, held)
		s.size += held.size
	}
	if len(s.held) > maxSiteCookies {
		old := s.held[0]
		s.cookies.SetCookies(&url.URL{Scheme: "https", Host: old.host}, []*http.Cookie{{Name: old.name, Domain: old.domain, Path: old.path, MaxAge: -1}})
		s.forget(0)
	}
}

func (s *siteJar) forget(i int) {
	s.size -= s.held[i].size
	s.held = slices.Delete(s.held, i, i+1)
}

func (h heldCookie) isSame(o heldCookie) bool {
	return h.name == o.name && h.path == o.path && h.domain == o.domain && (h.domain != "" || h.host == o.host)
}
