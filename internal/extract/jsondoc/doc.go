// Package jsondoc reads JSON documents with JSONPath, keeping each number's text,
// and finds the members of a document that no path reads.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/valyala/fastjson"
)

const (
	// maxValues keeps a parsed document under about 400 MB. Usual JSON has this many in 60 MB.
	maxValues = 4_000_000
	// maxPooled is the largest document whose memory is kept for the next one.
	maxPooled = 4 << 20
)

// A Doc is a parsed document. It is not safe for concurrent use.
type Doc struct {
	parser  fastjson.Parser
	root    *fastjson.Value
	size    int
	generic map[*fastjson.Value]any // the containers that filters have looked at
}

var docs = sync.Pool{New: func() any { return new(Doc) }}

// Parse reads a document in UTF-8. It keeps no reference to text.
func Parse(text []byte) (*Doc, error) {
	if len(text) > maxValues && bytes.Count(text, []byte(",")) > maxValues {
		return nil, fmt.Errorf("the JSON has more than %d values", maxValues)
	}
	d := docs.Get().(*Doc)
	root, err := d.parser.ParseBytes(text)
	if err != nil {
		// The library names every container around the fault.
		return nil, errors.New("the JSON cannot be parsed: " + errorContext.ReplaceAllString(err.Error(), ""))
	}
	d.root, d.size = root, len(text)
	return d, nil
}

var (
	errorContext = regexp.MustCompile(`cannot parse [a-zA-Z ]+: `)
	literalStart = regexp.MustCompile(`(?:^|[=(]|<!--|CDATA\[)\s*[{\[]`)
)

// maxLiterals bounds the tries in a script that is mostly code.
const maxLiterals = 8

// ParseEmbedded reads the first JSON object or array in a script such as
// "window.data = {...};". It returns nil if there is none.
func ParseEmbedded(script []byte) *Doc {
	if d, err := Parse(script); err == nil {
		return d
	}
	for _, at := range literalStart.FindAllIndex(script, maxLiterals) {
		var literal json.RawMessage
		if json.NewDecoder(bytes.NewReader(script[at[1]-1:])).Decode(&literal) == nil {
			d, _ := Parse(literal)
			return d
		}
	}
	return nil
}

// Close frees d for reuse. Its nodes must not be used again.
func (d *Doc) Close() {
	if d.size <= maxPooled {
		d.root, d.generic = nil, nil
		docs.Put(d)
	}
}

// Root returns the document's value.
func (d *Doc) Root() Node { return Node{doc: d, value: d.root} }

// A Kind is one of JSON's types.
type Kind = fastjson.Type

// The kinds.
const (
	Null   = fastjson.TypeNull
	Object = fastjson.TypeObject
	Array  = fastjson.TypeArray
	String = fastjson.TypeString
	Number = fastjson.TypeNumber
	True   = fastjson.TypeTrue
	False  = fastjson.TypeFalse
)

// A Node is a value in a document. The zero Node is none.
type Node struct {
	doc   *Doc
	value *fastjson.Value
	owner *Node // the nearest enclosing object
}

// IsZero reports whether n is no value at all.
func (n Node) IsZero() bool { return n.value == nil }

// A Place identifies an object or array, however it was reached.
type Place struct{ value *fastjson.Value }

// Place returns n's place.
func (n Node) Place() Place { return Place{n.value} }

// Kind returns n's type.
func (n Node) Kind() Kind { return n.value.Type() }

// IsContainer reports whether n is an object or an array.
func (n Node) IsContainer() bool { return n.Kind() == Object || n.Kind() == Array }

// Up returns the nearest object that encloses n, or the zero Node.
func (n Node) Up() Node {
	if n.owner == nil {
		return Node{}
	}
	return *n.owner
}

// Text returns a string's content, or any other value's JSON.
func (n Node) Text() string {
	if n.Kind() == String {
		return string(n.value.GetStringBytes())
	}
	return n.JSON()
}

// JSON returns n as compact JSON, with its numbers as they were written.
func (n Node) JSON() string { return string(appendJSON(nil, n.value)) }

// Int returns the value of a number that is written as a 64-bit integer.
func (n Node) Int() (int64, bool) {
	i, err := n.value.Int64()
	return i, err == nil
}

// Children returns an object's members with their names, or an array's elements with none.
func (n Node) Children() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		more, owner := true, n.ownerOfChildren()
		eachChild(n.value, func(name []byte, v *fastjson.Value) {
			more = more && yield(string(name), Node{n.doc, v, owner})
		})
	}
}

func (n Node) ownerOfChildren() *Node {
	if n.Kind() == Object {
		return new(n)
	}
	return n.owner
}

func eachChild(v *fastjson.Value, visit func(name []byte, child *fastjson.Value)) {
	v.GetObject().Visit(visit)
	for _, child := range v.GetArray() {
		visit(nil, child)
	}
}

// appendJSON stands in for the library's MarshalTo, which quotes strings as Go does.
func appendJSON(out []byte, v *fastjson.Value) []byte {
	brackets := "[]"
	switch v.Type() {
	case Array:
	case Object:
		brackets = "{}"
	case String:
		return appendString(out, string(v.GetStringBytes()))
	default:
		return v.MarshalTo(out)
	}
	out = append(out, brackets[0])
	start := len(out)
	eachChild(v, func(name []byte, child *fastjson.Value) {
		if len(out) > start {
			out = append(out, ',')
		}
		if v.Type() == Object {
			out = append(appendString(out, string(name)), ':')
		}
		out = appendJSON(out, child)
	})
	return append(out, brackets[1])
}

func appendString(out []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), s...), '"')
	}
	buf := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}
