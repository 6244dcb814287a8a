package jsondoc

import (
	"slices"
)

// A Stray is a member that no shape reads.
type Stray struct {
	Path  string // from the document's root, with * for every index and id
	Name  string // "" if it is an id
	Value Node
	Shape int     // the shape whose row is the nearest around it, or -1
	InRow string  // the path from that row
	Rows  []Place // every such row that has it, if the search asks
}

// A Search looks for the members that none of its shapes reads.
type Search struct {
	Shapes []*Shape
	Limit  int
	// In JSON-LD, keywords such as @type are never strays, and each item of a graph or of
	// an outermost array is also read as if it were the whole document.
	IsJSONLD bool
	WithRows bool
}

// Strays returns the topmost such members below n, once for each path.
func (s Search) Strays(n Node) []Stray {
	w := walker{Search: s, path: append(make([]byte, 0, 128), '$')}
	w.enterRoots()
	w.visit(n.value, 0, row{shape: -1}, true)
	return w.strays
}

// A walker runs the shapes over a document as one automaton.
type walker struct {
	Search

	states []state // a stack: the states of each open container, the innermost last
	path   []byte
	strays []Stray
	seen   map[string]int // places in strays
	last   int            // the place of the one that was met last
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
	for i, s := range w.Shapes {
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
func (w *walker) visit(v value, from int, in row, outermost bool) (read bool) {
	to, pathLen := len(w.states), len(w.path)
	for _, s := range slices.Backward(w.states[from:]) {
		if s.whole {
			return true
		}
		if s.isRow {
			in = row{s.root, pathLen, Place{v}}
		}
	}
	isObject := v.Kind() == Object
	for name, child := range v.children {
		if isObject {
			read = w.member(name, child, from, in) || read
		} else {
			read = w.element(child, from, in, outermost) || read
		}
		w.states, w.path = w.states[:to], w.path[:pathLen]
	}
	return read
}

func (w *walker) element(v value, from int, in row, outermost bool) (read bool) {
	to := len(w.states)
	for _, s := range w.states[from:to] {
		read = read || s.anyElement != nil
		w.advance(to, s, s.anyElement)
		if w.IsJSONLD && !outermost { // any property may be one value or a list of them
			w.enter(to, s)
		}
	}
	if w.IsJSONLD && outermost {
		w.enterRoots()
	}
	w.path = append(w.path, "[*]"...)
	return w.visit(v, to, in, false) || read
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

func (w *walker) member(name []byte, v value, from int, in row) (read bool) {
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
	isGraph := w.IsJSONLD && string(name) == "@graph"
	if w.IsJSONLD && !isGraph && len(name) > 0 && name[0] == '@' {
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

func (w *walker) report(name []byte, v value, in row) {
	i, known := w.last+1, true // rows are alike, so their strays tend to come in one order
	if i >= len(w.strays) || w.strays[i].Path != string(w.path) {
		i, known = w.seen[string(w.path)]
	}
	if !known {
		if i = len(w.strays); i >= w.Limit {
			return
		}
		w.add(name, v, in)
	}
	w.last = i
	if s := &w.strays[i]; w.WithRows && (!known || s.Rows[len(s.Rows)-1] != in.place) {
		s.Rows = append(s.Rows, in.place)
	}
}

// usualStrays is about how many members an API has that a spec has no use for.
const usualStrays = 32

func (w *walker) add(name []byte, v value, in row) {
	s := Stray{Path: string(w.path), Name: string(name), Value: Node{value: v}, Shape: in.shape}
	if in.shape >= 0 {
		s.InRow = "$" + s.Path[in.pathLen:]
	}
	if w.seen == nil {
		w.seen, w.strays = make(map[string]int, usualStrays), make([]Stray, 0, usualStrays)
	}
	w.seen[s.Path] = len(w.strays)
	w.strays = append(w.strays, s)
}
