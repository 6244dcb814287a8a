package value

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxMarkdownDepth is the nesting below which only text is kept. Each level
	// copies all that is inside it, and articles are seldom 30 deep.
	maxMarkdownDepth = 64
	// maxSpan bounds colspan and rowspan, which become that many real cells.
	maxSpan = 20
)

var markdownConverter = sync.OnceValue(func() *converter.Converter {
	return converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithHeaderPromotion(true),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	))
})

// Markdown renders n, which it does not change, as GitHub-flavoured Markdown.
// Links and images are made absolute against baseURL.
func Markdown(n *html.Node, baseURL string) (string, error) {
	page, err := url.Parse(baseURL)
	if err != nil {
		return "", fmt.Errorf("markdown: %w", err)
	}
	root := &html.Node{Type: html.DocumentNode}
	root.AppendChild(markdownCopy(n, page, 0))
	out, err := markdownConverter().ConvertNode(root)
	if err != nil {
		return "", fmt.Errorf("markdown: %w", err)
	}
	return string(out), nil
}

// markdownCopy copies n for the converter, which rewrites the tree it is given.
func markdownCopy(n *html.Node, page *url.URL, depth int) *html.Node {
	if depth == maxMarkdownDepth {
		return &html.Node{Type: html.TextNode, Data: " " + Text(n) + " "}
	}
	dup := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data}
	if n.Type == html.DocumentNode {
		dup.Type, dup.DataAtom, dup.Data = html.ElementNode, atom.Div, "div"
	}
	for _, a := range n.Attr {
		switch a.Key {
		case "href", "src":
			a.Val = safeLink(page, a.Val)
		case "colspan", "rowspan":
			span, _ := strconv.Atoi(a.Val) // not a number: 0, which means one cell
			a.Val = strconv.Itoa(min(max(span, 1), maxSpan))
		}
		dup.Attr = append(dup.Attr, a)
	}
	for c := range n.ChildNodes() {
		if !IsUnread(c) {
			dup.AppendChild(markdownCopy(c, page, depth+1))
		}
	}
	return dup
}

// safeLink resolves ref, or returns "" if following it could run a script.
func safeLink(page *url.URL, ref string) string {
	u, err := page.Parse(strings.TrimSpace(ref))
	if err != nil {
		return ""
	}
	switch u.Scheme {
	case "", "http", "https", "ftp", "mailto", "tel":
		return u.String()
	}
	return ""
}
