// Package table describes clean tables: their columns, types and values.
package table

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is the type of a single value, named as in a spec.
type Kind string

// The kinds. Markdown, URL and JSON values are held as a [String].
const (
	KindString    Kind = "string"
	KindMarkdown  Kind = "markdown"
	KindInt       Kind = "int"
	KindFloat     Kind = "float"
	KindDecimal   Kind = "decimal"
	KindBool      Kind = "bool"
	KindTimestamp Kind = "timestamp"
	KindURL       Kind = "url"
	KindJSON      Kind = "json"
)

// Kinds lists every kind.
var Kinds = []Kind{KindString, KindMarkdown, KindInt, KindFloat, KindDecimal, KindBool, KindTimestamp, KindURL, KindJSON}

// A Type is a kind, or a list of one.
type Type struct {
	Kind Kind
	List bool
}

// ParseType reads a type such as "int" or "list<url>".
func ParseType(s string) (Type, error) {
	t := Type{Kind: Kind(s)}
	if inner, ok := strings.CutPrefix(s, "list<"); ok && strings.HasSuffix(inner, ">") {
		t = Type{Kind: Kind(strings.TrimSuffix(inner, ">")), List: true}
	}
	if !slices.Contains(Kinds, t.Kind) {
		return Type{}, fmt.Errorf("unknown type %q: use one of %v, or list<T>", s, Kinds)
	}
	return t, nil
}

func (t Type) String() string {
	if t.List {
		return "list<" + string(t.Kind) + ">"
	}
	return string(t.Kind)
}

// MarshalText implements [encoding.TextMarshaler].
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}

// A Column is one declared field.
type Column struct {
	Name  string `json:"name"`
	Type  Type   `json:"type"`
	Index bool   `json:"index,omitempty"`
}

// Reserved lists the columns that trawl adds to every table. No field may take these names.
var Reserved = []string{"page_url", "iteration", "row_index", "fetched_at", "null_fields"}

// A Schema describes the rows of one record type.
type Schema struct {
	Name    string   `json:"name"`
	Columns []Column `json:"columns"`
	Key     []string `json:"key,omitempty"` // a row's identity; if empty, its page and place
}

// Column returns the position of the named column, or -1.
func (s Schema) Column(name string) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
}
