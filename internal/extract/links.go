package extract

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"trawl/internal/extract/markup"
	"trawl/internal/spec"
	"trawl/internal/weburl"
)

// maxAnchorText keeps an anchor that wraps a whole card from filling the Webtable.
const maxAnchorText = 300

// A linkSet gathers distinct links in the order that they come.
type linkSet struct {
	links []Link
	place map[weburl.URL]int
}

var linkSets = sync.Pool{New: func() any { return &linkSet{place: map[weburl.URL]int{}} }}

// maxPooledLinks is the largest set that is reused. Clearing a map costs its greatest size ever.
const maxPooledLinks = 1 << 10

// add returns the link to ref, which is valid until the next call, and whether it is new.
// It returns nil if ref is not an http or https URL.
func (s *linkSet) add(p *page, ref []byte) (link *Link, isNew bool) {
	if p.err != nil {
		return nil, false
	}
	u, err := p.resolve(ref)
	if err != nil {
		return nil, false
	}
	if last := len(s.links) - 1; last >= 0 && s.links[last].URL == u {
		return &s.links[last], false
	}
	if i, known := s.place[u]; known {
		return &s.links[i], false
	}
	p.limitLinks(len(s.links) + 1)
	s.place[u] = len(s.links)
	s.links = append(s.links, Link{URL: u})
	return &s.links[len(s.links)-1], true
}

func (p *page) limitLinks(count int) {
	if count > maxLinks {
		p.fail(fmt.Errorf("the page has more than %d links", maxLinks))
	}
}

func (x *extraction) links() {
	x.limitLinks(len(x.outline().Links) + len(x.outline().Assets))
	set := linkSets.Get().(*linkSet)
	if !x.Asset && !x.result.NoFollow {
		for _, rule := range x.rules {
			x.followRule(set, rule)
		}
		x.plainLinks(set)
	}
	if refresh := x.outline().Refresh; refresh != "" && !x.Asset {
		if u, err := x.resolve([]byte(refresh)); err == nil && u != x.URL {
			x.result.Redirect = u
		}
	}
	if x.deep {
		x.assets(set)
	}
	x.result.Links = append([]Link(nil), set.links...)
	if len(set.links) <= maxPooledLinks {
		clear(set.links)
		clear(set.place)
		set.links = set.links[:0]
		linkSets.Put(set)
	}
}

// plainLinks adds the page's own links with their text. Where follow rules choose, they count only as anchors.
func (x *extraction) plainLinks(set *linkSet) {
	chosen := len(set.links)
	origin, site := x.URL.Origin()+"/", ""
	isAnchor := func(u weburl.URL) bool {
		if x.anchors != spec.AnchorSites || strings.HasPrefix(u.String(), origin) {
			return x.anchors == spec.AnchorPages
		}
		if site == "" {
			site = x.URL.Site()
		}
		return u.Site() != site
	}
	for _, l := range x.outline().Links {
		if link, _ := set.add(x.page, l.Href); link != nil && link.Text == "" && isAnchor(link.URL) {
			link.Text = shorten(l.Text(), maxAnchorText)
		}
	}
	if len(x.rules) == 0 {
		return
	}
	rest := slices.DeleteFunc(slices.Clone(set.links[chosen:]), func(l Link) bool {
		delete(set.place, l.URL)
		return !isAnchor(l.URL)
	})
	set.links = set.links[:chosen]
	for _, l := range rest {
		l.AnchorOnly = true
		set.place[l.URL] = len(set.links)
		set.links = append(set.links, l)
	}
}

func (x *extraction) assets(set *linkSet) {
	refs := x.outline().Assets
	if x.format == formatCSS {
		refs = markup.StyleURLs(x.text)
	}
	for _, ref := range refs {
		if len(ref) > 0 && ref[0] == '#' { // a part of the same document
			continue
		}
		if link, _ := set.add(x.page, ref); link != nil && link.URL != x.URL && !link.Followed {
			link.Asset, link.AnchorOnly = true, false
		}
	}
}
