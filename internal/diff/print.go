package diff

import (
	"cmp"
	"fmt"
	"slices"

	"trawl/internal/rowjson"
	"trawl/internal/table"
)

// Counts holds the number of changes of each kind.
type Counts map[Kind]int64

func (c Counts) String() string {
	s := fmt.Sprintf("%d added, %d removed, %d changed", c[Added], c[Removed], c[Changed])
	if c[Unknown] > 0 {
		s += fmt.Sprintf(", %d unknown (their pages failed or were not reached)", c[Unknown])
	}
	return s
}

// A Printer renders the changes of one record type, safely for a terminal.
type Printer struct {
	schema table.Schema
	rows   *rowjson.Encoder
}

// NewPrinter returns a printer for changes from [Between] with this schema.
func NewPrinter(schema table.Schema) Printer { return Printer{schema, rowjson.New(schema, false)} }

// AppendJSON appends a line with an object: change, type, the names of the changed fields, and the old and new rows.
func (p Printer) AppendJSON(buf []byte, c Change) []byte {
	buf = rowjson.AppendString(append(buf, `{"change":`...), string(c.Kind))
	buf = rowjson.AppendString(append(buf, `,"type":`...), p.schema.Name)
	if c.Kind == Changed {
		var names table.List
		for _, i := range c.Fields {
			names = append(names, table.String(p.schema.Columns[i].Name))
		}
		buf = rowjson.AppendValue(append(buf, `,"fields":`...), table.KindString, names)
	}
	if c.Old != nil {
		buf = p.rows.Append(append(buf, `,"old":`...), *c.Old)
	}
	if c.New != nil {
		buf = p.rows.Append(append(buf, `,"new":`...), *c.New)
	}
	return append(buf, "}\n"...)
}

var signs = map[Kind]byte{Added: '+', Removed: '-', Changed: '~', Unknown: '?'}

// AppendText appends a line that names the row, and one for each field that it has, had or changed. Long values are cut.
func (p Printer) AppendText(buf []byte, c Change) []byte {
	row := cmp.Or(c.New, c.Old)
	buf = fmt.Appendf(buf, "%c %s", signs[c.Kind], p.schema.Name)
	for _, name := range p.schema.Key {
		buf = fmt.Appendf(buf, " %s=%s", name, excerpt(p.show(row, p.schema.Column(name)), 0))
	}
	buf = fmt.Appendf(buf, " %s", rowjson.Printable(row.PageURL, ""))
	if len(p.schema.Key) == 0 && row.Index > 0 {
		buf = fmt.Appendf(buf, " (row %d)", row.Index+1)
	}
	buf = append(buf, '\n')
	for i, column := range p.schema.Columns {
		switch {
		case slices.Contains(c.Fields, i):
			before, after := p.show(c.Old, i), p.show(c.New, i)
			same := 0
			for same < min(len(before), len(after)) && before[same] == after[same] {
				same++
			}
			buf = fmt.Appendf(buf, "    %s: %s -> %s\n", column.Name, excerpt(before, same), excerpt(after, same))
		case (c.Kind == Added || c.Kind == Removed) && row.Values[i] != nil && !slices.Contains(p.schema.Key, column.Name):
			buf = fmt.Appendf(buf, "    %s: %s\n", column.Name, excerpt(p.show(row, i), 0))
		}
	}
	return buf
}

func (p Printer) show(row *table.Row, column int) []rune {
	if row.Values[column] == nil {
		return []rune("(missing)")
	}
	return []rune(string(rowjson.AppendValue(nil, p.schema.Columns[column].Type.Kind, row.Values[column])))
}

// excerpt returns about a line's worth of text that shows the place at.
func excerpt(text []rune, at int) string {
	const width, lead = 80, 20
	prefix, suffix := "", ""
	if at > width-lead {
		prefix, text = "…", text[at-lead:]
	}
	if len(text) > width {
		text, suffix = text[:width], "…"
	}
	return prefix + string(text) + suffix
}
