package jsondoc

import (
	"slices"

	"github.com/valyala/fastjson"
)

// A Stray is a member that no shape reads.
type Stray struct {
	Path  string // from the document's root, with * for every index and id
	Name  string // "" if it is an id
	Value Node
	Shape int     // the shape whose row is the nearest around it, or -1
	InRow string  // the path from that row
	Rows  []Place // every such row that has it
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
	seen   map[string]int // places in strays
}

type state struct {
	*Shape
	root    int  // the index of the shape that it is part of
	roaming bool // it is an anyDepth, and stays in force below
}

type row struct {
	shape, pathLen int
	place          Place
}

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
			in = row{s.root, pathLen, Place{v}}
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
	if !named && (wild || IsID(name)) {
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
	if i, ok := w.seen[string(w.path)]; ok {
		if s := &w.strays[i]; s.Rows[len(s.Rows)-1] != in.place {
			s.Rows = append(s.Rows, in.place)
		}
		return
	}
	if len(w.strays) >= w.limit {
		return
	}
	s := Stray{Path: string(w.path), Name: string(name), Value: Node{doc: w.doc, value: v}, Shape: in.shape, Rows: []Place{in.place}}
	if in.shape >= 0 {
		s.InRow = "$" + s.Path[in.pathLen:]
	}
	if w.seen == nil {
		w.seen = map[string]int{}
	}
	w.seen[s.Path] = len(w.strays)
	w.strays = append(w.strays, s)
}
