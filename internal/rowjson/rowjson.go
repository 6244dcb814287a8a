// Package rowjson writes rows as JSON: readable UTF-8 with exact numbers, which is safe to print on a terminal.
package rowjson

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"trawl/internal/table"
)

// TypeMember names a row's record type, where rows of several types are written together.
const TypeMember = "_type"

// An Encoder writes the rows of one record type. It is safe for concurrent use.
type Encoder struct {
	open    []byte // the brace, and the type if it is named
	columns []table.Column
	members [][]byte // `"name":` for each column
}

// New returns an encoder for s. With named, each object begins with a [TypeMember].
func New(s table.Schema, named bool) *Encoder {
	e := &Encoder{open: []byte("{"), columns: s.Columns}
	if named {
		e.open = append(AppendString([]byte(`{"`+TypeMember+`":`), s.Name), ',')
	}
	for _, c := range s.Columns {
		e.members = append(e.members, append(AppendString(nil, c.Name), ':'))
	}
	return e
}

// Append appends a row's object, with no line end: its fields, then page_url, iteration and fetched_at.
// A missing field is left out, and a null one is null.
func (e *Encoder) Append(buf []byte, row table.Row) []byte {
	buf = e.appendFields(buf, row.Values)
	buf = AppendString(append(buf, `"page_url":`...), row.PageURL)
	buf = strconv.AppendInt(append(buf, `,"iteration":`...), int64(row.Iteration), 10)
	buf = AppendTime(append(buf, `,"fetched_at":"`...), row.FetchedAt)
	return append(buf, `"}`...)
}

// AppendValues appends an object that has the fields alone.
func (e *Encoder) AppendValues(buf []byte, values table.Values) []byte {
	return append(bytes.TrimSuffix(e.appendFields(buf, values), []byte(",")), '}')
}

// appendFields opens the object, and puts a comma after each member.
func (e *Encoder) appendFields(buf []byte, values table.Values) []byte {
	buf = append(buf, e.open...)
	for i, v := range values {
		if v != nil {
			buf = append(AppendValue(append(buf, e.members[i]...), e.columns[i].Type.Kind, v), ',')
		}
	}
	return buf
}

// AppendValue appends a value from a column of the given kind. A decimal is a number with its scale,
// a json field is embedded, and a missing value is null.
func AppendValue(buf []byte, kind table.Kind, v table.Value) []byte {
	switch v := v.(type) {
	case table.String:
		if kind == table.KindJSON {
			return AppendJSON(buf, []byte(v))
		}
		return AppendString(buf, string(v))
	case table.Int:
		return strconv.AppendInt(buf, int64(v), 10)
	case table.Float:
		format := byte('f')
		if size := math.Abs(float64(v)); size != 0 && (size < 1e-6 || size >= 1e21) { // as JavaScript does
			format = 'e'
		}
		return strconv.AppendFloat(buf, float64(v), format, -1, 64)
	case table.Decimal:
		return append(buf, v.String()...)
	case table.Bool:
		return strconv.AppendBool(buf, bool(v))
	case table.Time:
		return append(AppendTime(append(buf, '"'), v.Time), '"')
	case table.List:
		buf = append(buf, '[')
		for i, item := range v {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = AppendValue(buf, kind, item)
		}
		return append(buf, ']')
	}
	return append(buf, "null"...)
}

// AppendTime appends a time as RFC 3339 in UTC, without quotes.
func AppendTime(buf []byte, t time.Time) []byte { return t.UTC().AppendFormat(buf, time.RFC3339Nano) }

// AppendJSON appends JSON text on one line, escaped as [AppendString] does. Text that is not JSON becomes a string.
func AppendJSON(buf, text []byte) []byte {
	var compact bytes.Buffer
	if json.Compact(&compact, text) != nil {
		return AppendString(buf, string(text))
	}
	return appendEscaped(buf, compact.String(), &plainInJSON)
}
