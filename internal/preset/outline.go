package preset

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

// A box is a block of the page as a reader sees it: either an element that
// holds other boxes, or a line, which is a run of text and inline elements.
// A line's run is made of boxes too, so that clutter inside it can be left out.
type box struct {
	node  *html.Node // nil for a line
	boxes []*box     // of an element
	run   []*box     // of a line: its text nodes and inline elements

	size     int  // letters, without those of clutter inside
	linked   int  // how many of them are in links
	links    int  // count of links
	prose    int  // how many are in lines that read as prose
	lines    int  // lines with text
	sentence bool // a line ends as a sentence does
	headline bool // holds an h1
	clutter  bool
}

var (
	// clutterNames mark what sites put around and inside articles.
	clutterNames = words(`ad ads advert adverts advertisement advertising adsense sponsor sponsored promo promotion banner
		comment comments commentlist disqus respond reply replies
		related relatedposts recommended recommendations recommend recirc recirculation popular trending outbrain taboola teaser teasers readmore
		share shares sharing sharedaddy social newsletter subscribe subscription signup login cta donate paywall
		sidebar rail footer nav navigation navbar menu breadcrumb breadcrumbs pagination pager toolbar masthead
		caption captions credit credits gallery slideshow carousel byline author bio dateline timestamp date meta tags
		cookie cookies consent gdpr modal popup overlay tooltip disclaimer copyright rating print sr skip nocontent`)
	clutterRoles = words(`navigation complementary contentinfo banner dialog alertdialog search menu`)
)

// isControl reports whether n is never part of an article's text.
func isControl(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Button, atom.Select, atom.Textarea, atom.Label, atom.Input, atom.Video, atom.Audio, atom.Object, atom.Canvas, atom.Figcaption:
		return true
	case atom.Html, atom.Body:
		return false // pages hide these until a script has run
	}
	return value.IsUnread(n) || isHidden(n)
}

func isClutter(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Aside, atom.Footer, atom.Header, atom.Dialog:
		return true
	case atom.Html, atom.Body, atom.Main, atom.Code, atom.Pre:
		return false
	}
	return clutterRoles[attr(n, "role")] || clutterNames.names(n) && attr(n, "itemprop") != "articleBody"
}

// outline measures n. inLink says whether n is inside a link.
func outline(n *html.Node, inLink bool) *box {
	b := &box{node: n, headline: n.DataAtom == atom.H1, clutter: isClutter(n)}
	if isLink(n) {
		inLink, b.links = true, 1
	}
	line := &box{}
	for c := range n.ChildNodes() {
		switch {
		case c.Type == html.TextNode:
			line.addText(c, inLink)
		case c.Type != html.ElementNode || isControl(c):
		case c.DataAtom == atom.Br && n.DataAtom != atom.Pre:
			line.run = append(line.run, &box{node: c})
			line = b.endLine(line)
		default:
			child := outline(c, inLink)
			if value.IsBlock(c) || isCell(c) || child.holdsBlocks() {
				line = b.endLine(line)
				b.add(child)
			} else if child.belongsIn(line) {
				line.addInline(child)
			}
		}
	}
	b.endLine(line)
	return b
}

// belongsIn reports whether the inline element b is part of line's text.
func (b *box) belongsIn(line *box) bool {
	const maxPhrase = 40
	if line.size == 0 {
		return !b.clutter
	}
	// Within a sentence, a short "date" or "author" is only a phrase, and a
	// long run of nothing but links is a card that shows on hovering.
	return b.size < maxPhrase || !b.clutter && !b.isCard()
}

func (b *box) isCard() bool { return b.links >= 3 && (b.size-b.linked)*20 < b.size }

func isLink(n *html.Node) bool { return n.DataAtom == atom.A && hasAttr(n, "href") }

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

func (b *box) holdsBlocks() bool {
	return len(b.boxes) > 1 || len(b.boxes) == 1 && b.boxes[0].node != nil
}

func (b *box) addText(n *html.Node, inLink bool) {
	b.run = append(b.run, &box{node: n})
	size := 0
	for _, r := range n.Data {
		switch {
		case unicode.IsSpace(r):
		case r >= '⺀' && unicode.IsLetter(r):
			size += 3 // an East Asian character says as much as three letters
		default:
			size++
		}
	}
	if size == 0 {
		return
	}
	b.size += size
	if inLink {
		b.linked += size
	}
	b.sentence = endsSentence(n.Data)
}

func endsSentence(text string) bool {
	text = strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'”’»)]」』`, r) })
	return strings.TrimRight(text, ".!?:。！？।؟") != text
}

func (b *box) addInline(child *box) {
	b.run = append(b.run, child)
	b.size += child.size
	b.linked += child.linked
	b.links += child.links
	if child.size > 0 {
		b.sentence = child.sentence
	}
}

// endLine adds line to b, and returns a new one.
func (b *box) endLine(line *box) *box {
	if len(line.run) == 0 {
		return line
	}
	if line.size > 0 {
		line.lines = 1
	}
	if plain := line.size - line.linked; plain > line.linked/2 && (plain >= 100 || line.sentence && plain >= 25) {
		line.prose = plain
	}
	b.add(line)
	return &box{}
}

func (b *box) add(child *box) {
	b.boxes = append(b.boxes, child)
	b.headline = b.headline || child.headline
	if child.clutter {
		return
	}
	b.size += child.size
	b.linked += child.linked
	b.links += child.links
	b.prose += child.prose
	b.lines += child.lines
	if child.size > 0 {
		b.sentence = child.sentence
	}
}
