package schemas

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"trawl/internal/table"
)

// A rowSchema is the Avro schema of a record type's rows. Avro libraries pass over the attributes that they do not know.
type rowSchema struct {
	Type   string     `json:"type"`
	Name   string     `json:"name"`
	Key    []string   `json:"key,omitempty"`
	Fields []rowField `json:"fields"`
}

type rowField struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Declared table.Type      `json:"trawl,omitzero"`
	Index    bool            `json:"index,omitempty"`
}

const (
	rowSuffix  = "_row" // a record type may be called "string", and an Avro record may not
	nullFields = "null_fields"

	// A cluster has a few record types in use at once. The bound on size keeps junk from filling the cache.
	cachedSchemas   = 256
	maxCachedSchema = 64 << 10
)

var (
	written = must(lru.New[string, writtenSchema](cachedSchemas)) // by the names of the type and its columns
	parsed  = must(lru.New[string, table.Schema](cachedSchemas))  // by text
)

type writtenSchema struct {
	of   table.Schema
	text string
}

// rowSchemaOf returns the Avro schema of s's rows.
func rowSchemaOf(s table.Schema) string {
	names := append(make([]byte, 0, 256), s.Name...)
	for _, c := range s.Columns {
		names = append(names, c.Name...)
	}
	if w, ok := written.Get(string(names)); ok && w.of.Name == s.Name && slices.Equal(w.of.Columns, s.Columns) && slices.Equal(w.of.Key, s.Key) {
		return w.text
	}
	schema := rowSchema{Type: "record", Name: s.Name + rowSuffix, Key: s.Key}
	for _, c := range s.Columns {
		schema.Fields = append(schema.Fields, rowField{c.Name, json.RawMessage(`["null",` + avroType(c.Type) + `]`), c.Type, c.Index})
	}
	schema.Fields = append(schema.Fields, rowField{Name: nullFields, Type: json.RawMessage(avroType(nameList))})
	text := string(must(json.Marshal(schema)))
	written.Add(string(names), writtenSchema{table.Schema{Name: s.Name, Columns: slices.Clone(s.Columns), Key: slices.Clone(s.Key)}, text})
	return text
}

func avroType(t table.Type) string {
	if t.List {
		return `{"type":"array","items":` + avroType(table.Type{Kind: t.Kind}) + `}`
	}
	switch t.Kind {
	case table.KindInt:
		return `"long"`
	case table.KindFloat:
		return `"double"`
	case table.KindBool:
		return `"boolean"`
	case table.KindTimestamp:
		return `{"type":"long","logicalType":"timestamp-millis"}`
	default: // decimals too: Avro's own have one scale for a whole column
		return `"string"`
	}
}

// parseRowSchema is the inverse of rowSchemaOf. It goes by the declared types, so a message cannot make it read
// anything but a flat row.
func parseRowSchema(text string) (table.Schema, error) {
	if s, ok := parsed.Get(text); ok {
		return s, nil
	}
	var schema rowSchema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return table.Schema{}, fmt.Errorf("its schema: %w", err)
	}
	s := table.Schema{Name: strings.TrimSuffix(schema.Name, rowSuffix), Key: schema.Key}
	for _, f := range schema.Fields {
		if f.Name == nullFields {
			break
		}
		if f.Declared.Kind == "" {
			return table.Schema{}, fmt.Errorf("its schema declares no type for %.64q", f.Name)
		}
		s.Columns = append(s.Columns, table.Column{Name: f.Name, Type: f.Declared, Index: f.Index})
	}
	if len(text) <= maxCachedSchema {
		parsed.Add(text, s)
	}
	return s, nil
}
