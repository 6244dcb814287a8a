package extract

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
	"trawl/internal/spec"
	"trawl/internal/value"
)

// An item is a thing that a selector picked. The zero item is the whole page.
type item struct {
	node *html.Node // an element, or the one that text was taken from
	json jsondoc.Node

	text   string
	isText bool // the item is text: an attribute's value or what a regex kept
	isAttr bool
}

// wholePage is never changed.
var wholePage item

func (it *item) isPage() bool { return it.node == nil && it.json.IsZero() && !it.isText }

func (it *item) isElement() bool { return it.node != nil && !it.isText }

func (it *item) isJSON() bool { return !it.json.IsZero() && !it.isText }

func (it *item) String() string {
	switch {
	case it.isJSON():
		return it.json.Text()
	case it.isElement() && it.node.DataAtom == atom.Script:
		return it.source()
	case it.isElement():
		return value.Text(it.node)
	}
	return it.text
}

// source returns the item's text with its white space as written.
func (it *item) source() string {
	if it.isElement() {
		if only := it.node.FirstChild; only != nil && only.NextSibling == nil && only.Type == html.TextNode {
			return only.Data
		}
		return value.Text(it.node)
	}
	return it.String()
}

// A compiler compiles the parts of a spec, and keeps the first error.
type compiler struct{ err error }

func compile[T any](c *compiler, expression string, parse func(string) (T, error)) (compiled T) {
	if expression == "" {
		return compiled
	}
	compiled, err := parse(expression)
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("cannot compile %q: %w", expression, err)
	}
	return compiled
}

// A selector is a compiled spec.Selector.
type selector struct {
	spec.Selector
	css   cascadia.SelectorGroup
	xpath *markup.XPath
	path  jsondoc.Path
	regex *regexp.Regexp

	probe  *markup.Probe          // if set, it may stand in for css on a whole page
	remove cascadia.SelectorGroup // descendants to leave out
}

func (c *compiler) selector(s spec.Selector) *selector {
	return &selector{
		Selector: s,
		css:      compile(c, s.CSS, cascadia.ParseGroup),
		xpath:    compile(c, s.XPath, markup.CompileXPath),
		path:     compile(c, s.JSON, jsondoc.Compile),
		regex:    compile(c, s.Regex, regexp.Compile),
	}
}

func (s *selector) isZero() bool { return s.Selector == spec.Selector{} }

func (s *selector) picksElements() bool { return s.CSS != "" || s.XPath != "" }

// canRead reports whether s can find anything on a page of p's format.
func (s *selector) canRead(p *page) bool {
	switch {
	case s.picksElements():
		return p.isMarkup()
	case s.JSON != "":
		return p.format == formatJSON
	}
	return p.format != formatOther
}

// A climb is a selector's work from a place above the row, which many rows share.
type climb struct {
	selector *selector
	from     item
}

// pick appends to items what s selects from a row, up to limit.
func (s *selector) pick(items []item, p *page, row *item, limit int) []item {
	if s.Up == 0 {
		return s.collect(items, p, row, limit)
	}
	from, ok := row.above(s.Up)
	if !ok {
		return items
	}
	picked, known := p.climbed[climb{s, from}]
	if !known {
		picked = s.collect(nil, p, new(from), limit)
		if p.climbed == nil {
			p.climbed = map[climb][]item{}
		}
		p.climbed[climb{s, from}] = picked
	}
	return append(items, picked...)
}

// firstText returns the text of the first value that s selects, unless that is null or empty.
func (s *selector) firstText(p *page, row *item) (string, bool) {
	picked := s.pick(nil, p, row, 1)
	if len(picked) == 0 || picked[0].isJSON() && picked[0].json.Kind() == jsondoc.Null {
		return "", false
	}
	text := value.Collapse(picked[0].String())
	return text, text != ""
}

// above returns the element or object that is the given number of levels around it.
func (it *item) above(levels int) (item, bool) {
	if it.isPage() {
		return item{}, true
	}
	up := item{node: it.node, json: it.json}
	for range levels {
		if up.node != nil {
			up.node = up.node.Parent
		}
		up.json = up.json.Up()
	}
	return up, !up.isPage()
}

