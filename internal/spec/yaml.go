package spec

import (
	"cmp"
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
	maxEntries  = 20_000      // keys and list items: thousands of fields. The YAML parser's time can grow with their square
	maxKey      = 256         // the parser copies a key for every entry below it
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
	root := b.build(docs[0].Body)
	return root, root.err()
}

// checkLimits refuses what would be costly to parse.
func checkLimits(tokens token.Tokens) error {
	var indents []int // of the open blocks
	brackets, entries := 0, 0
	for _, t := range tokens {
		entry := t
		switch t.Type { //nolint:exhaustive // the rest add no structure
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
			continue
		case token.MappingValueType:
			if entry = cmp.Or(t.Prev, t); len(entry.Value) > maxKey {
				return errorAt(entry, "a key has at most %d bytes", maxKey)
			}
		case token.SequenceEntryType, token.MappingKeyType, token.CollectEntryType,
			token.AnchorType, token.TagType, token.DocumentHeaderType, token.DocumentEndType:
		default:
			continue
		}
		if brackets == 0 {
			level, _ := slices.BinarySearch(indents, entry.Position.Column)
			indents = append(indents[:level], entry.Position.Column)
		}
		if len(indents)+brackets > maxNesting {
			return errorAt(entry, "the spec is nested more than %d levels deep", maxNesting)
		}
		if entries++; entries > maxEntries {
			return errorAt(entry, "the spec has more than %d keys and list items; put long lists in seeds_file or feeds_file", maxEntries)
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
	case strings.Contains(line, "\u00a0"):
		e.Message = "this line has a no-break space; replace it with a plain one"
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

func (b builder) build(from ast.Node) node {
	n := node{faults: b.faults, size: 1}
	if from == nil {
		return n
	}
	n.at = from.GetToken()
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		n = b.build(from.Value)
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
			n.add(b.build(v))
		}
	case *ast.MappingNode:
		b.mapping(&n, from.Values)
	case *ast.MappingValueNode:
		b.mapping(&n, []*ast.MappingValueNode{from})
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

func (b builder) mapping(n *node, pairs []*ast.MappingValueNode) {
	n.shape = mapping
	var merged []node
	written := map[string]bool{}
	for i, p := range pairs {
		key, v := b.build(p.Key), b.build(p.Value)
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
