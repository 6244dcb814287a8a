package jsondoc

import (
	"regexp"
	"slices"

	rfc "github.com/theory/jsonpath/spec"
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
