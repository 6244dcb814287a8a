package extract

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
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

// matches passes keep the first group, or the whole, of up to limit matches of regex in it.
// An array is matched element by element, and null stays null. It reports whether more are wanted.
func (it item) matches(regex *regexp.Regexp, limit int, keep func(item) bool) bool {
	if it.isJSON() {
		switch it.json.Kind() {
		case jsondoc.Null:
			return keep(it)
		case jsondoc.Array:
			for _, element := range it.json.Children() {
				if !(item{json: element}).matches(regex, limit, keep) {
					return false
				}
			}
			return true
		}
	}
	for _, m := range regex.FindAllStringSubmatch(it.String(), limit) {
		if it.text, it.isText = m[min(1, len(m)-1)], true; !keep(it) {
			return false
		}
	}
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
