package value

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns the text of n on one line: white space is collapsed, blocks are
// set apart by a space, and scripts and styles below n are left out.
func Text(n *html.Node) string { return nodeText(n, " ") }

// Paragraphs is like Text, but sets blocks apart with an empty line.
func Paragraphs(n *html.Node) string { return nodeText(n, "\n\n") }

// Collapse trims s and turns each run of white space into one space.
func Collapse(s string) string {
	var w textWriter
	w.text(s)
	return w.out.String()
}

func nodeText(n *html.Node, blockGap string) string {
	w := textWriter{blockGap: blockGap}
	w.text(ownText(n))
	w.children(n)
	return w.out.String()
}

func ownText(n *html.Node) string {
	if n.Type == html.TextNode {
		return n.Data
	}
	return ""
}

// textWriter holds back each gap until there is a word to follow it.
type textWriter struct {
	out      strings.Builder
	gap      string
	blockGap string
}

func (w *textWriter) children(n *html.Node) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch {
		case c.Type == html.TextNode:
			w.text(c.Data)
		case IsUnread(c):
		case c.DataAtom == atom.Td || c.DataAtom == atom.Th:
			w.text(" ")
			w.children(c)
		case IsBlock(c):
			w.gap = w.blockGap
			w.children(c)
			w.gap = w.blockGap
		default:
			w.children(c)
		}
	}
}

func (w *textWriter) text(s string) {
	for s != "" {
		end := strings.IndexFunc(s, unicode.IsSpace)
		if end < 0 {
			end = len(s)
		}
		if end > 0 {
			if w.out.Len() > 0 {
				w.out.WriteString(w.gap)
			}
			w.out.WriteString(s[:end])
			w.gap = ""
		}
		if end < len(s) && w.gap == "" {
			w.gap = " "
		}
		s = strings.TrimLeftFunc(s[end:], unicode.IsSpace)
	}
}

// IsUnread reports whether n is an element whose content is not text for
// readers. The parser keeps the markup inside noscript and iframe as raw text.
func IsUnread(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes, atom.Svg:
		return true
	}
	return false
}

// IsBlock reports whether n is an element that starts a new line.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure,
		atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup,
		atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.Option, atom.P, atom.Pre,
		atom.Section, atom.Summary, atom.Table, atom.Title, atom.Tr, atom.Ul:
		return true
	}
	return false
}

func endsInWord(s string) bool {
	r, _ := utf8.DecodeLastRuneInString(s)
	return unicode.IsLetter(r)
}
