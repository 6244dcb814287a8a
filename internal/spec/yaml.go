package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize     = 1 << 20     // a spec is stored as one document; long lists belong in seeds_file
	maxExpanded = 4 * maxSize // with its aliases written out
	maxNesting  = 32          // the deepest key of a spec is at level 6
	maxIndent   = 256         // bounds the nesting of "- - - -", which has no brackets to count
	maxKeys     = 10_000      // ten times the fields of the widest API; the YAML parser's time grows with their square
)

// An Error is a fault in a spec. It never quotes a value that may be a secret.
type Error struct {
	Line, Column int // from 1
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

func errorAt(t *token.Token, format string, args ...any) *Error {
	e := &Error{Line: 1, Column: 1, Message: fmt.Sprintf(format, args...)}
	if t != nil {
		e.Line, e.Column = max(1, t.Position.Line), max(1, t.Position.Column)
	}
	return e
}

// plainText returns source as UTF-8 with no byte order mark and with Unix line ends.
func plainText(source []byte) (string, error) {
	if len(source) > maxSize {
		return "", errorAt(nil, "the spec is larger than %d bytes; put long lists in seeds_file or feeds_file", maxSize)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(source))
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errorAt(nil, "the spec is not text in UTF-8; save it with that encoding")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

// parseYAML returns the one document in text, with its aliases resolved.
func parseYAML(text string) (node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkLimits(tokens); err != nil {
		return node{}, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return node{}, syntaxError(text, err)
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch {
	case len(docs) == 0:
		return node{}, errorAt(nil, "the spec is empty; it needs a name and a source of URLs, such as seeds")
	case len(docs) > 1:
		return node{}, errorAt(docs[1].Body.GetToken(), "a file holds one spec; move this one to a file of its own")
	}
	b := builder{anchors: map[string]node{}, faults: new(faults)}
	root := b.build(docs[0].Body, 0)
	return root, root.err()
}

// checkLimits refuses what would be costly to parse.
func checkLimits(tokens token.Tokens) error {
	depth, keys := 0, 0
	for _, t := range tokens {
		switch t.Type { //nolint:exhaustive // the rest add no structure
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(0, depth-1)
		case token.MappingValueType:
			keys++
		}
		opensBlock := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		switch {
		case depth > maxNesting, opensBlock && t.Position.Column > maxIndent:
			return errorAt(t, "the spec is nested more than %d levels deep", maxNesting)
		case keys > maxKeys:
			return errorAt(t, "the spec has more than %d keys", maxKeys)
		}
	}
	return nil
}

func syntaxError(text string, err error) *Error {
	e := errorAt(nil, "not valid YAML")
	if cause, ok := errors.AsType[yaml.Error](err); ok {
		e = errorAt(cause.GetToken(), "not valid YAML: %s", cause.GetMessage())
	}
	lines := strings.Split(text, "\n")
	line := lines[min(e.Line, len(lines))-1]
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		e.Message = "this line is indented with a tab; YAML needs spaces"
	case strings.ContainsAny(line, `$\*@`):
		e.Message += "; put 'single quotes' around a pattern, a selector or a ${VARIABLE}"
	}
	return e
}

// A builder turns the parser's syntax tree into nodes.
type builder struct {
	anchors map[string]node
	faults  *faults
}

func (b builder) build(from ast.Node, depth int) node {
	n := node{faults: b.faults, size: 1}
	if from == nil {
		return n
	}
	n.at = from.GetToken()
	if depth > maxNesting {
		n.fail("the spec is nested more than %d levels deep", maxNesting)
		return n
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		n = b.build(from.Value, depth+1)
		b.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if target, ok := b.anchors[from.Value.GetToken().Value]; ok {
			return target
		}
		n.fail("this alias has no anchor; if it is text that starts with *, put it in quotes")
	case *ast.TagNode:
		n.fail("a spec has no use for YAML tags; if this is text that starts with !, put it in quotes")
	case *ast.SequenceNode:
		n.shape = list
		for _, v := range from.Values {
			n.add(b.build(v, depth+1))
		}
	case *ast.MappingNode:
		b.mapping(&n, from.Values, depth)
	case *ast.MappingValueNode:
		b.mapping(&n, []*ast.MappingValueNode{from}, depth)
	case *ast.LiteralNode:
		n.shape, n.value = scalar, from.Value.Value
	case ast.ScalarNode:
		n.shape, n.value = scalar, n.at.Value // as written: 010 and 1.10 are not numbers to a header
	default:
		n.fail("this kind of YAML is not supported in a spec")
	}
	n.size += len(n.value)
	return n
}

func (b builder) mapping(n *node, pairs []*ast.MappingValueNode, depth int) {
	n.shape = mapping
	var merged []node
	written := map[string]bool{}
	for i, p := range pairs {
		key, v := b.build(p.Key, depth+1), b.build(p.Value, depth+1)
		if i == 0 {
			n.at = key.at
		}
		if p.Key.IsMergeKey() {
			merged = append(merged, v.list()...)
			continue
		}
		if key.shape != scalar {
			key.fail("a key must be text; put it in quotes")
		}
		if written[key.value] {
			key.fail("the key %q is written twice", key.value)
		}
		written[key.value] = true
		v.key, v.keyAt = key.value, key.at
		n.add(v)
	}
	for _, m := range merged {
		if n.grow(m.size); n.err() != nil {
			return
		}
		for _, v := range m.entries() {
			if !written[v.key] {
				written[v.key] = true
				n.children = append(n.children, v)
			}
		}
	}
}

func (n *node) add(child node) {
	n.children = append(n.children, child)
	n.grow(len(child.key) + child.size)
}

func (n *node) grow(by int) {
	if n.size = min(n.size+by, maxExpanded); n.size == maxExpanded {
		n.fail("with its aliases written out, the spec is larger than %d bytes", maxExpanded)
	}
}
