package weburl

import (
	"bytes"
	"hash/maphash"
	"strings"
	"sync/atomic"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// A full cache holds about 8 MB of usual links.
const (
	linkSlots = 1 << 15
	baseSlots = 1 << 6
	maxCached = 512 // bytes of base and href together; longer links seldom repeat
)

var seed = maphash.MakeSeed()

// Resolver resolves links as URL.Resolve does, and remembers recent answers.
// The zero Resolver is ready, and safe for concurrent use: keep one and share it.
type Resolver struct {
	// A hash picks the slot, and a new entry replaces the old one.
	links [linkSlots]atomic.Pointer[link]
	bases [baseSlots]atomic.Pointer[parsedBase]
}

type link struct {
	base, href string
	url        URL
	err        error
}

type parsedBase struct {
	text string
	url  *whatwg.Url
}

// Resolve returns base.Resolve(string(href)). A remembered answer allocates
// nothing, and href is not retained.
func (r *Resolver) Resolve(base URL, href []byte) (URL, error) {
	if i := bytes.IndexByte(href, '#'); i >= 0 && len(href) <= maxInput {
		href = href[:i+1] // the sign stays, as white space before it is not trimmed
	}
	if !base.IsZero() && (len(href) == 0 || href[0] == '#') {
		return base, nil
	}
	part := base.relevantTo(href)
	partHash := maphash.String(seed, part)
	slot := &r.links[(partHash^maphash.Bytes(seed, href))%linkSlots]
	if l := slot.Load(); l != nil && l.base == part && l.href == string(href) {
		return l.url, l.err
	}
	parsed, err := r.parseBase(part, partHash)
	if err != nil {
		return URL{}, err
	}
	l := &link{base: parsed.text, href: string(href)}
	l.url, l.err = fromParsed(parse(parsed.url, l.href))
	if len(part)+len(href) <= maxCached {
		slot.Store(l)
	}
	return l.url, l.err
}

func (r *Resolver) parseBase(text string, hash uint64) (*parsedBase, error) {
	slot := &r.bases[hash%baseSlots]
	if b := slot.Load(); b != nil && b.text == text {
		return b, nil
	}
	b := &parsedBase{text: strings.Clone(text)}
	if text != "" {
		var err error
		if b.url, err = parse(nil, b.text); err != nil {
			return nil, err
		}
	}
	slot.Store(b)
	return b, nil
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
	return u.s[:len(u.Origin())+strings.LastIndexByte(u.Path(), '/')+1]
}
