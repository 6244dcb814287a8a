package extract

import (
	"fmt"
	"regexp"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
	"trawl/internal/spec"
	"trawl/internal/value"
)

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

	isLookup bool // in JSON, it only follows names and indexes

	probe  *markup.Probe          // if set, it may stand in for css on a whole page
	remove cascadia.SelectorGroup // descendants to leave out
}

func (c *compiler) selector(s spec.Selector) *selector {
	compiled := &selector{
		Selector: s,
		css:      compile(c, s.CSS, cascadia.ParseGroup),
		xpath:    compile(c, s.XPath, markup.CompileXPath),
		path:     compile(c, s.JSON, jsondoc.Compile),
		regex:    compile(c, s.Regex, regexp.Compile),
	}
	compiled.isLookup = !compiled.picksElements() && s.Regex == "" && compiled.path.IsSingular()
	return compiled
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

// A climb is a selector's latest work from a place above the row, which the next rows are likely to share.
type climb struct {
	from   item
	picked []item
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
	last := p.climbed[s]
	if last == nil || last.from != from {
		last = &climb{from: from}
		last.picked = s.collect(nil, p, &last.from, limit)
		if p.climbed == nil {
			p.climbed = map[*selector]*climb{}
		}
		p.climbed[s] = last
	}
	return append(items, last.picked...)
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

// collect is pick once the climb is done.
func (s *selector) collect(items []item, p *page, from *item, limit int) []item {
	if !s.isLookup || !from.isJSON() {
		return s.search(items, p, from, limit)
	}
	if n := s.path.One(&from.json); !n.IsZero() {
		return append(items, item{json: n})
	}
	return items
}

func (s *selector) search(items []item, p *page, from *item, limit int) []item {
	full := len(items) + limit
	add := func(it item) bool {
		items = append(items, it)
		return len(items) < full
	}
	keep := add
	if s.regex != nil {
		keep = func(it item) bool { return it.matches(s.regex, limit, add) }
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
	if script := p.script(it.source()); script != nil {
		s.path.Select(new(script.Root()), func(n jsondoc.Node) bool {
			script.isRead, more = true, keep(item{json: n})
			return more
		})
	}
	return more
}
