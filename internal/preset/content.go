package preset

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

const (
	// widenFor is how much more prose an element must add to that of its best
	// box to be chosen instead. Less is likely a standfirst or a footnote.
	widenFor = 0.2
	// namedBonus favours an element that the page itself calls the article's body.
	namedBonus = 1.25
	// linkListCost caps what one list of links, however long, counts against its element.
	linkListCost = 50
	// insideClutter discounts a candidate, but does not rule it out: layouts
	// often wrap the article in something named after the sidebar beside it.
	insideClutter  = 0.3
	insideComments = 0.05
)

// mainContent returns a copy of the page's main text without its clutter, or nil.
func mainContent(doc *html.Node) *html.Node {
	var s search
	s.visit(outline(doc, false), 1)
	if s.best == nil {
		return nil
	}
	var chosen selection
	chosen.gather(s.best, false, false)
	keep := map[*box]bool{}
	for _, l := range trimEnds(chosen.lines) {
		keep[l.box] = true
	}
	return s.best.copy(keep)
}

// search finds the element that holds the most prose most closely.
type search struct {
	best  *box
	score float64
}

// visit returns b's worth to the element around it.
func (s *search) visit(b *box, trust float64) float64 {
	if b.node == nil {
		return float64(b.prose) + 0.3*float64(b.size-b.linked-b.prose) - 0.3*float64(b.linked)
	}
	if b.clutter && !b.headline {
		trust = min(trust, insideClutter)
		if commentNames.names(b.node) {
			trust = insideComments
		}
	}
	var worth, largest float64
	for _, child := range b.boxes {
		w := s.visit(child, trust)
		if child.clutter || child.isTeaser() {
			continue
		}
		if child.isLinkList() {
			w = max(w, -linkListCost)
		}
		worth += w
		if child.lines > 1 && !child.isTextPart() {
			largest = max(largest, w)
		}
	}
	if worth > largest {
		worth = max(largest, worth-widenFor*largest)
	}
	score := worth * trust
	if b.namedAsBody() {
		score *= namedBonus
	}
	if score > s.score && !b.isTextPart() {
		s.best, s.score = b, score
	}
	return worth
}

// bodyClass matches the names that publishing systems give to an article's text.
var bodyClass = regexp.MustCompile(`(?i)(?:article|entry|post|story)[-_]*(?:body|content|text)(?: |$)`)

func (b *box) namedAsBody() bool {
	return b.prose > 200 && bodyClass.MatchString(attr(b.node, "class")+" "+attr(b.node, "id")+" "+attr(b.node, "itemprop"))
}

// isTextPart reports whether b is a piece of a text, and not a container for one.
func (b *box) isTextPart() bool {
	if b.node == nil {
		return true
	}
	switch b.node.DataAtom {
	case atom.P, atom.Blockquote, atom.Ul, atom.Ol, atom.Dl, atom.Pre, atom.Table, atom.Tbody, atom.Tr:
		return true
	}
	return false
}

func (b *box) isLinkList() bool { return b.prose == 0 && b.linked*2 > b.size }

// isTeaser reports whether b is a linked heading with a few lines about another page.
func (b *box) isTeaser() bool {
	if b.isTextPart() || b.lines < 2 || b.lines > 8 || b.prose > 400 {
		return false
	}
	first := b
	for first.node != nil {
		first = first.boxes[slices.IndexFunc(first.boxes, func(c *box) bool { return c.size > 0 && !c.clutter })]
	}
	return first.linked == first.size && first.size > 15
}

// line is a line of the main content and the element that it is in.
type line struct {
	*box
	in *html.Node
	// structured lines are in a list, table, quotation or code, and need not read as prose.
	structured bool
}

// selection gathers the lines that belong to the text.
type selection struct {
	lines   []line
	started bool // prose has been seen
}

