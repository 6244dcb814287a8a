package preset

import (
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"trawl/internal/value"
)

// maxShort bounds the bytes of a name, label or price. Reading no more of an
// element than this keeps nested elements from costing quadratic time.
const maxShort = 400

func attr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func hasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// isHidden reports whether n's own markup keeps it off the screen.
func isHidden(n *html.Node) bool {
	style := strings.ReplaceAll(attr(n, "style"), " ", "")
	return hasAttr(n, "hidden") || strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
}

// shortText is n's text, or "" if n is too large to be a single value.
func shortText(n *html.Node) string {
	size := 0
	for d := range n.Descendants() {
		size += 4
		if d.Type == html.TextNode {
			if len(d.Data) > 10*maxShort { // too much to be indentation
				return ""
			}
			size += len(strings.TrimSpace(d.Data))
		}
		if size > maxShort {
			return ""
		}
	}
	return value.Text(n)
}

// names yields the lower-case words of n's class, id and itemprop, splitting
// both "main-price" and "mainPrice".
func names(n *html.Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, a := range n.Attr {
			if a.Key != "class" && a.Key != "id" && a.Key != "itemprop" {
				continue
			}
			for class := range strings.FieldsSeq(a.Val) {
				if !describesTopic(class) && !splitName(class, yield) {
					return
				}
			}
		}
	}
}

// describesTopic picks out classes such as "tag-social-media" and
// "has-sidebar", which say nothing of the element's own part in the page.
func describesTopic(class string) bool {
	prefix, _, ok := strings.Cut(class, "-")
	return ok && slices.Contains([]string{"tag", "category", "has", "with", "no", "is", "format", "type", "topic"}, prefix)
}

func splitName(name string, yield func(string) bool) bool {
	start, wasLower := 0, false
	for i, r := range name {
		isLetter := unicode.IsLetter(r)
		if !isLetter || wasLower && unicode.IsUpper(r) {
			if start < i && !yield(strings.ToLower(name[start:i])) {
				return false
			}
			start = i
			if !isLetter {
				start += utf8.RuneLen(r)
			}
		}
		wasLower = unicode.IsLower(r)
	}
	return start >= len(name) || yield(strings.ToLower(name[start:]))
}

// wordSet is a set of lower-case words.
type wordSet map[string]bool

func words(text string) wordSet {
	set := wordSet{}
	for _, word := range splitWords(text) {
		set[word] = true
	}
	return set
}

func splitWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

// share returns the fraction of text's words that are in the set.
func (s wordSet) share(text string) float64 {
	all, found := splitWords(text), 0
	for _, word := range all {
		if s[word] {
			found++
		}
	}
	return float64(found) / float64(max(1, len(all)))
}

// names reports whether one of n's names is in the set.
func (s wordSet) names(n *html.Node) bool {
	for name := range names(n) {
		if s[name] {
			return true
		}
	}
	return false
}

// elements yields the elements below root in document order, passing over
// those that skip accepts, and all that is inside them.
func elements(root *html.Node, skip func(*html.Node) bool) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) { walk(root, skip, yield) }
}

func walk(n *html.Node, skip, yield func(*html.Node) bool) bool {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.ElementNode && !skip(c) && (!yield(c) || !walk(c, skip, yield)) {
			return false
		}
	}
	return true
}

// absolute returns the first of refs that resolves to a web address.
func absolute(base *url.URL, refs ...string) string {
	for _, ref := range refs {
		if u, err := base.Parse(ref); ref != "" && err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			return u.String()
		}
	}
	return ""
}
