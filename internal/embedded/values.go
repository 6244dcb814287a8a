package embedded

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"trawl/internal/pack"
	"trawl/internal/table"
)

// The tags that start a value. The numbers are stored.
const (
	missingTag = iota
	nullTag
	stringTag
	intTag
	floatTag
	decimalTag
	boolTag
	timeTag
	listTag
)

func writeValues(w *pack.Writer, schema table.Schema, values table.Values) {
	w.Int(len(values))
	for i, v := range values {
		w.Text(schema.Columns[i].Name)
		writeValue(w, v)
	}
}

func readValues(r *pack.Reader, schema table.Schema) table.Values {
	values := make(table.Values, len(schema.Columns))
	for i := range r.Len() {
		name, v := r.Bytes(), readValue(r)
		if i >= len(values) || schema.Columns[i].Name != string(name) {
			i = schema.Column(string(name))
		}
		if i >= 0 {
			values[i] = v
		}
	}
	return values
}

func writeValue(w *pack.Writer, v table.Value) {
	switch v := v.(type) {
	case nil:
		w.Int(missingTag)
	case table.Null:
		w.Int(nullTag)
	case table.String:
		w.Int(stringTag)
		w.Text(string(v))
	case table.Int:
		w.Int(intTag)
		w.Int64(int64(v))
	case table.Float:
		w.Int(floatTag)
		w.Int64(int64(bits.ReverseBytes64(math.Float64bits(float64(v))))) // round numbers end in zeros
	case table.Decimal:
		w.Int(decimalTag)
		w.Text(v.Coefficient().String())
		w.Int(int(v.Exponent()))
	case table.Bool:
		w.Int(boolTag)
		w.Bool(bool(v))
	case table.Time:
		w.Int(timeTag)
		w.Time(v.Time)
	case table.List:
		w.Int(listTag)
		w.Int(len(v))
		for _, item := range v {
			writeValue(w, item)
		}
	}
}

func readValue(r *pack.Reader) table.Value {
	switch r.Int() {
	case missingTag:
		return nil
	case nullTag:
		return table.Null{}
	case stringTag:
		return table.String(r.Text())
	case intTag:
		return table.Int(r.Int64())
	case floatTag:
		return table.Float(math.Float64frombits(bits.ReverseBytes64(uint64(r.Int64()))))
	case decimalTag:
		if coefficient, ok := new(big.Int).SetString(r.Text(), 10); ok {
			return table.Decimal{Decimal: decimal.NewFromBigInt(coefficient, int32(r.Int()))}
		}
	case boolTag:
		return table.Bool(r.Bool())
	case timeTag:
		return table.Time{Time: r.Time()}
	case listTag:
		list := make(table.List, r.Len())
		for i := range list {
			list[i] = readValue(r)
		}
		return list
	}
	r.Fail()
	return nil
}
