package weburl

import (
	"bytes"
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// A full cache holds about 1 MB of usual links.
const (
	linkSlots = 1 << 12
	maxCached = 512 // bytes of base and href together; longer links seldom repeat
)

var seed = maphash.MakeSeed()

// Resolver resolves links as URL.Resolve does, and remembers the recent answers that took the parser.
// A plain link is sooner joined to its base than found in a cache.
// The zero Resolver is ready, and safe for concurrent use: keep one and share it.
type Resolver struct {
	// A hash picks the slot, and a new entry replaces the old one.
	links [linkSlots]atomic.Pointer[link]
}

type link struct {
	base, href string
	url        URL
	err        error
}

// Resolve returns base.Resolve(string(href)), and does not retain href.
func (r *Resolver) Resolve(base URL, href []byte) (URL, error) {
	if len(href) > maxInput {
		return URL{}, errTooLong
	}
	if plain, ok := base.resolvePlain(href); ok {
		return plain, nil
	}
	if i := bytes.IndexByte(href, '#'); i >= 0 {
		href = href[:i+1] // the sign stays, as white space before it is not trimmed
	}
	if !base.IsZero() && (len(href) == 0 || href[0] == '#') {
		return base, nil
	}
	part := base.relevantTo(href)
	slot := &r.links[(maphash.String(seed, part)^maphash.Bytes(seed, href))%linkSlots]
	if l := slot.Load(); l != nil && l.base == part && l.href == string(href) {
		return l.url, l.err
	}
	l := &link{base: strings.Clone(part), href: string(href)}
	l.url, l.err = base.resolveFully(l.href)
	if len(part)+len(href) <= maxCached {
		slot.Store(l)
	}
	return l.url, l.err
}

// relevantTo returns the shortest prefix of u that resolves href as u does, so
// that a link is remembered across the pages of a folder or a site.
func (u URL) relevantTo(href []byte) string {
	if u.IsZero() || isAbsolute(href) {
		return ""
	}
	switch c := href[0]; {
	case c == '/':
		return u.Origin()
	case c <= ' ', c == '?', c|0x20 == 'h' && bytes.IndexByte(href, ':') >= 0:
		return u.s // these may keep the page's name, as "?a" and "http:?a" do
	}
	return u.folder()
}
