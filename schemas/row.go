package schemas

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/shopspring/decimal"

	"trawl/internal/table"
)

// An Avro record is its fields end to end, and a union is a branch's number and then its value.
// So rows of any record type are written with one codec for each column type, and with no map for each row.
var codecs = typeCodecs()

var nameList = table.Type{Kind: table.KindString, List: true}

// The branches of ["null", T], as Avro writes the numbers 0 and 1.
const (
	noValue  = 0
	hasValue = 2
)

func typeCodecs() map[table.Type]*goavro.Codec {
	all := map[table.Type]*goavro.Codec{}
	for _, kind := range table.Kinds {
		stored := kind
		if kind == table.KindTimestamp {
			stored = table.KindInt // the same bytes, and any year
		}
		for _, list := range []bool{false, true} {
			all[table.Type{Kind: kind, List: list}] = must(goavro.NewCodec(avroType(table.Type{Kind: stored, List: list})))
		}
	}
	return all
}

// AppendRow appends a row in Avro's binary encoding, as it travels in a [ParsedRecord].
func AppendRow(buf []byte, columns []table.Column, values table.Values) (_ []byte, err error) {
	if len(values) != len(columns) {
		return nil, fmt.Errorf("a row has %d values for %d columns", len(values), len(columns))
	}
	var nulls []any
	for i, c := range columns {
		switch v := values[i].(type) {
		case nil:
			buf = append(buf, noValue)
		case table.Null:
			buf, nulls = append(buf, noValue), append(nulls, c.Name)
		default:
			if buf, err = codecs[c.Type].BinaryFromNative(append(buf, hasValue), toNative(v)); err != nil {
				return nil, fmt.Errorf("field %s: %w", c.Name, err)
			}
		}
	}
	return codecs[nameList].BinaryFromNative(buf, nulls)
}

func toNative(v table.Value) any {
	switch v := v.(type) {
	case table.String:
		return text(string(v))
	case table.Int:
		return int64(v)
	case table.Float:
		return float64(v)
	case table.Decimal:
		return v.String()
	case table.Bool:
		return bool(v)
	case table.Time:
		return v.UnixMilli()
	case table.List:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = toNative(item)
		}
		return items
	}
	return nil
}

// DecodeRow is the inverse of [AppendRow]. The values do not share buf's memory.
func DecodeRow(buf []byte, columns []table.Column) (table.Values, error) {
	values := make(table.Values, len(columns))
	for i, c := range columns {
		if len(buf) == 0 || buf[0] != noValue && buf[0] != hasValue {
			return nil, errors.New("a row does not match its schema")
		}
		if buf[0] == noValue {
			buf = buf[1:]
			continue
		}
		native, rest, err := codecs[c.Type].NativeFromBinary(buf[1:])
		if err == nil {
			values[i], err = fromNative(native, c.Type.Kind)
		}
		if err != nil {
			return nil, fmt.Errorf("field %.64q: %w", c.Name, err)
		}
		buf = rest
	}
	native, rest, err := codecs[nameList].NativeFromBinary(buf)
	if err != nil {
		return nil, err
	}
	nulls, _ := native.([]any)
	for i, c := range columns { // the names are in the columns' order
		if len(nulls) > 0 && nulls[0] == any(c.Name) {
			values[i], nulls = table.Null{}, nulls[1:]
		}
	}
	if len(rest) > 0 || len(nulls) > 0 {
		return nil, errTrailing
	}
	return values, nil
}

func fromNative(native any, kind table.Kind) (v table.Value, err error) {
	switch n := native.(type) {
	case string:
		if kind == table.KindDecimal {
			return parseDecimal(n)
		}
		return table.String(text(n)), nil
	case int64:
		if kind == table.KindTimestamp {
			return table.Time{Time: time.UnixMilli(n).UTC()}, nil
		}
		return table.Int(n), nil
	case float64:
		if math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, errors.New("not a finite number")
		}
		return table.Float(n), nil
	case bool:
		return table.Bool(n), nil
	case []any:
		list := make(table.List, len(n))
		for i := 0; i < len(n) && err == nil; i++ {
			list[i], err = fromNative(n[i], kind)
		}
		return list, err
	}
	return nil, fmt.Errorf("unexpected %T", native)
}

func parseDecimal(s string) (table.Value, error) {
	d, err := decimal.NewFromString(s)
	if err != nil || strings.ContainsAny(s, "eE") { // 1e999999999 would take gigabytes to print
		return nil, fmt.Errorf("%.64q is not a plain decimal", s)
	}
	return table.Decimal{Decimal: d}, nil
}
