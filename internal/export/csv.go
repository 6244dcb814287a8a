package export

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"trawl/internal/rowjson"
	"trawl/internal/table"
)

func writeCSV(w io.Writer, schema table.Schema, all rows, o Options) error {
	if o.BOM {
		if _, err := io.WriteString(w, "\uFEFF"); err != nil {
			return err
		}
	}
	text := inert
	if o.Raw {
		text = func(s string) string { return s }
	}
	columns := slices.Concat(schema.Columns, origin)
	out, cells := csv.NewWriter(w), make([]string, len(columns))
	for i, c := range columns {
		cells[i] = text(c.Name)
	}
	if err := out.Write(cells); err != nil {
		return err
	}
	var values table.Values
	for row, err := range all {
		if err != nil {
			return err
		}
		values = withOrigin(values, row)
		for i, v := range values {
			cells[i] = cell(columns[i].Type.Kind, v, text)
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// cell writes numbers, booleans, lists and json fields as JSON, which a spreadsheet never takes for a formula.
func cell(kind table.Kind, v table.Value, text func(string) string) string {
	var buf [64]byte
	switch v := v.(type) {
	case nil, table.Null:
		return ""
	case table.Time:
		return string(rowjson.AppendTime(buf[:0], v.Time))
	case table.String:
		if kind != table.KindJSON {
			return text(string(v))
		}
	}
	return string(rowjson.AppendValue(buf[:0], kind, v))
}

// formulaStarts holds what OWASP lists under CSV injection, with the full-width forms that East Asian locales take too.
const formulaStarts = "=+-@＝＋－＠"

// inert keeps text from being run by a spreadsheet or a terminal.
func inert(s string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(s, unicode.IsSpace)) // some importers trim
	if strings.ContainsRune(formulaStarts, first) || s != "" && strings.IndexByte("\t\r\n", s[0]) >= 0 {
		s = "'" + s
	}
	return rowjson.Printable(s, "\t\n")
}
