package markup

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A tag is a start tag, from the lexer or from the tree.
type tag struct {
	name  []byte
	attrs []attribute
	raw   []byte     // the content of a script, style or other raw text element
	node  *html.Node // nil if it comes from the lexer
}

// An attribute from the lexer has its value as written, quotes and all.
type attribute struct{ key, val []byte }

// get returns the value of an attribute, or nil if t lacks it.
func (t *tag) get(key string) []byte {
	for _, a := range t.attrs {
		if string(a.key) == key {
			return t.value(a)
		}
	}
	return nil
}

func (t *tag) value(a attribute) []byte {
	val := a.val
	if len(val) == 0 {
		return []byte{}
	}
	if t.node != nil {
		return val
	}
	if val[0] == '"' || val[0] == '\'' {
		val = val[1 : len(val)-1]
	}
	if plain, ok := unescapeAmpersands(val); ok {
		return plain
	}
	// References have rules of their own in attributes, which only the tokenizer applies.
	z := html.NewTokenizer(bytes.NewReader(slices.Concat([]byte("<a b="), a.val, []byte(">"))))
	z.Next()
	_, val, _ = z.TagAttr()
	return val
}

// unescapeAmpersands decodes the values that nearly all pages have: those whose every
// ampersand is "&amp;" or starts a query parameter. It reports false for any other.
func unescapeAmpersands(val []byte) ([]byte, bool) {
	if bytes.IndexByte(val, '\r') >= 0 {
		return nil, false
	}
	escaped := false
	for rest := val; ; {
		i := bytes.IndexByte(rest, '&')
		if i < 0 {
			break
		}
		rest = rest[i+1:]
		if bytes.HasPrefix(rest, []byte("amp;")) {
			escaped = true
		} else if after := bytes.TrimLeftFunc(rest, isAlphanumeric); len(after) == 0 || after[0] != '=' {
			return nil, false
		}
	}
	if escaped {
		val = bytes.ReplaceAll(val, []byte("&amp;"), []byte("&"))
	}
	return val, true
}

func isAlphanumeric(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' }

// element returns t as a node with no children.
func (t *tag) element() *html.Node {
	n := &html.Node{Type: html.ElementNode, Data: string(t.name), DataAtom: atom.Lookup(t.name)}
	for _, a := range t.attrs {
		key := string(a.key)
		if _, repeated := Attr(n, key); !repeated {
			n.Attr = append(n.Attr, html.Attribute{Key: key, Val: string(t.value(a))})
		}
	}
	return n
}

// Attr returns the value of an element's attribute.
func Attr(n *html.Node, key string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val, true
		}
	}
	return "", false
}

// isRaw reports whether an element's content is text, whatever it looks like.
func isRaw(name []byte) bool {
	switch string(name) {
	case "script", "style", "title", "textarea", "iframe", "noscript", "noembed", "noframes", "xmp":
		return true
	}
	return false
}

// speaksForPage reports whether t describes the whole page, unless it is in a template or an image.
func speaksForPage(t *tag) bool {
	switch string(t.name) {
	case "base", "html":
		return true
	case "meta":
		return t.get("itemprop") == nil
	}
	return false
}
