package web

import (
	"net/http"
	"time"

	"trawl/internal/weburl"
)

// Cookies are those that one site has set, in a form that another process can take over.
type Cookies struct {
	Changed time.Time   `json:"changed"`
	Set     []SetCookie `json:"set"` // oldest first
}

// A SetCookie is a Set-Cookie header as it was received.
type SetCookie struct {
	From   string    `json:"from"` // the URL, without its query
	At     time.Time `json:"at"`
	Header string    `json:"header"`
}

// CookiesSince returns a site's cookies if they have changed since a time. It leaves out any that echoes a secret.
func (s *Session) CookiesSince(site string, since time.Time) (_ Cookies, changed bool) {
	s.jar.mu.Lock()
	defer s.jar.mu.Unlock()
	held, ok := s.jar.sites.Peek(site)
	if !ok || !held.changed.After(since) {
		return Cookies{}, false
	}
	cookies := Cookies{Changed: held.changed}
	for _, c := range held.held {
		if s.secrets.redact(c.Header) == c.Header {
			cookies.Set = append(cookies.Set, c.SetCookie)
		}
	}
	return cookies, true
}

// RestoreCookies replaces a site's cookies, unless the session's own are as new.
func (s *Session) RestoreCookies(site string, cookies Cookies) {
	s.jar.mu.Lock()
	defer s.jar.mu.Unlock()
	if held, ok := s.jar.sites.Peek(site); ok && !cookies.Changed.After(held.changed) {
		return
	}
	s.jar.sites.Remove(site)
	s.jar.change(site, cookies.Changed, func(held *siteJar) {
		for _, saved := range cookies.Set {
			if c, err := http.ParseSetCookie(saved.Header); err == nil {
				held.set(weburl.Stored(saved.From), saved.At, c)
			}
		}
	})
}
