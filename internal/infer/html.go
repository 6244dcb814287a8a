package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl/internal/extract/draft"
	"trawl/internal/extract/markup"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/value"
)

const (
	minCards      = 3  // fewer are not yet a list
	maxHTMLFields = 12 // the first are the likeliest to be wanted
)

func (d *document) fromHTML(trees []*html.Node) {
	var plain []*html.Node
	for _, tree := range trees {
		preset := presetFor(tree)
		if preset == "" {
			plain = append(plain, tree)
		} else if !slices.ContainsFunc(d.records, func(r *record) bool { return r.Preset == preset }) {
			d.addRecord(string(preset), "The page says that it is one, so the preset finds its fields. Add a match to leave other pages out.").Preset = preset
		}
	}
	if len(plain) == 0 {
		return
	}
	if css, cards := bestCards(plain); len(cards) > 0 {
		r := d.addRecord(cmp.Or(tagNames[draft.Subject(css)], singular(draft.Subject(css))), fmt.Sprintf("One row for each of the %d cards in the samples.", len(cards)))
		r.Each.CSS = css
		r.addElements(cards, cardFields(cards))
		return
	}
	r := d.addRecord("page", "One row for each page.")
	r.addElements(plain, fieldsIn(plain))
	if len(r.Fields) == 0 {
		r.Preset = spec.PresetPage
	}
}

var (
	typeHolders = cascadia.MustCompile(`script[type="application/ld+json"], meta[property="og:type"], [itemtype]:not([itemprop])`)
	productType = regexp.MustCompile(`(?i)^product|"@type"\s*:[\s\[]*"(\S*/)?Product(Group)?"|schema\.org/Product$`)
	articleType = regexp.MustCompile(`(?i)^article$|"@type"\s*:[\s\[]*"\S*(Article|BlogPosting)"|schema\.org/\w*(Article|BlogPosting)$`)
)

// presetFor returns the preset for a page whose structured data says that it is one product or article.
func presetFor(tree *html.Node) spec.Preset {
	products, articles := 0, 0
	for _, n := range typeHolders.MatchAll(tree) {
		itemType, _ := markup.Attr(n, "itemtype")
		content, _ := markup.Attr(n, "content")
		text := cmp.Or(itemType, content, value.Text(n))
		switch {
		case strings.Contains(text, `"ItemList"`):
		case productType.MatchString(text):
			products++
		case articleType.MatchString(text):
			articles++
		}
	}
	const listing = 4 // a page may say it in all three ways; more than that is a list of them
	switch {
	case products > 0 && products < listing:
		return spec.PresetProduct
	case articles > 0 && articles < listing:
		return spec.PresetArticle
	}
	return ""
}

var chrome = cascadia.MustCompile(`nav, body > header, footer, aside, select, [role=navigation], [role=contentinfo]`)

// content calls visit with each element below n that is not part of the site's menus.
func content(n *html.Node, visit func(*html.Node)) {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && !value.IsUnread(child) && !chrome.Match(child) {
			visit(child)
			content(child, visit)
		}
	}
}

// bestCards returns the run of like siblings that holds the most values.
func bestCards(trees []*html.Node) (best string, cards []*html.Node) {
	groups := map[string][]*html.Node{}
	var order []string
	for _, tree := range trees {
		content(tree, func(parent *html.Node) {
			siblings := map[string][]*html.Node{}
			for n := range parent.ChildNodes() {
				if css := cardSelector(n); css != "" {
					if siblings[css] = append(siblings[css], n); len(siblings[css]) == minCards && groups[css] == nil {
						order = append(order, css)
					}
				}
			}
			for css, like := range siblings {
				if len(like) >= minCards {
					groups[css] = append(groups[css], like...)
				}
			}
		})
	}
	bestScore := 0
	for _, css := range order {
		fields := len(cardFields(groups[css]))
		if score := len(groups[css]) * fields * fields; fields >= minCardFields(groups[css][0]) && score > bestScore {
			best, cards, bestScore = css, groups[css], score
		}
	}
	return best, cards
}

// minCardFields tells cards from a menu, whose entries have only a link and its text.
func minCardFields(card *html.Node) int {
	if card.Data == "li" {
		return 3
	}
	return 2
}

// cardSelector returns a selector for n and the siblings that are like it, or "".
func cardSelector(n *html.Node) string {
	if n.Type != html.ElementNode || n.FirstChild == nil || n.Data == "p" {
		return ""
	}
	if n.Data == "tr" {
		return cmp.Or(draft.Label(n.Parent.Parent), "table") + " tr:has(td)"
	}
	// The first class names the thing; later ones tend to name its state.
	if name, classes, ok := strings.Cut(draft.Label(n), "."); ok {
		first, _, _ := strings.Cut(classes, ".")
		return name + "." + first
	}
	if parent := draft.Label(n.Parent); parent != "" && draft.IsPlain(n.Data) {
		return parent + " > " + n.Data
	} else if n.Data == "article" {
		return n.Data
	}
	return ""
}

