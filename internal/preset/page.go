package preset

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

// A page is what a document declares about itself.
type page struct {
	url, base *url.URL
	lang      string
	title     string
	h1s       []*html.Node
	meta      *thing   // meta elements, by whole name
	loose     *thing   // microdata properties outside any item
	things    []*thing // outer ones before those inside them
	byID      map[string]*thing
}

// maxHeadlines bounds the h1 elements that are weighed as the page's headline.
const maxHeadlines = 20

func readPage(doc *html.Node, pageURL string) *page {
	address, err := url.Parse(pageURL)
	if err != nil {
		address = &url.URL{} // costs only the relative links
	}
	p := &page{url: address, meta: &thing{props: map[string][]*thing{}}, loose: &thing{}, byID: map[string]*thing{}}
	p.read(doc, p.loose)
	p.base = cmp.Or(p.base, p.url)
	p.lang = cmp.Or(p.lang, p.meta.get("og:locale", "content-language"))
	return p
}

func (p *page) read(n *html.Node, owner *thing) {
	switch n.DataAtom {
	case atom.Svg, atom.Template:
		return
	case atom.Html:
		p.lang = attr(n, "lang")
	case atom.Title:
		p.title = cmp.Or(p.title, value.Text(n))
	case atom.Base:
		if base, err := p.url.Parse(attr(n, "href")); err == nil && p.base == nil {
			p.base = base
		}
	case atom.H1:
		if len(p.h1s) < maxHeadlines && shortText(n) != "" && !p.leadsAway(n) {
			p.h1s = append(p.h1s, n)
		}
	case atom.Meta:
		for _, key := range []string{"property", "name", "http-equiv"} {
			if name := strings.ToLower(attr(n, key)); name != "" {
				p.meta.props[name] = append(p.meta.props[name], &thing{text: value.Collapse(attr(n, "content"))})
			}
		}
	case atom.Script:
		if strings.Contains(attr(n, "type"), "ld+json") && n.FirstChild != nil {
			p.readJSONLD(n.FirstChild.Data)
		}
	}
	owner = p.readMicrodata(n, owner)
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode {
			p.read(c, owner)
		}
	}
}

// leadsAway reports whether a heading is in a menu, or in a link to another page.
func (p *page) leadsAway(heading *html.Node) bool {
	const levels = 4
	for n, i := heading.Parent, 0; n != nil && i < levels; n, i = n.Parent, i+1 {
		if n.DataAtom == atom.Nav || isLink(n) && absolute(p.url, attr(n, "href")) != p.url.String() {
			return true
		}
	}
	return false
}

func (p *page) newThing() *thing {
	t := &thing{}
	p.things = append(p.things, t)
	return t
}

// subject returns the thing of the given types whose name is most like the
// page's title, since pages also describe what they recommend.
func (p *page) subject(types ...string) *thing {
	var best *thing
	title, bestScore := p.titleWords(), -1.0
	for _, t := range p.things {
		if !t.is(types...) {
			continue
		}
		// A later thing must be clearly better: variants have much the same name.
		if score := title.share(t.get("headline", "name")); score > bestScore+0.2 {
			best, bestScore = t, score
		}
	}
	return best
}

// headline returns the h1 that is most like the page's title, or nil.
func (p *page) headline() *html.Node {
	if len(p.h1s) == 0 {
		return nil
	}
	title := p.titleWords()
	likeness := func(h1 *html.Node) float64 { return title.share(value.Text(h1)) * float64(len(value.Text(h1))) }
	return slices.MaxFunc(p.h1s, func(a, b *html.Node) int { return cmp.Compare(likeness(a), likeness(b)) })
}

func (p *page) titleWords() wordSet {
	return words(p.title + " " + p.meta.get("og:title"))
}

// siteSuffix is the " | Site" or " - Site" that ends many titles.
var siteSuffix = regexp.MustCompile(` [|–—·»-] [^|–—·»]{1,40}$`)

// name returns the page's headline, or else what the page says its subject is called.
func (p *page) name(subject *thing) string {
	declared := cmp.Or(subject.get("headline", "name"), siteSuffix.ReplaceAllString(cmp.Or(p.meta.get("og:title", "twitter:title"), p.title), ""))
	if h1 := p.headline(); h1 != nil {
		// An h1 that shares little with the declared name is a logo or a section.
		if text := value.Text(h1); declared == "" || words(text).share(declared) >= 0.5 {
			return text
		}
	}
	return declared
}

// texts returns the values of t's property: plain text, or else the given
// properties of the thing that the value is or refers to.
func (p *page) texts(t *thing, property string, inner ...string) []string {
	var texts []string
	for _, v := range t.all(property) {
		if text := cmp.Or(v.text, v.get(inner...), p.byID[v.get("@id")].get(inner...)); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (p *page) images(subject *thing) []string {
	return append(p.texts(subject, "image", "url", "contenturl"), p.meta.get("og:image", "og:image:url", "twitter:image", "twitter:image:src"))
}
