package jsondoc

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	rfc "github.com/theory/jsonpath/spec"
)

// A Path is a JSONPath query (RFC 9535). The nil Path selects the node that it starts from.
// The library parses it and judges its filters; it is run here because the library
// needs a document as maps, which cost more to build than all the rest of a page.
type Path []*rfc.Segment

// Compile parses a query.
func Compile(query string) (Path, error) {
	parsed, err := jsonpath.Parse(query)
	if err != nil {
		return nil, err
	}
	return parsed.Query().Segments(), nil
}

// Select calls yield with each node that p selects, until it returns false. The query's $ is from.
func (p Path) Select(from *Node, yield func(Node) bool) {
	if len(p) == 0 {
		yield(*from)
		return
	}
	q := query{root: from.value, yield: yield}
	q.apply(p, from)
}

// IsSingular reports whether p can select at most one node.
func (p Path) IsSingular() bool { return rfc.Query(true, p...).Singular() != nil }

// One returns the node that a singular path selects, or the zero Node. It costs far less than Select.
func (p Path) One(from *Node) Node {
	if len(p) == 0 {
		return *from
	}
	v := child(from.value, p[0].Selectors()[0])
	if v.IsZero() {
		return Node{}
	}
	n := Node{v, from.owner}
	if from.Kind() == Object {
		n.owner = from
	}
	if len(p) == 1 {
		return n
	}
	return p[1:].One(new(n))
}

// child returns what a name or an index selects in v, or the zero value.
func child(v value, selector rfc.Selector) value {
	if name, ok := selector.(rfc.Name); ok {
		return v.member(string(name))
	}
	return v.element(int(selector.(rfc.Index)))
}

type query struct {
	root  value
	yield func(Node) bool
	done  bool
}

// apply runs the segments of p, of which there is at least one, on n.
func (q *query) apply(p Path, n *Node) {
	owner := n.owner
	if n.Kind() == Object {
		owner = n
	}
	step := func(rest Path, v value) {
		switch {
		case v.IsZero() || q.done:
		case len(rest) == 0:
			q.done = !q.yield(Node{v, owner})
		case v.IsContainer():
			q.apply(rest, &Node{v, owner})
		}
	}
	for _, selector := range p[0].Selectors() {
		q.choose(selector, n, func(v value) { step(p[1:], v) })
	}
	if p[0].IsDescendant() {
		for _, v := range n.children {
			step(p, v)
		}
	}
}

func (q *query) choose(selector rfc.Selector, n *Node, take func(value)) {
	switch s := selector.(type) {
	case rfc.Name, rfc.Index:
		take(child(n.value, selector))
	case rfc.SliceSelector:
		elements := n.elements()
		lower, upper := s.Bounds(len(elements))
		for i := lower; s.Step() > 0 && i < upper; i += s.Step() {
			take(elements[i])
		}
		for i := upper; s.Step() < 0 && i > lower; i += s.Step() {
			take(elements[i])
		}
	case rfc.WildcardSelector:
		for _, v := range n.children {
			take(v)
		}
	case *rfc.FilterSelector:
		q.filter(s, n, take)
	}
}

// filterMember matches the start of an operand that stays within one member, as the library prints it.
var filterMember = regexp.MustCompile(`@\["([^"\\]*)"\]`)

// filter makes maps of only what s can read: usually one member of each child, and not the whole document.
func (q *query) filter(s *rfc.FilterSelector, n *Node, take func(value)) {
	text := s.String()
	var root any
	if strings.Contains(text, "$") {
		root = q.root.asGeneric()
	}
	operands := filterMember.FindAllStringSubmatch(text, -1)
	view := func(v value) any {
		if v.Kind() != Object || len(operands) != strings.Count(text, "@") {
			return v.asGeneric()
		}
		members := map[string]any{}
		for _, operand := range operands {
			if member := v.member(operand[1]); !member.IsZero() {
				members[operand[1]] = member.asGeneric()
			}
		}
		return members
	}
	for _, v := range n.children {
		if s.Eval(view(v), root) {
			take(v)
		}
	}
}

// asGeneric returns v as encoding/json would decode it.
func (v value) asGeneric() any {
	if known, ok := v.doc.generic[v]; ok {
		return known
	}
	var container any
	switch v.Kind() {
	case Null:
		return nil
	case True, False:
		return v.Kind() == True
	case Number:
		return json.Number(v.raw())
	case String:
		return v.Text()
	case Object:
		members := map[string]any{}
		for name, child := range v.children {
			members[string(name)] = child.asGeneric()
		}
		container = members
	default:
		elements := []any{}
		for _, child := range v.children {
			elements = append(elements, child.asGeneric())
		}
		container = elements
	}
	if v.doc.generic == nil {
		v.doc.generic = map[value]any{}
	}
	v.doc.generic[v] = container
	return container
}

// Member returns the step of a path that selects the named member, such as .id or ["a b"].
func Member(name string) string { return string(appendMember(nil, []byte(name))) }

func appendMember(path, name []byte) []byte {
	plain := len(name) > 0
	for i, c := range name {
		plain = plain && (c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' || i > 0 && '0' <= c && c <= '9')
	}
	if plain {
		return append(append(path, '.'), name...)
	}
	path, _ = jsontext.AppendQuote(append(path, '['), name) // what is not UTF-8 is replaced
	return append(path, ']')
}

var idPattern = regexp.MustCompile(`^-?\d+$|\d{4}|^[[:xdigit:]-]{16,}$|@.+\.|^https?://`)

// IsID reports whether a member's name looks like data, as the keys of a map do, and not like a field's.
func IsID[T string | []byte](name T) bool {
	digits, isAddress := 0, false
	for i := range len(name) {
		if c := name[i]; '0' <= c && c <= '9' {
			digits++
		} else if c == '@' || c == '/' {
			isAddress = true
		}
	}
	return (digits >= 4 || digits > 0 && name[0] <= '9' || isAddress) && idPattern.MatchString(string(name))
}
