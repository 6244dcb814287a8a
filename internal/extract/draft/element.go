package draft

import (
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
	"trawl/internal/value"
)

// A value, such as a price or a badge, has less text and fewer nodes than a section of a page.
const (
	maxValueText  = 100
	maxValueNodes = 12
)

// IsValue reports whether n holds a short text.
func IsValue(n *html.Node) bool {
	nodes := 0
	for range n.Descendants() {
		if nodes++; nodes > maxValueNodes {
			return false
		}
	}
	text := value.Text(n)
	return text != "" && len(text) <= maxValueText
}

// IsPlain reports whether a name is short, and needs no escapes in a CSS selector.
func IsPlain(name string) bool {
	return name != "" && len(name) <= 64 && name[0] >= 'A' &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })
}

// maxClasses keeps a selector readable where a page styles with many classes.
const maxClasses = 3

// Label returns a selector for an element that classes or an id name, or "".
// It leaves out names that are likely to differ from page to page.
func Label(n *html.Node) string {
	if n.Type != html.ElementNode || value.IsUnread(n) || !IsPlain(n.Data) {
		return ""
	}
	classes, _ := markup.Attr(n, "class")
	css := n.Data
	for class := range strings.FieldsSeq(classes) {
		if IsPlain(class) && !jsondoc.IsID(class) && strings.Count(css, ".") < maxClasses {
			css += "." + class
		}
	}
	if css != n.Data {
		return css
	}
	if id, _ := markup.Attr(n, "id"); IsPlain(id) && !strings.ContainsAny(id, "0123456789") {
		return css + "#" + id
	}
	return ""
}

// Subject returns the word that says most of what a selector from [Label] selects: its first class, its id, or its element.
func Subject(css string) string {
	names := strings.FieldsFunc(css[strings.LastIndexByte(css, ' ')+1:], func(r rune) bool { return r == '.' || r == '#' })
	return names[min(1, len(names)-1)]
}
