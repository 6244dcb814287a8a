package markup

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// A Probe looks for the first element that a CSS selector matches while the page is lexed.
type Probe struct {
	matcher cascadia.Matcher
	attr    string // if set, the element must have it, and its content is not needed

	// A quick test that every match passes: the element's name, and a part of an attribute.
	name, key string
	part      []byte
}

// compound matches the selectors that look at nothing but an element's own start tag.
var compound = regexp.MustCompile(`^([a-zA-Z][\w-]*)?(?:\.([\w-]+)|#([\w-]+)|\[([\w-]+)(?:[~|^$*]?=[^\]\\]*)?\])?` +
	`(?:[.#][\w-]+|\[[\w-]+(?:[~|^$*]?=[^\]\\]*)?\])*$`)

// NewProbe returns a probe for the text of the first element that css matches, or for
// the first such element that has attr. It returns nil if that takes the tree.
func NewProbe(css, attr string) *Probe {
	m := compound.FindStringSubmatch(css)
	matcher, err := cascadia.Parse(css)
	if m == nil || err != nil {
		return nil
	}
	p := &Probe{matcher: matcher, attr: attr, name: strings.ToLower(m[1]), key: strings.ToLower(m[4])}
	switch {
	case m[2] != "":
		p.key, p.part = "class", []byte(m[2])
	case m[3] != "":
		p.key, p.part = "id", []byte(m[3])
	}
	switch p.name {
	case "html", "head", "body", "tbody", "tr", "colgroup", "p", "br":
		if p.key == "" { // the parser makes these up where a page leaves them out
			return nil
		}
	}
	return p
}

func (p *Probe) matches(t *tag) bool {
	if p.name != "" && p.name != string(t.name) || p.attr != "" && t.get(p.attr) == nil {
		return false
	}
	if p.key == "" {
		return true
	}
	val := t.get(p.key)
	return val != nil && bytes.Contains(val, p.part) && p.matcher.Match(t.element())
}

// First returns a node with the attributes and, unless the probe names an attribute, the text
// of the element that p looks for, or nil if there is none. It reports false if only the tree can tell.
func (d *Doc) First(p *Probe) (*html.Node, bool) {
	for i := range d.searches {
		s := &d.searches[i]
		if s.probe != p {
			continue
		}
		if s.state == found && s.end > 0 {
			s.node, s.end = withContent(s.node, d.text[s.start:s.end]), 0
		}
		return s.node, s.state == seeking || s.node != nil && s.state == found
	}
	return nil, false
}

type searchState uint8

const (
	seeking searchState = iota
	reading             // inside the element
	found
	unsure
)

// maxInlineDepth is far below the parser's own limit on nesting.
const maxInlineDepth = 16

// A search is a probe's progress through one page. It accepts an element only if
// what surrounds it cannot change it: its content is inline, and every tag is closed in order.
type search struct {
	probe      *Probe
	state      searchState
	start, end int // of the content, until it is in node
	open       [][]byte
	inTable    bool
	node       *html.Node
}

func (s *search) startTag(sc *scan) {
	t := &sc.tag
	switch s.state {
	case seeking:
		if s.probe.matches(t) {
			s.begin(sc)
		}
	case reading:
		switch name := string(t.name); {
		case name == "br", name == "img", name == "wbr":
		case isInline(t.name) && (name != "a" || !sc.inAnchor) && len(s.open) < maxInlineDepth:
			s.open = append(s.open, t.name)
		default:
			s.state = unsure
		}
	case found:
		// The parser moves what is misplaced in a table to before it, and so before the first match.
		// It gives the attributes of a late html or body tag to the elements around everything.
		isLate := s.probe.name == "" && (string(t.name) == "body" || string(t.name) == "html")
		if isLate || s.inTable && sc.tables > 0 && s.probe.matches(t) {
			s.state = unsure
		}
	}
}

func (s *search) begin(sc *scan) {
	t := &sc.tag
	s.node, s.start, s.inTable = t.element(), sc.in.Offset()-len(t.raw), sc.tables > 0
	switch {
	case sc.foreign+sc.templates > 0:
		s.state = unsure
	case s.probe.attr != "" && (isVoid(t.name) || isContainer(t.name)):
		s.state = found
	case isContainer(t.name):
		s.state, s.open = reading, [][]byte{t.name}
	default:
		s.state = unsure
	}
}

func (s *search) endTag(start int, name []byte) {
	if s.state != reading {
		return
	}
	last := len(s.open) - 1
	if !bytes.Equal(s.open[last], name) {
		s.state = unsure
	} else if s.open = s.open[:last]; last == 0 {
		s.state, s.end = found, start
	}
}

// isInline reports whether an element's start tag closes no other element, an anchor's apart.
func isInline(name []byte) bool {
	switch string(name) {
	case "a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "ins", "kbd", "label", "mark",
		"q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var":
		return true
	}
	return false
}

// isContainer reports whether the parser keeps an element wherever it stands, and ends it at its end tag.
func isContainer(name []byte) bool {
	switch string(name) {
	case "h1", "h2", "h3", "h4", "h5", "h6", "title", "script", "div", "p", "li", "dd", "dt", "address", "figcaption":
		return true
	}
	return isInline(name)
}

func isVoid(name []byte) bool {
	switch string(name) {
	case "meta", "link", "img", "source":
		return true
	}
	return false
}
