package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml/token"
)

type shape int

const (
	absent shape = iota // not written, or null
	scalar
	list
	mapping
)

// A node is a YAML value that knows where it was written. Its readers return a zero value on a fault and
// note the first one, so that the code which reads a spec has no error to check until the end.
type node struct {
	shape    shape
	value    string
	children []node
	size     int // in bytes, with aliases written out

	key, path string
	at, keyAt *token.Token
	*faults
}

type faults struct{ first *Error }

func (f *faults) err() error {
	if f.first == nil {
		return nil
	}
	return f.first
}

func (n node) fail(format string, args ...any) {
	if n.first != nil {
		return
	}
	n.first = errorAt(n.at, format, args...)
	if n.path != "" {
		n.first.Message = n.path + ": " + n.first.Message
	}
}

// check notes err, if there is one, as a fault at n.
func (n node) check(err error) {
	if err != nil {
		n.fail("%v", err)
	}
}

func (n node) present() bool { return n.shape != absent }

// required returns n, and notes a fault if it was left out.
func (n node) required() node {
	if !n.present() || n.shape == scalar && n.value == "" {
		n.fail("this key is required")
	}
	return n
}

// name returns the key under which n was written, as a node.
func (n node) name() node {
	return node{shape: scalar, value: n.key, path: n.path, at: n.keyAt, faults: n.faults}
}

// entries returns the values of a mapping whose keys the operator chooses.
func (n node) entries() []node {
	if n.shape != mapping {
		if n.present() {
			n.fail("expected keys with values, as in {key: value}; note the space after the colon")
		}
		return nil
	}
	entries := slices.Clone(n.children)
	for i := range entries {
		entries[i].path = n.pathTo(entries[i].key)
	}
	return entries
}

func (n node) pathTo(key string) string { return strings.TrimPrefix(n.path+"."+key, ".") }

// allow notes a fault unless n is absent, or a mapping with only these keys.
func (n node) allow(keys ...string) {
	for _, e := range n.entries() {
		if slices.Contains(keys, e.key) {
			continue
		}
		n.at = e.keyAt
		if guess, near := nearest(e.key, keys); near {
			n.fail("unknown key %q; did you mean %q?", e.key, guess)
		} else {
			n.fail("unknown key %.60q; the nearest known key is %q, out of: %s", e.key, guess, strings.Join(keys, ", "))
		}
		return
	}
}

// nearest returns the known word that is most like word, and whether it is near enough to be what was meant.
func nearest(word string, known []string) (guess string, near bool) {
	word = strings.ToLower(word[:min(len(word), 60)])
	distance := func(k string) int { return levenshtein.ComputeDistance(word, k) }
	guess = slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return guess, distance(guess) <= 2
}

// get returns the value of a key. One that was left out has the position of n.
func (n node) get(key string) node {
	v := node{at: n.at, faults: n.faults}
	if i := slices.IndexFunc(n.children, func(c node) bool { return c.key == key }); i >= 0 {
		v = n.children[i]
	}
	v.path = n.pathTo(key)
	return v
}

// list returns the items of a list. A lone value is a list of one.
func (n node) list() []node {
	if n.shape != list {
		if n.present() {
			return []node{n}
		}
		return nil
	}
	items := slices.DeleteFunc(slices.Clone(n.children), func(item node) bool { return !item.present() })
	for i := range items {
		items[i].path = n.path
	}
	return items
}

// each reads every item of a list.
func each[T any](n node, read func(node) T) []T {
	var all []T
	for _, item := range n.list() {
		all = append(all, read(item))
	}
	return all
}

// optional reads a value that may be left out.
func optional[T any](n node, read func(node) T) *T {
	if !n.present() {
		return nil
	}
	return new(read(n))
}

// byKey reads every value of a mapping.
func byKey[T any](n node, read func(node) T) map[string]T {
	entries := n.entries()
	if len(entries) == 0 {
		return nil
	}
	all := make(map[string]T, len(entries))
	for _, e := range entries {
		all[e.key] = read(e)
	}
	return all
}

func (n node) text() string {
	if n.shape == list || n.shape == mapping {
		n.fail("expected one value; if this is text with [, { or a colon in it, put it in quotes")
	}
	return n.value
}

// parsed reads a scalar with parse, or returns otherwise if it was left out.
func parsed[T any](n node, otherwise T, parse func(string) (T, error)) T {
	if !n.present() || n.first != nil {
		return otherwise
	}
	v, err := parse(n.text())
	n.check(err)
	return v
}

// checked reads text that must pass a check.
func (n node) checked(check func(string) error) string {
	return parsed(n, "", func(s string) (string, error) { return s, check(s) })
}

func (n node) boolean(otherwise bool) bool {
	return parsed(n, otherwise, func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, fmt.Errorf("expected true or false, not %q", s)
	})
}

func integer[T int | int64](n node, otherwise, least, most T) T {
	return parsed(n, otherwise, func(s string) (T, error) {
		v, err := strconv.ParseInt(strings.ReplaceAll(s, "_", ""), 10, 64)
		switch {
		case err != nil:
			return 0, fmt.Errorf("expected a whole number, not %q", s)
		case v < int64(least):
			return 0, fmt.Errorf("must be at least %d", least)
		case v > int64(most):
			return 0, fmt.Errorf("must be at most %d", most)
		}
		return T(v), nil
	})
}

// oneOf reads one of the choices, in any case.
func oneOf[T ~string](n node, otherwise T, choices ...T) T {
	return parsed(n, otherwise, func(s string) (T, error) {
		for _, c := range choices {
			if strings.EqualFold(s, string(c)) {
				return c, nil
			}
		}
		return otherwise, fmt.Errorf("expected one of %v, not %q", choices, s)
	})
}
