package table

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// A Value is one field of a row. A nil Value is missing from its page, which differs from [Null].
type Value interface{ value() }

type (
	// Null is a value that the page gave as null.
	Null struct{}
	// String is text in UTF-8.
	String string
	// Int is an exact 64-bit integer.
	Int int64
	// Float is a finite 64-bit float.
	Float float64
	// Decimal is an exact decimal, which keeps its scale: 1.50 stays 1.50.
	Decimal struct{ decimal.Decimal }
	// Bool is true or false.
	Bool bool
	// Time is an instant in UTC, to the millisecond.
	Time struct{ time.Time }
	// List holds values of one kind, none of them missing, null or a list.
	List []Value
)

func (Null) value()    {}
func (String) value()  {}
func (Int) value()     {}
func (Float) value()   {}
func (Decimal) value() {}
func (Bool) value()    {}
func (Time) value()    {}
func (List) value()    {}

// String returns the digits with their scale.
func (d Decimal) String() string { return d.StringFixed(max(0, -d.Exponent())) }

// Format prints as String does, in place of the embedded method, which drops the scale.
func (d Decimal) Format(f fmt.State, _ rune) { fmt.Fprint(f, d.String()) }

// Values holds one value for each column of a schema, in order.
type Values []Value

// Rows is what one page gave for one record type.
type Rows struct {
	Schema Schema
	First  int // the place on the page of Values[0]
	Values []Values
}

// A Row is a stored row with its origin.
type Row struct {
	PageURL   string
	Iteration int
	Index     int // its place on the page
	FetchedAt time.Time
	Values    Values
}
