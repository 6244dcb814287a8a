package preset

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

// A view is the text of a shop's page in reading order.
type view struct {
	spans  []span
	anchor int // the span with the product's name
}

// A span is one text node, and what the elements around it say about it.
type span struct {
	text string
	node *html.Node // the element that holds it
	zone zone
}

// zone is a set of facts that an element passes on to all inside it.
type zone uint8

const (
	hidden    zone = 1 << iota
	elsewhere      // in navigation, the basket, or a list of other products
	linked
	priced   // named as a price
	current  // named as the price to pay
	replaced // struck out, or named as a former price, a saving or a charge
)

var (
	elsewhereNames = words(`related recommended recommendations recommendation similar upsell crosssell cross carousel slider swiper slick owl
		accessories recently viewed sponsored footer nav menu minicart reviews tile compare comparison bundle`)
	priceNames    = words(`price prices pricing priceblock preis prix precio prezzo preco prijs pris cena pret`)
	currentNames  = words(`current now final sale special our new actual main offer selling big`)
	withoutTax    = regexp.MustCompile(`(?:price|ex|excl|excluding|without)[-_]+tax`)
	replacedNames = words(`old was strike strikethrough striked crossed through rrp msrp uvp original previous before former regular
		save saving savings shipping delivery installment installments monthly unit`)
)

func zoneOf(n *html.Node, outer zone) zone {
	z := outer
	switch n.DataAtom {
	case atom.Html, atom.Body, atom.Main:
		return z
	case atom.Del, atom.S, atom.Strike:
		z |= replaced
	case atom.Nav, atom.Footer:
		z |= elsewhere
	case atom.A:
		if href := attr(n, "href"); len(href) > 1 && href[0] != '#' && !strings.HasPrefix(href, "javascript") {
			z |= linked
		}
	}
	if isHidden(n) {
		z |= hidden
	}
	if strings.Contains(attr(n, "style"), "line-through") {
		z |= replaced
	}
	var qualifiers zone
	for name := range names(n) {
		switch {
		case elsewhereNames[name]:
			z |= elsewhere
		case priceNames[name] || strings.HasSuffix(name, "price") || strings.HasPrefix(name, "price"):
			z |= priced
		case replacedNames[name]:
			qualifiers |= replaced
		case currentNames[name]:
			qualifiers |= current
		}
	}
	if class := attr(n, "class"); strings.Contains(class, "tax") && withoutTax.MatchString(class) {
		qualifiers |= replaced
	}
	// "old" and "new" mean other things outside a price.
	if z&priced != 0 {
		z |= qualifiers
	}
	return z
}

// readView lays out doc. The anchor is the headline, or else where name is shown.
func readView(doc, headline *html.Node, name string) *view {
	around := map[*html.Node]bool{}
	for n := headline; n != nil; n = n.Parent {
		around[n] = true
	}
	v := &view{anchor: -1}
	var visit func(n *html.Node, z zone)
	visit = func(n *html.Node, z zone) {
		if n == headline {
			v.anchor = len(v.spans)
		}
		if !around[n] { // what holds the headline is the product, whatever its name
			z = zoneOf(n, z)
		}
		for c := range n.ChildNodes() {
			switch {
			case c.Type == html.ElementNode && c.DataAtom != atom.Head && !value.IsUnread(c):
				visit(c, z)
			case c.Type == html.TextNode && strings.TrimSpace(c.Data) != "":
				text := strings.Trim(value.Collapse(c.Data), "\u200e\u200f ")
				if headline == nil && v.anchor < 0 && text == name {
					v.anchor = len(v.spans)
				}
				v.spans = append(v.spans, span{text, n, z})
			}
		}
	}
	visit(doc, 0)
	v.anchor = max(v.anchor, 0)
	return v
}

// labelled returns the values that follow a label, such as "Brand: Acme", from
// the product's name onwards and then back to the top. The label's first group
// captures a value in the same span.
func (v *view) labelled(label *regexp.Regexp) []string {
	const maxLabelled = 120
	var values []string
	for k := range v.spans {
		i := (v.anchor + k) % len(v.spans)
		s := v.spans[i]
		if len(s.text) > maxLabelled || s.zone&(elsewhere|linked) != 0 {
			continue
		}
		m := label.FindStringSubmatch(s.text)
		if m == nil {
			continue
		}
		text := m[1]
		for _, next := range v.spans[i+1 : min(i+3, len(v.spans))] {
			if text == "" {
				text = strings.TrimLeft(next.text, ":：# ")
			}
		}
		if text != "" && len(text) <= maxLabelled {
			values = append(values, text)
		}
	}
	return values
}