// cardFields returns the fields of cards, which for a table's rows are named by its head.
func cardFields(cards []*html.Node) (fields []spec.Field) {
	if cards[0].Data != "tr" {
		return fieldsIn(cards)
	}
	heads := cascadia.QueryAll(cards[0].Parent.Parent, cascadia.MustCompile("tr:first-child > th"))
	for i, head := range heads[:min(len(heads), maxFields)] {
		fields = append(fields, spec.Field{Name: value.Text(head), Selector: spec.Selector{CSS: fmt.Sprintf("td:nth-child(%d)", i+1)}})
	}
	return fields
}

// tagNames names the fields and record types that only an element's name selects.
var tagNames = map[string]string{
	"title": "title", "h1": "heading", "h2": "title", "h3": "title", "h4": "title", "time": "time", "p": "text",
	"li": "item", "div": "item", "tr:has(td)": "row",
}

// fieldsIn returns a field for each kind of element that most of the scopes have.
func fieldsIn(scopes []*html.Node) (fields []spec.Field) {
	count := map[spec.Selector]int{}
	for _, scope := range scopes {
		seen := map[spec.Selector]bool{}
		add := func(name string, s spec.Selector) {
			if seen[s] {
				return
			}
			if seen[s], count[s] = true, count[s]+1; count[s] == (len(scopes)+1)/2 {
				fields = append(fields, spec.Field{Name: name, Selector: s})
			}
		}
		if _, isLink := markup.Attr(scope, "href"); isLink {
			add("url", spec.Selector{Attr: "href"})
		}
		content(scope, func(n *html.Node) { offer(n, scope.Type == html.ElementNode, add) })
	}
	return fields[:min(len(fields), maxHTMLFields)]
}

// offer passes add the fields that n could give.
func offer(n *html.Node, inCard bool, add func(name string, s spec.Selector)) {
	switch {
	case n.Data == "a" && inCard:
		add("url", spec.Selector{CSS: "a", Attr: "href"})
	case n.Data == "img" && inCard:
		add("image", spec.Selector{CSS: "img", Attr: "src"})
	}
	isHeading := n.Data == "title" || len(n.Data) == 2 && n.Data[0] == 'h' && (inCard || n.Data == "h1")
	switch label := draft.Label(n); {
	case isHeading && tagNames[n.Data] != "":
		add(tagNames[n.Data], spec.Selector{CSS: n.Data})
	case !hasOwnText(n):
	case label != "":
		add(draft.Subject(label), spec.Selector{CSS: label})
	case inCard && (n.Data == "p" || n.Data == "time"):
		add(tagNames[n.Data], spec.Selector{CSS: n.Data})
	case inCard && n.Data == "a" && n.Parent.Data[0] != 'h':
		add("title", spec.Selector{CSS: n.Data})
	}
}

func hasOwnText(n *html.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.ChildNodes()), func(c *html.Node) bool {
		return c.Type == html.TextNode && strings.TrimSpace(c.Data) != ""
	})
}

var (
	wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	price       = regexp.MustCompile(`^(\p{Sc}|[A-Z]{3} ) ?\d[\d., ]*$|^\d[\d., ]*(\p{Sc}| [A-Z]{3})$|^-?\d+[.,]\d\d?$`)
)

// addElements adds the fields, each with the type that its texts in the scopes have.
func (r *record) addElements(scopes []*html.Node, fields []spec.Field) {
	for _, f := range fields {
		texts := textsOf(scopes, f.Selector)
		all := func(re *regexp.Regexp) bool {
			return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return !re.MatchString(text) })
		}
		switch {
		case f.Attr != "":
			f.Type.Kind = table.KindURL
		case f.CSS == "time":
			f.Type.Kind = table.KindTimestamp
		case all(wholeNumber):
			f.Type.Kind = table.KindInt
		case all(price):
			f.Type.Kind = table.KindDecimal
		default:
			f.Type.Kind = table.KindString
		}
		r.add(f, cmp.Or(texts...))
	}
}

func textsOf(scopes []*html.Node, s spec.Selector) (texts []string) {
	matcher, err := cascadia.Parse(s.CSS)
	for _, n := range scopes {
		if err == nil { // otherwise there is no CSS, and the scope itself is read
			n = cascadia.Query(n, matcher)
		}
		if n == nil {
			continue
		}
		text, _ := markup.Attr(n, s.Attr)
		if text = cmp.Or(text, value.Text(n)); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
