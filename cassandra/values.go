package cassandra

import (
	"fmt"
	"time"

	"github.com/gocql/gocql"
	"github.com/shopspring/decimal"
	"gopkg.in/inf.v0"

	"trawl/internal/table"
)

// cqlType freezes lists: a write to any other list leaves a tombstone, and adds its items again when repeated.
func cqlType(t table.Type) string {
	name := "text"
	switch t.Kind {
	case table.KindInt:
		name = "bigint"
	case table.KindFloat:
		name = "double"
	case table.KindDecimal:
		name = "decimal"
	case table.KindBool:
		name = "boolean"
	case table.KindTimestamp:
		name = "timestamp"
	}
	if t.List {
		return "frozen<list<" + name + ">>"
	}
	return name
}

func toCQL(value table.Value) any {
	switch v := value.(type) {
	case table.String:
		return string(v)
	case table.Int:
		return int64(v)
	case table.Float:
		return float64(v)
	case table.Decimal:
		return inf.NewDecBig(v.Coefficient(), inf.Scale(-v.Exponent()))
	case table.Bool:
		return bool(v)
	case table.Time:
		return v.UnixMilli()
	case table.List:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = toCQL(item)
		}
		return items
	}
	return gocql.UnsetValue
}

// A valueTarget scans a column of any type, and leaves its value alone if the column has none.
type valueTarget struct{ value *table.Value }

// UnmarshalCQL implements [gocql.Unmarshaler].
func (t valueTarget) UnmarshalCQL(info gocql.TypeInfo, data []byte) error {
	if data == nil {
		return nil
	}
	var v scanned
	err := v.UnmarshalCQL(info, data)
	*t.value = v.Value
	return err
}

type scanned struct{ table.Value }

// UnmarshalCQL implements [gocql.Unmarshaler].
func (v *scanned) UnmarshalCQL(info gocql.TypeInfo, data []byte) (err error) {
	switch info.Type() {
	case gocql.TypeVarchar, gocql.TypeText:
		v.Value = table.String(data)
	case gocql.TypeBigInt:
		v.Value, err = unmarshal[table.Int](info, data)
	case gocql.TypeDouble:
		v.Value, err = unmarshal[table.Float](info, data)
	case gocql.TypeBoolean:
		v.Value, err = unmarshal[table.Bool](info, data)
	case gocql.TypeDecimal:
		d, err := unmarshal[inf.Dec](info, data)
		v.Value = table.Decimal{Decimal: decimal.NewFromBigInt(d.UnscaledBig(), -int32(d.Scale()))}
		return err
	case gocql.TypeTimestamp:
		ms, err := unmarshal[int64](info, data)
		v.Value = table.Time{Time: time.UnixMilli(ms).UTC()}
		return err
	case gocql.TypeList:
		items, err := unmarshal[[]scanned](info, data)
		list := make(table.List, len(items))
		for i, item := range items {
			list[i] = item.Value
		}
		v.Value = list
		return err
	default:
		return fmt.Errorf("a clean table has a column of type %s, which trawl did not create", info)
	}
	return err
}

func unmarshal[T any](info gocql.TypeInfo, data []byte) (v T, err error) {
	err = gocql.Unmarshal(info, data, &v)
	return v, err
}
