package export

import (
	"io"
	"math/big"
	"slices"

	"github.com/parquet-go/parquet-go"

	"trawl/internal/spool"
	"trawl/internal/table"
)

// rowGroupBytes bounds memory, since a row group is held until it is whole.
const rowGroupBytes = 32 << 20

// nullFields tells a null from a missing value, as the clean tables in Cassandra do.
var nullFields = table.Column{Name: "null_fields", Type: table.Type{Kind: table.KindString, List: true}}

type parquetColumn struct {
	table.Column
	whole, scale int32 // of decimals: the most digits before and after the point
}

func writeParquet(w io.Writer, schema table.Schema, all rows, groupBytes int) error {
	var columns []parquetColumn
	for _, c := range slices.Concat(schema.Columns, origin, []table.Column{nullFields}) {
		columns = append(columns, parquetColumn{Column: c})
	}
	// A Parquet column has one scale, which must be known before its first value.
	if slices.ContainsFunc(schema.Columns, func(c table.Column) bool { return c.Type.Kind == table.KindDecimal }) {
		held, err := spool.Create(schema)
		if err != nil {
			return err
		}
		defer held.Close()
		if err := measure(columns, all, held); err != nil {
			return err
		}
		all = held.Rows()
	}
	out := parquet.NewWriter(w, parquetSchema(schema.Name, columns), parquet.Compression(&parquet.Zstd))
	var (
		values   table.Values
		shredded = make([]parquet.Row, 1)
		held     int
	)
	for row, err := range all {
		if err != nil {
			return err
		}
		values, shredded[0] = append(withOrigin(values, row), nulls(schema, row)), shredded[0][:0]
		for i, v := range values {
			shredded[0] = columns[i].shred(shredded[0], i, v)
		}
		if _, err := out.WriteRows(shredded); err != nil {
			return err
		}
		if held += weight(shredded[0]); held > groupBytes {
			if err := out.Flush(); err != nil {
				return err
			}
			held = 0
		}
	}
	return out.Close()
}

func nulls(schema table.Schema, row table.Row) (names table.List) {
	for i, v := range row.Values {
		if _, null := v.(table.Null); null {
			names = append(names, table.String(schema.Columns[i].Name))
		}
	}
	return names
}

func weight(row parquet.Row) int {
	n := 8 * len(row)
	for _, v := range row {
		if v.Kind() == parquet.ByteArray {
			n += len(v.ByteArray())
		}
	}
	return n
}

// measure moves the rows to held, and notes the sizes of their decimals.
func measure(columns []parquetColumn, all rows, held *spool.File) error {
	for row, err := range all {
		if err == nil {
			err = held.Add(row)
		}
		if err != nil {
			return err
		}
		for i, v := range row.Values {
			columns[i].measure(v)
		}
	}
	return nil
}

func (c *parquetColumn) measure(v table.Value) {
	switch v := v.(type) {
	case table.Decimal:
		c.whole, c.scale = max(c.whole, int32(v.NumDigits())+v.Exponent()), max(c.scale, -v.Exponent())
	case table.List:
		for _, item := range v {
			c.measure(item)
		}
	}
}

// A decimal of 38 digits, in 16 bytes, is the widest that most readers take. A column that needs more is text.
const (
	decimalDigits = 38
	decimalBytes  = 16
)

var decimalModulus = new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)

func (c *parquetColumn) fitsDecimal() bool { return c.whole+c.scale <= decimalDigits }

// orderedGroup keeps its fields in the declared order, where parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetSchema(name string, columns []parquetColumn) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := c.leaf()
		if c.Type.List {
			node = parquet.List(node)
		}
		root.Group[c.Name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	return parquet.NewSchema(name, root)
}

func (c *parquetColumn) leaf() parquet.Node {
	switch kind := c.Type.Kind; {
	case kind == table.KindInt:
		return parquet.Int(64)
	case kind == table.KindFloat:
		return parquet.Leaf(parquet.DoubleType)
	case kind == table.KindBool:
		return parquet.Leaf(parquet.BooleanType)
	case kind == table.KindTimestamp:
		return parquet.Timestamp(parquet.Millisecond)
	case kind == table.KindJSON:
		return parquet.JSON()
	case kind == table.KindDecimal && c.fitsDecimal():
		return parquet.Decimal(int(c.scale), decimalDigits, parquet.FixedLenByteArrayType(decimalBytes))
	default:
		return parquet.String()
	}
}

// shred appends a value with its repetition and definition levels: 0 is no value, 1 a value or an empty list, 2 a list's item.
func (c *parquetColumn) shred(row parquet.Row, column int, v table.Value) parquet.Row {
	switch v := v.(type) {
	case nil, table.Null:
		return append(row, parquet.NullValue().Level(0, 0, column))
	case table.List:
		if len(v) == 0 {
			return append(row, parquet.NullValue().Level(0, 1, column))
		}
		for i, item := range v {
			row = append(row, c.value(item).Level(min(i, 1), 2, column))
		}
		return row
	}
	return append(row, c.value(v).Level(0, 1, column))
}

func (c *parquetColumn) value(v table.Value) parquet.Value {
	switch v := v.(type) {
	case table.String:
		return parquet.ByteArrayValue([]byte(v))
	case table.Int:
		return parquet.Int64Value(int64(v))
	case table.Float:
		return parquet.DoubleValue(float64(v))
	case table.Bool:
		return parquet.BooleanValue(bool(v))
	case table.Time:
		return parquet.Int64Value(v.UnixMilli())
	case table.Decimal:
		if !c.fitsDecimal() {
			return parquet.ByteArrayValue([]byte(v.String()))
		}
		unscaled := v.Shift(c.scale).BigInt()
		return parquet.FixedLenByteArrayValue(unscaled.Mod(unscaled, decimalModulus).FillBytes(make([]byte, decimalBytes))) // two's complement
	}
	return parquet.NullValue()
}
