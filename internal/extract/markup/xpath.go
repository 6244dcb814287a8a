package markup

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// An XPath is a compiled XPath 1.0 expression. It is safe for concurrent use.
type XPath struct {
	compiled sync.Pool // an xpath.Expr keeps state while it runs
}

// CompileXPath compiles an expression.
func CompileXPath(expr string) (*XPath, error) {
	if _, err := xpath.Compile(expr); err != nil {
		return nil, err
	}
	return &XPath{sync.Pool{New: func() any { return xpath.MustCompile(expr) }}}, nil
}

// Select calls yield with each node that x selects, until it returns false. The root of the
// expression is from. An attribute, or a computed string, number or truth, comes as a text node.
func (x *XPath) Select(from *html.Node, isXML bool, yield func(*html.Node) bool) (err error) {
	defer func() {
		if r := recover(); r != nil { // how the library reports a function's bad argument
			err = fmt.Errorf("xpath: %v", r)
		}
	}()
	expr := x.compiled.Get().(*xpath.Expr)
	switch result := expr.Evaluate(&navigator{*htmlquery.CreateXPathNavigator(from), isXML}).(type) {
	case *xpath.NodeIterator:
		for more := true; more && result.MoveNext(); {
			more = yield(result.Current().(*navigator).node())
		}
	case string:
		if result != "" { // which is all that string() says of a missing node
			yield(textNode(result))
		}
	case float64:
		if !math.IsNaN(result) {
			yield(textNode(strconv.FormatFloat(result, 'f', -1, 64)))
		}
	case bool:
		yield(textNode(strconv.FormatBool(result)))
	}
	x.compiled.Put(expr)
	return nil
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// A navigator gives XML's names as [ParseXML] kept them.
type navigator struct {
	htmlquery.NodeNavigator
	isXML bool
}

func (n *navigator) node() *html.Node {
	if n.NodeType() != xpath.AttributeNode {
		return n.Current()
	}
	attr := textNode(n.Value())
	attr.Parent = n.Current()
	return attr
}

func (n *navigator) name() (prefix, local string) {
	name := n.NodeNavigator.LocalName()
	if !n.isXML {
		return "", name
	}
	if n.NodeType() == xpath.ElementNode {
		name = n.Current().Namespace
	} else {
		for _, a := range n.Current().Attr {
			if a.Key == name {
				name = a.Namespace
			}
		}
	}
	if prefix, local, ok := strings.Cut(name, ":"); ok {
		return prefix, local
	}
	return "", name
}

func (n *navigator) Prefix() string {
	prefix, _ := n.name()
	return prefix
}

func (n *navigator) LocalName() string {
	_, local := n.name()
	return local
}

func (n *navigator) Copy() xpath.NodeNavigator {
	clone := *n
	return &clone
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	return n.NodeNavigator.MoveTo(&other.(*navigator).NodeNavigator)
}
