package markup

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

// An Outline is what a page says of itself and of other URLs. No URL is resolved yet.
type Outline struct {
	Base       []byte // nil if there is none
	Language   string
	Refresh    string // where a meta refresh leads
	Metas      []Meta // those with a name
	Links      []Link
	Assets     [][]byte
	JSONLD     [][]byte
	Properties []string // the names in itemprop attributes

	prose      [][]byte
	proseLen   int
	wants      Wants
	inNoscript bool
	refreshes  bool
	hasLang    bool
}

// A Meta is a named meta element.
type Meta struct{ Name, Content string }

// A Link is an a, area, frame or iframe, or a link to another version or part of the page.
type Link struct {
	Href    []byte
	content []byte // from the lexer: the markup up to the next anchor tag
	node    *html.Node
}

// maxAnchorMarkup bounds the cost of an anchor that is never closed.
const maxAnchorMarkup = 4 << 10

// Text returns an anchor's text.
func (l Link) Text() string {
	content := l.content
	if len(content) > maxAnchorMarkup {
		content = bytes.ToValidUTF8(content[:maxAnchorMarkup], nil)
	}
	n := l.node
	if n == nil {
		if n = withContent(&html.Node{Type: html.ElementNode, Data: "a", DataAtom: atom.A}, content); n == nil {
			return ""
		}
	}
	return value.Text(n)
}

const (
	minSentence = 40   // bytes; shorter runs of text are mostly menus and labels
	maxProse    = 1000 // bytes; enough to tell a language
)

// Prose returns the page's first long runs of text.
func (o *Outline) Prose() string {
	text := bytes.Join(o.prose, []byte(" "))
	return strings.ToValidUTF8(html.UnescapeString(string(text)), "")
}

func (o *Outline) addText(text []byte) {
	if len(text) < minSentence || o.proseLen >= maxProse {
		return
	}
	// Names in code are long too, but hold no spaces, and are in ASCII.
	if text = bytes.TrimSpace(text); len(text) >= minSentence && (bytes.Count(text, []byte(" ")) >= 4 || text[len(text)/2] >= utf8.RuneSelf) {
		text = text[:min(len(text), maxProse)]
		o.prose, o.proseLen = append(o.prose, text), o.proseLen+len(text)
	}
}

func (o *Outline) reset(wants Wants) {
	clear(o.Links)
	*o = Outline{Links: o.Links[:0], wants: wants, inNoscript: o.inNoscript}
}

func (o *Outline) add(t *tag) {
	switch string(t.name) {
	case "a":
		o.link(t.get("href"), t.node)
	case "area":
		o.link(t.get("href"), nil)
	case "frame", "iframe":
		o.link(t.get("src"), nil)
	case "link":
		if hasWord(t.get("rel"), "next", "prev", "canonical", "alternate") && !hasWord(t.get("rel"), "stylesheet", "icon") {
			o.link(t.get("href"), nil)
		}
	case "base":
		if o.Base == nil {
			o.Base = t.get("href")
		}
	case "html":
		if lang := t.get("lang"); lang != nil && !o.hasLang {
			o.Language, o.hasLang = string(lang), true
		}
	case "meta":
		o.meta(t)
	case "script":
		if o.wants.Data && hasWord(t.get("type"), "application/ld+json") {
			o.JSONLD = append(o.JSONLD, t.raw)
		}
	case "noscript":
		o.noscript(t.raw)
	}
	if o.wants.Assets {
		o.assets(t)
	}
	if o.wants.Data {
		if names := t.get("itemprop"); names != nil {
			o.Properties = append(o.Properties, strings.Fields(string(names))...)
		}
	}
}

func (o *Outline) link(href []byte, anchor *html.Node) {
	if href != nil {
		o.Links = append(o.Links, Link{Href: href, node: anchor})
	}
}

func (o *Outline) meta(t *tag) {
	if name := t.get("name"); name != nil {
		o.Metas = append(o.Metas, Meta{string(name), string(t.get("content"))})
	}
	switch header := t.get("http-equiv"); {
	case hasWord(header, "refresh") && !o.refreshes:
		o.Refresh, o.refreshes = refreshTarget(string(t.get("content")))
	case hasWord(header, "content-language") && o.Language == "":
		o.Language = string(t.get("content"))
	}
}

// noscript takes the links and assets that a page offers to readers without scripts.
// Its refresh is left: that leads to a notice about scripts.
func (o *Outline) noscript(content []byte) {
	if o.inNoscript || len(content) == 0 {
		return
	}
	inner := &Doc{Outline: Outline{inNoscript: true}, text: content}
	if inner.read(Wants{Assets: o.wants.Assets}) == nil {
		o.Links = append(o.Links, inner.Links...)
		o.Assets = append(o.Assets, inner.Assets...)
	}
}

// hasWord reports whether a list set apart by white space has one of the words, in any case.
func hasWord(list []byte, words ...string) bool {
	for field := range bytes.FieldsSeq(list) {
		for _, word := range words {
			if bytes.EqualFold(field, []byte(word)) {
				return true
			}
		}
	}
	return false
}

const space = " \t\n\f\r"

// refreshTarget reads a refresh such as "0; url=/next", by the HTML standard's shared
// declarative refresh steps. The target is empty if the page only reloads itself.
func refreshTarget(content string) (target string, ok bool) {
	content = strings.TrimLeft(content, space)
	rest := strings.TrimLeft(content, "0123456789.")
	if rest == content || rest != "" && strings.IndexAny(rest, ";,"+space) != 0 {
		return "", false
	}
	if rest = strings.TrimLeft(rest, space); strings.IndexAny(rest, ";,") == 0 {
		rest = strings.TrimLeft(rest[1:], space)
	}
	if key, url, ok := strings.Cut(rest, "="); ok && strings.EqualFold(strings.TrimRight(key, space), "url") {
		rest = strings.TrimLeft(url, space)
	}
	if strings.IndexAny(rest, `"'`) == 0 {
		rest, _, _ = strings.Cut(rest[1:], rest[:1])
	}
	return rest, true
}
