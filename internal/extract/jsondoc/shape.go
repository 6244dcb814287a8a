package jsondoc

import (
	"regexp"
	"slices"

	rfc "github.com/theory/jsonpath/spec"
	"github.com/valyala/fastjson"
)

// A Shape is the set of places in a document that some paths read. The zero Shape has none.
// An index or a filter stands for all of a container's children, which are taken to be alike.
type Shape struct {
	members    map[string]*Shape
	anyMember  *Shape
	anyElement *Shape
	anyDepth   *Shape // applies here and at every place below
	whole      bool   // all that is here and below is read
	isRow      bool
}

// Declare adds what field selects, with all below it. It starts up enclosing objects above what row selects.
func (s *Shape) Declare(row Path, up int, field Path) {
	for _, start := range climb(row, up) {
		s.extend(slices.Concat(start, field), func(end *Shape) { end.whole = true })
	}
}

// DeclareRows adds what row selects, but nothing below it.
func (s *Shape) DeclareRows(row Path) {
	s.extend(row, func(end *Shape) { end.isRow = true })
}

// climb returns the paths that may lead to the object that is up levels above what p selects.
// There can be several, as only a document tells whether a wildcard runs over an object or an array.
func climb(p Path, up int) (starts []Path) {
	least, most := 0, 0 // objects left so far
	for end := len(p); least <= up; end-- {
		if up <= most && (up > 0 || end == len(p)) {
			starts = append(starts, p[:end])
		}
		if end == 0 {
			break
		}
		switch p[end-1].Selectors()[0].(type) {
		case rfc.Name:
			least, most = least+1, most+1
		case rfc.WildcardSelector, *rfc.FilterSelector:
			most++
		}
	}
	return starts
}

// filterOperand matches what a filter reads from its current node, as the library prints it.
var filterOperand = regexp.MustCompile(`@((?:\["(?:[^"\\]|\\.)*"\])+)`)

func (s *Shape) extend(p Path, mark func(*Shape)) {
	if len(p) == 0 {
		mark(s)
		return
	}
	if p[0].IsDescendant() {
		s = grow(&s.anyDepth)
	}
	for _, selector := range p[0].Selectors() {
		switch sel := selector.(type) {
		case rfc.Name:
			if s.members == nil {
				s.members = map[string]*Shape{}
			}
			next := s.members[string(sel)]
			s.members[string(sel)] = grow(&next)
			next.extend(p[1:], mark)
		case rfc.Index, rfc.SliceSelector:
			grow(&s.anyElement).extend(p[1:], mark)
		default:
			for _, next := range []*Shape{grow(&s.anyElement), grow(&s.anyMember)} {
				next.extend(p[1:], mark)
				for _, m := range filterOperand.FindAllStringSubmatch(sel.String(), -1) {
					if operand, err := Compile("$" + m[1]); err == nil {
						next.Declare(nil, 0, operand)
					}
				}
			}
		}
	}
}

func grow(s **Shape) *Shape {
	if *s == nil {
		*s = new(Shape)
	}
	return *s
}

// A Stray is a member that no shape reads.
type Stray struct {
	Path  string // from the document's root, with * for every index and id
	Name  string // "" if it is an id
	Value Node
	Shape int    // the shape whose row is the nearest around it, or -1
	InRow string // the path from that row
}

// Strays returns up to limit members below n that none of the shapes reads: the topmost
// ones, once for each path. In JSON-LD, keywords such as @type are never strays, and each
// item of a graph or of an outermost array is also read as if it were the whole document.
func Strays(n Node, shapes []*Shape, isJSONLD bool, limit int) []Stray {
	w := walker{doc: n.doc, shapes: shapes, isJSONLD: isJSONLD, limit: limit, path: append(make([]byte, 0, 128), '$')}
	w.enterRoots()
	w.visit(n.value, 0, row{shape: -1}, true)
	return w.strays
}

