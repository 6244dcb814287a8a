// Package rowtest makes record types and rows for tests.
package rowtest

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"trawl/internal/table"
)

// Schema returns a record type whose columns are given as "name type".
func Schema(name string, columns ...string) table.Schema {
	s := table.Schema{Name: name}
	for _, c := range columns {
		name, typ, _ := strings.Cut(c, " ")
		t, err := table.ParseType(typ)
		if err != nil {
			panic(err)
		}
		s.Columns = append(s.Columns, table.Column{Name: name, Type: t})
	}
	return s
}

// Decimal returns the decimal with these digits.
func Decimal(digits string) table.Decimal {
	return table.Decimal{Decimal: decimal.RequireFromString(digits)}
}

// Fetched is when sample rows were fetched.
var Fetched = time.Date(2026, 3, 1, 8, 0, 0, 250e6, time.UTC)

// Sample returns a row with a value of every kind, a null and a missing one.
func Sample() table.Rows {
	return table.Rows{
		Schema: Schema("product", "name string", "id int", "weight float", "price decimal", "sold bool", "added timestamp",
			"extra json", "sizes list<int>", "nothing string", "absent url"),
		Values: []table.Values{{
			table.String("茶 & <b>"), table.Int(math.MaxInt64), table.Float(0.25), Decimal("-19.90"), table.Bool(false), table.Time{Time: Fetched},
			table.String(`{"a": [1, null]}`), table.List{table.Int(38), table.Int(40)}, table.Null{}, nil,
		}},
	}
}

// Rows generates a record type and some rows of it.
func Rows(t *rapid.T) table.Rows {
	rows := table.Rows{Schema: table.Schema{Name: "item"}}
	for i := range rapid.IntRange(0, 6).Draw(t, "columns") {
		rows.Schema.Columns = append(rows.Schema.Columns, table.Column{
			Name: fmt.Sprint("c", i), Type: table.Type{Kind: rapid.SampledFrom(table.Kinds).Draw(t, "kind"), List: rapid.Bool().Draw(t, "list")},
		})
	}
	for range rapid.IntRange(0, 4).Draw(t, "rows") {
		values := make(table.Values, len(rows.Schema.Columns))
		for i, c := range rows.Schema.Columns {
			values[i] = field(t, c.Type)
		}
		rows.Values = append(rows.Values, values)
	}
	return rows
}

func field(t *rapid.T, typ table.Type) table.Value {
	switch n := rapid.IntRange(0, 5).Draw(t, "shape"); {
	case n == 5:
		return nil
	case n == 4:
		return table.Null{}
	case typ.List:
		list := make(table.List, n)
		for i := range list {
			list[i] = scalar(t, typ.Kind)
		}
		return list
	}
	return scalar(t, typ.Kind)
}

func scalar(t *rapid.T, kind table.Kind) table.Value {
	switch kind {
	case table.KindInt:
		return table.Int(rapid.Int64().Draw(t, "int"))
	case table.KindFloat:
		return table.Float(rapid.Float64().Draw(t, "float"))
	case table.KindDecimal:
		return Decimal(rapid.StringMatching(`-?[1-9][0-9]{0,24}(\.[0-9]{1,20})?`).Draw(t, "decimal"))
	case table.KindBool:
		return table.Bool(rapid.Bool().Draw(t, "bool"))
	case table.KindTimestamp:
		return table.Time{Time: time.UnixMilli(rapid.Int64Range(-6e13, 25e13).Draw(t, "time")).UTC()}
	case table.KindJSON:
		return table.String("[" + strconv.Itoa(rapid.Int().Draw(t, "json")) + "]")
	default:
		return table.String(rapid.String().Draw(t, "text"))
	}
}
