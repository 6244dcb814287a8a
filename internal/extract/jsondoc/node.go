package jsondoc

import (
	"bytes"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is one of JSON's types.
type Kind = jsontext.Kind

// The kinds.
const (
	Null   = jsontext.KindNull
	Object = jsontext.KindBeginObject
	Array  = jsontext.KindBeginArray
	String = jsontext.KindString
	Number = jsontext.KindNumber
	True   = jsontext.KindTrue
	False  = jsontext.KindFalse
)

// A Node is a value in a document, and the way to it. The zero Node is none.
type Node struct {
	value
	owner *Node // the nearest enclosing object
}

// A Place identifies an object or array, however it was reached.
type Place struct{ value value }

// Place returns n's place.
func (n Node) Place() Place { return Place{n.value} }

// Up returns the nearest object that encloses n, or the zero Node.
func (n Node) Up() Node {
	if n.owner == nil {
		return Node{}
	}
	return *n.owner
}

// Children returns an object's members with their names, or an array's elements with none.
func (n Node) Children() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		owner := n.owner
		if n.Kind() == Object {
			owner = new(n)
		}
		for name, child := range n.children {
			if !yield(string(name), Node{child, owner}) {
				return
			}
		}
	}
}

// A value is one span of a document.
type value struct {
	doc *Doc
	at  uint32
}

// IsZero reports whether v is no value at all.
func (v value) IsZero() bool { return v.doc == nil }

// Kind returns v's type.
func (v value) Kind() Kind {
	if first := v.doc.text[v.doc.spans[v.at].start]; first == '"' || first > '9' {
		return Kind(first)
	}
	return Number
}

// IsContainer reports whether v is an object or an array.
func (v value) IsContainer() bool { return v.Kind() == Object || v.Kind() == Array }

// Text returns a string's content, or any other value's JSON.
func (v value) Text() string {
	if v.Kind() == String {
		return string(v.unquoted())
	}
	return v.JSON()
}

// JSON returns v as compact JSON, with its numbers as they were written.
func (v value) JSON() string {
	if v.Kind() != String && !v.IsContainer() {
		return string(v.raw())
	}
	compact, _ := jsontext.AppendFormat(nil, v.raw(), asBrowsers...) // it has been checked
	return string(compact)
}

// Int returns the value of a number that is written as a 64-bit integer.
func (v value) Int() (int64, bool) {
	i, err := strconv.ParseInt(string(v.raw()), 10, 64)
	return i, err == nil
}

func (v value) raw() []byte {
	s := v.doc.spans[v.at]
	return v.doc.text[s.start:s.end]
}

func (v value) unquoted() []byte {
	raw := v.raw()
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // half a character is replaced
	return text
}

// children yields an object's members with their names, or an array's elements with none.
func (v value) children(yield func(name []byte, child value) bool) {
	spans, isObject := v.doc.spans, v.Kind() == Object
	for at := v.at + 1; at < spans[v.at].next; at = spans[at].next {
		var name []byte
		if isObject {
			name, at = value{v.doc, at}.unquoted(), at+1
		}
		if !yield(name, value{v.doc, at}) {
			return
		}
	}
}

// member returns an object's first member of that name, or the zero value.
func (v value) member(wanted string) value {
	if v.Kind() == Object {
		for name, child := range v.children {
			if string(name) == wanted {
				return child
			}
		}
	}
	return value{}
}

// element returns an array's element, counted from the end if i is negative, or the zero value.
func (v value) element(i int) value {
	if i < 0 {
		i += len(v.elements())
	}
	if v.Kind() == Array {
		for _, child := range v.children {
			if i == 0 {
				return child
			}
			i--
		}
	}
	return value{}
}

func (v value) elements() (all []value) {
	if v.Kind() == Array {
		for _, child := range v.children {
			all = append(all, child)
		}
	}
	return all
}