func (s *selector) collect(items []item, p *page, from *item, limit int) []item {
	limit += len(items)
	keep := func(it item) bool {
		if s.regex == nil || it.keepMatch(s.regex) {
			items = append(items, it)
		}
		return len(items) < limit
	}
	keepJSON := func(n jsondoc.Node) bool { return keep(item{json: n}) }
	switch {
	case s.picksElements():
		s.elements(p, from, func(n *html.Node) bool { return s.read(p, n, keep) })
	case from.isPage() && p.format == formatJSON:
		if root := p.json(); !root.IsZero() {
			s.path.Select(&root, keepJSON)
		}
	case from.isPage() && s.JSON != "":
	case from.isPage() && !p.isMarkup():
		keep(item{text: string(p.text), isText: true})
	case from.isPage():
		if tree := p.tree(); tree != nil {
			s.read(p, tree, keep)
		}
	case from.isJSON():
		s.path.Select(&from.json, keepJSON)
	case from.isElement() || s.Attr != "" && from.node != nil:
		s.read(p, from.node, keep)
	default:
		s.readJSON(p, *from, keep)
	}
	return items
}

// elements yields the nodes that s's CSS or XPath selects below from, or else in the whole page.
func (s *selector) elements(p *page, from *item, yield func(*html.Node) bool) {
	root := from.node
	if root == nil {
		if doc := p.html(); doc != nil && s.probe != nil {
			if first, sure := doc.First(s.probe); sure {
				_ = first != nil && yield(first)
				return
			}
		}
		if root = p.tree(); root == nil {
			return
		}
	}
	if s.xpath != nil {
		p.fail(s.xpath.Select(root, p.format == formatXML, yield))
		return
	}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && s.css.Match(n) && !yield(n) {
			return
		}
	}
}

// read passes keep the values that s takes from one node. It reports whether more are wanted.
func (s *selector) read(p *page, n *html.Node, keep func(item) bool) bool {
	it := item{node: n}
	switch {
	case n.Type == html.TextNode || n.Type == html.CommentNode:
		it = item{node: n.Parent, text: n.Data, isText: true}
	case s.Attr != "":
		text, ok := attribute(n, s.Attr)
		if !ok {
			return true
		}
		it = item{node: n, text: text, isText: true, isAttr: true}
	case s.remove != nil:
		it.node = without(n, s.remove)
	}
	return s.readJSON(p, it, keep)
}

// readJSON passes keep what s's JSONPath finds in the text of it, or it itself if s has none.
func (s *selector) readJSON(p *page, it item, keep func(item) bool) (more bool) {
	if s.JSON == "" {
		return keep(it)
	}
	more = true
	if root := p.embeddedJSON(it.source()); !root.IsZero() {
		s.path.Select(&root, func(n jsondoc.Node) bool {
			more = keep(item{json: n})
			return more
		})
	}
	return more
}

// keepMatch makes it the text of regex's first group, or of the whole match. It reports whether there is one.
func (it *item) keepMatch(regex *regexp.Regexp) bool {
	if it.isJSON() && it.json.Kind() == jsondoc.Null {
		return true
	}
	m := regex.FindStringSubmatch(it.String())
	if m == nil {
		return false
	}
	it.text, it.isText = m[min(1, len(m)-1)], true
	return true
}

// attribute returns the value of an attribute whose name may be in any case.
func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if strings.EqualFold(a.Key, name) {
			return a.Val, true
		}
	}
	return "", false
}

// target returns the URL that an element points at, as written.
func target(n *html.Node) string {
	href, _ := markup.Attr(n, "href")
	src, _ := markup.Attr(n, "src")
	return cmp.Or(href, src)
}

// without returns a copy of n that lacks the descendants that unwanted matches.
func without(n *html.Node, unwanted cascadia.Matcher) *html.Node {
	clone := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	for child := range n.ChildNodes() {
		if child.Type != html.ElementNode || !unwanted.Match(child) {
			clone.AppendChild(without(child, unwanted))
		}
	}
	return clone
}