// A walker runs the shapes over a document as one automaton.
type walker struct {
	doc      *Doc
	shapes   []*Shape
	isJSONLD bool
	limit    int

	states []state // a stack: the states of each open container, the innermost last
	path   []byte
	strays []Stray
	seen   map[string]bool
}

type state struct {
	*Shape
	root    int  // the index of the shape that it is part of
	roaming bool // it is an anyDepth, and stays in force below
}

type row struct{ shape, pathLen int }

func (w *walker) enterRoots() {
	for i, s := range w.shapes {
		w.enter(len(w.states), state{Shape: s, root: i})
	}
}

// enter adds s to the states that start at from.
func (w *walker) enter(from int, s state) {
	if !s.roaming || !slices.Contains(w.states[from:], s) {
		w.states = append(w.states, s)
	}
	if s.anyDepth != nil {
		w.enter(from, state{s.anyDepth, s.root, true})
	}
}

// visit looks below v, whose states start at from. It reports whether anything there is read.
func (w *walker) visit(v *fastjson.Value, from int, in row, outermost bool) (read bool) {
	to, pathLen := len(w.states), len(w.path)
	for _, s := range slices.Backward(w.states[from:]) {
		if s.whole {
			return true
		}
		if s.isRow {
			in = row{s.root, pathLen}
		}
	}
	v.GetObject().Visit(func(name []byte, child *fastjson.Value) {
		read = w.member(name, child, from, in) || read
		w.states, w.path = w.states[:to], w.path[:pathLen]
	})
	for _, child := range v.GetArray() {
		for _, s := range w.states[from:to] {
			read = read || s.anyElement != nil
			w.advance(to, s, s.anyElement)
			if w.isJSONLD && !outermost { // any property may be one value or a list of them
				w.enter(to, s)
			}
		}
		if w.isJSONLD && outermost {
			w.enterRoots()
		}
		w.path = append(w.path, "[*]"...)
		read = w.visit(child, to, in, false) || read
		w.states, w.path = w.states[:to], w.path[:pathLen]
	}
	return read
}

// advance adds the states that s has in a child.
func (w *walker) advance(from int, s state, next *Shape) {
	if next != nil {
		w.enter(from, state{Shape: next, root: s.root})
	}
	if s.roaming {
		w.enter(from, s)
	}
}

func (w *walker) member(name []byte, v *fastjson.Value, from int, in row) (read bool) {
	to, named, wild := len(w.states), false, false
	for _, s := range w.states[from:to] {
		next := s.members[string(name)]
		if next != nil && next.whole {
			return true
		}
		named, wild = named || next != nil, wild || s.anyMember != nil && !s.roaming
		w.advance(to, s, next)
		w.advance(to, s, s.anyMember)
	}
	isGraph := w.isJSONLD && string(name) == "@graph"
	if w.isJSONLD && !isGraph && len(name) > 0 && name[0] == '@' {
		return false
	}
	if !named && (wild || IsID(string(name))) {
		w.path, name = append(w.path, ".*"...), nil
	} else {
		w.path = appendMember(w.path, name)
	}
	before := len(w.strays)
	if len(w.states) > to || isGraph {
		read = w.visit(v, to, in, isGraph)
	}
	if read || named || wild || isGraph {
		return true
	}
	for _, below := range w.strays[before:] { // a roaming state found nothing there, so this member stands for it all
		delete(w.seen, below.Path)
	}
	w.strays = w.strays[:before]
	w.report(name, v, in)
	return false
}

func (w *walker) report(name []byte, v *fastjson.Value, in row) {
	if len(w.strays) >= w.limit || w.seen[string(w.path)] {
		return
	}
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	s := Stray{Path: string(w.path), Name: string(name), Value: Node{doc: w.doc, value: v}, Shape: in.shape}
	if in.shape >= 0 {
		s.InRow = "$" + s.Path[in.pathLen:]
	}
	w.seen[s.Path] = true
	w.strays = append(w.strays, s)
}
