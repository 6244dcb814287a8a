// Package markup reads HTML and XML documents at the least cost that a question allows.
//
// Building a tree costs several times more than lexing, and most pages are asked only for
// their links and a few elements. So [Read] lexes a page once, and the tree is built on demand.
// The lexer's word is taken only where the HTML standard leaves no doubt that the tree would
// agree. For any other markup, the answer comes from the tree.
package markup

import (
	"bytes"
	"fmt"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxPooled is the largest page whose buffers are kept for the next one.
const maxPooled = 1 << 20

// Wants says what to gather beyond a page's links and metadata.
type Wants struct {
	Assets bool
	Data   bool // JSON-LD and microdata
	Probes []*Probe
}

// A Doc is an HTML page. Its byte slices are valid until Close.
type Doc struct {
	Outline
	text     []byte
	scratch  []byte // a copy of text, as the lexer writes to its input
	searches []search
	tree     *html.Node
	treeErr  error
}

var docs = sync.Pool{New: func() any { return new(Doc) }}

// Read reads a page in UTF-8, which it does not change.
func Read(text []byte, wants Wants) (*Doc, error) {
	d := docs.Get().(*Doc)
	d.text = text
	if err := d.read(wants); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Doc) read(wants Wants) error {
	d.reset(wants)
	for _, p := range wants.Probes {
		d.searches = append(d.searches, search{probe: p})
	}
	if d.lex() {
		return nil
	}
	return d.readTree(wants)
}

func (d *Doc) readTree(wants Wants) error {
	d.reset(wants)
	d.searches = d.searches[:0]
	tree, err := d.Tree()
	if err == nil {
		d.walk(tree, false)
	}
	return err
}

// Close frees d for reuse.
func (d *Doc) Close() {
	if len(d.text) > maxPooled {
		return
	}
	clear(d.Links)
	clear(d.searches)
	*d = Doc{Outline: Outline{Links: d.Links[:0]}, scratch: d.scratch, searches: d.searches[:0]}
	docs.Put(d)
}

// Tree returns the page's whole tree, which it builds at the first call.
func (d *Doc) Tree() (*html.Node, error) {
	if d.tree == nil && d.treeErr == nil {
		if d.tree, d.treeErr = html.Parse(bytes.NewReader(d.text)); d.treeErr != nil {
			d.treeErr = fmt.Errorf("the page cannot be parsed: %w", d.treeErr)
		}
	}
	return d.tree, d.treeErr
}

// HasTree reports whether Tree would cost nothing.
func (d *Doc) HasTree() bool { return d.tree != nil }

// walk gathers from the tree what lex gathers from the text.
func (d *Doc) walk(parent *html.Node, inTemplate bool) {
	for n := range parent.ChildNodes() {
		if n.Type == html.TextNode && !isRaw([]byte(parent.Data)) {
			d.addText([]byte(n.Data))
		}
		if n.Type != html.ElementNode {
			continue
		}
		t := tag{name: []byte(n.Data), node: n}
		for _, a := range n.Attr {
			if a.Namespace == "" {
				t.attrs = append(t.attrs, attribute{[]byte(a.Key), []byte(a.Val)})
			}
		}
		if isRaw(t.name) && n.FirstChild != nil && n.FirstChild.Type == html.TextNode {
			t.raw = []byte(n.FirstChild.Data)
		}
		if inert := inTemplate || n.Namespace != ""; !inert || !speaksForPage(&t) {
			d.add(&t)
		}
		d.walk(n, inTemplate || n.Data == "template")
	}
}

// withContent gives a childless element the nodes that content parses to inside it. It returns nil if it cannot.
func withContent(n *html.Node, content []byte) *html.Node {
	if bytes.IndexByte(content, '<') < 0 && n.DataAtom != atom.Script { // as is usual, and spares a parser
		n.AppendChild(textNode(html.UnescapeString(string(content))))
		return n
	}
	children, err := html.ParseFragment(bytes.NewReader(content), n)
	if err != nil {
		return nil
	}
	for _, child := range children {
		n.AppendChild(child)
	}
	return n
}
