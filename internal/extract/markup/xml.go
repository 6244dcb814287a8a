package markup

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html"
)

// maxXMLDepth is the HTML parser's limit too.
const maxXMLDepth = 512

// ParseXML returns an XML document in UTF-8 as a tree that HTML's selectors can read.
// CSS wants names in lower case and XPath wants them as written, so the Namespace
// of each element and attribute holds its name as written, with its prefix.
func ParseXML(text []byte) (*html.Node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open := []*html.Node{{Type: html.DocumentNode}}
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		} else if err != nil {
			return nil, fmt.Errorf("the page cannot be parsed: %w", err)
		}
		parent := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) > maxXMLDepth {
				return nil, fmt.Errorf("the page nests more than %d elements", maxXMLDepth)
			}
			n := &html.Node{Type: html.ElementNode, Data: strings.ToLower(t.Name.Local), Namespace: written(t.Name)}
			for _, a := range t.Attr {
				n.Attr = append(n.Attr, html.Attribute{Key: strings.ToLower(written(a.Name)), Namespace: written(a.Name), Val: a.Value})
			}
			parent.AppendChild(n)
			open = append(open, n)
		case xml.EndElement:
			for i, name := len(open)-1, written(t.Name); i > 0; i-- {
				if open[i].Namespace == name {
					open = open[:i]
					break
				}
			}
		case xml.CharData:
			parent.AppendChild(&html.Node{Type: html.TextNode, Data: string(t)})
		}
	}
}

func written(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