func (s *selection) gather(b *box, structured, inFigure bool) {
	for _, child := range b.boxes {
		switch {
		case child.node == nil:
			isCaption := inFigure && !structured && child.size > 0
			isLabel := child.size < 20 && adLabel.MatchString(child.text())
			if !isCaption && !isLabel {
				s.lines = append(s.lines, line{child, b.node, structured})
				s.started = s.started || child.prose > 0
			}
		case child.clutter && !child.holdsQuote():
		case child.node.DataAtom == atom.H1 && !s.started:
		case !structured && (child.isLinkList() || child.isTeaser()):
		default:
			kind := child.node.DataAtom
			s.gather(child, structured || child.isTextPart() && kind != atom.P, inFigure || kind == atom.Figure)
		}
	}
}

var (
	commentNames = words(`comment comments commentlist disqus`)
	adLabel      = regexp.MustCompile(`(?i)^\PL*(?:ad|advert|advertisement|sponsored|anzeige|werbung|publicité|publicidade?|pubblicità|реклама)\PL*$`)
	// appeal matches the lines that follow an article to keep the reader on the site.
	appeal = regexp.MustCompile(`(?i)\b(?:subscribe|newsletters?|sign up|click here|follow (?:us|him|her|\S+ \S+ on|@)|all rights reserved)\b`)
)

// isPlain reports whether l is mostly unlinked, and in a paragraph or in body itself.
func (l line) isPlain(body *html.Node) bool {
	return l.linked*2 < l.size && (l.in.DataAtom == atom.P || l.in == body) && !l.isAppeal()
}

func (l line) isAppeal() bool { return l.size < 250 && !l.structured && appeal.MatchString(l.text()) }

// text returns a line's text.
func (b *box) text() string {
	parts := make([]string, len(b.run))
	for i, n := range b.run {
		parts[i] = value.Text(n.node)
	}
	return strings.Join(parts, " ")
}

// holdsQuote reports whether b only wraps a quotation, such as an embedded post.
func (b *box) holdsQuote() bool {
	i := slices.IndexFunc(b.boxes, func(c *box) bool { return c.size > 0 && c.size == b.size })
	return i >= 0 && b.boxes[i].node != nil && (b.boxes[i].node.DataAtom == atom.Blockquote || b.boxes[i].holdsQuote())
}

// trimEnds drops the labels, dates and links before the text starts and after it ends.
func trimEnds(lines []line) []line {
	isText := func(l line) bool {
		return l.prose > 0 || l.size > 0 && (l.structured || l.in.DataAtom == atom.P && l.linked*2 < l.size && l.sentence)
	}
	first := slices.IndexFunc(lines, isText)
	if first < 0 {
		return lines
	}
	last := len(lines) - 1
	for last > first && (!isText(lines[last]) || lines[last].isAppeal()) {
		last--
	}
	// Several plain lines after the last sentence are a list made with line breaks.
	const minList = 4
	end := last + 1
	for end < len(lines) && (lines[end].size == 0 || lines[end].isPlain(lines[last].in)) {
		end++
	}
	if end-last <= minList {
		end = last + 1
	}
	return lines[first:end]
}

// copy returns b's element with only the lines to keep, or nil if it has none.
func (b *box) copy(keep map[*box]bool) *html.Node {
	dup := shallowCopy(b.node)
	for _, child := range b.boxes {
		if keep[child] {
			child.copyRun(dup)
		} else if child.node != nil {
			if c := child.copy(keep); c != nil {
				dup.AppendChild(c)
			}
		}
	}
	if dup.FirstChild == nil && !isCell(dup) {
		return nil
	}
	return dup
}

// copyRun appends a copy of a line to parent.
func (b *box) copyRun(parent *html.Node) {
	for _, inline := range b.run {
		dup := shallowCopy(inline.node)
		for _, inner := range inline.boxes {
			inner.copyRun(dup)
		}
		parent.AppendChild(dup)
	}
}

func shallowCopy(n *html.Node) *html.Node {
	return &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: slices.Clone(n.Attr)}
}
