// Package draft writes the lines of a spec that would read a value.
package draft

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

// Field returns f as one line of YAML, without indentation.
func Field(f spec.Field) string {
	var options []string
	add := func(key, value string) {
		if value != "" {
			options = append(options, key+": "+Quote(value))
		}
	}
	add("css", f.CSS)
	add("xpath", f.XPath)
	add("json", f.JSON)
	add("attr", f.Attr)
	add("carried", f.Carried)
	add("regex", f.Regex)
	if f.Up > 0 {
		options = append(options, "up: "+strconv.Itoa(f.Up))
	}
	if !f.Untyped {
		options = append(options, "type: "+f.Type.String())
	}
	add("locale", f.Locale)
	if len(f.Remove) > 0 {
		add("remove", strings.Join(f.Remove, ", "))
	}
	if f.Required {
		options = append(options, "required: true")
	}
	if f.Index {
		options = append(options, "index: true")
	}
	return Quote(f.Name) + ": {" + strings.Join(options, ", ") + "}"
}

// Quote returns text as a YAML string, in quotes only if it needs them.
func Quote(text string) string {
	isPlain := func(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '.' || r == '$' || r == '-' }
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return strconv.Quote(text)
	case text == "", strings.ContainsFunc(text, func(r rune) bool { return !isPlain(r) }), text[0] != '$' && text[0] < 'A',
		strings.EqualFold(text, "null"), strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}

func isAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// maxName leaves room in a table's name for the crawl's.
const maxName = 40

// Name returns a valid field name in snake case that is like wanted and not taken.
func Name(wanted string, taken func(string) bool) string {
	var b strings.Builder
	for last, i := '_', 0; i < len(wanted) && b.Len() < maxName; i++ {
		r := rune(wanted[i])
		if !isAlphanumeric(r) {
			r = '_'
		}
		if unicode.IsUpper(r) && (unicode.IsLower(last) || unicode.IsDigit(last)) {
			b.WriteByte('_')
		}
		if r != '_' || last != '_' {
			b.WriteRune(unicode.ToLower(r))
		}
		last = r
	}
	stem := strings.TrimSuffix(b.String(), "_")
	if stem == "" || stem[0] < 'a' {
		stem = strings.TrimSuffix("field_"+stem, "_")
	}
	name := stem
	for n := 2; taken(name) || slices.Contains(table.Reserved, name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

// Type returns the narrowest type that holds all of the values.
func Type(values ...jsondoc.Node) table.Type {
	var kind, elementKind table.Kind
	arrays := false
	for _, v := range values {
		if v.Kind() != jsondoc.Array {
			kind = widen(kind, kindOf(v))
			continue
		}
		arrays, elementKind = true, widen(elementKind, kindOfElements(v))
	}
	switch {
	case kind == "" && elementKind != "" && elementKind != table.KindJSON:
		return table.Type{Kind: elementKind, List: true}
	case arrays:
		kind = table.KindJSON
	case kind == "":
		kind = table.KindString
	}
	return table.Type{Kind: kind}
}

func kindOfElements(array jsondoc.Node) (kind table.Kind) {
	for _, element := range array.Children() {
		kind = widen(kind, kindOf(element))
	}
	return kind
}

// kindOf returns "" for null, which every kind holds.
func kindOf(v jsondoc.Node) table.Kind {
	switch v.Kind() {
	case jsondoc.Null:
		return ""
	case jsondoc.True, jsondoc.False:
		return table.KindBool
	case jsondoc.Number:
		if _, whole := v.Int(); whole {
			return table.KindInt
		}
		return table.KindDecimal
	case jsondoc.String:
		text := v.Text()
		if _, err := time.Parse(time.RFC3339, text); err == nil {
			return table.KindTimestamp
		}
		if (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")) && !strings.ContainsAny(text, " #{") {
			if _, err := weburl.Parse(text); err == nil {
				return table.KindURL
			}
		}
		return table.KindString
	}
	return table.KindJSON
}

func widen(a, b table.Kind) table.Kind {
	both := func(kinds ...table.Kind) bool { return slices.Contains(kinds, a) && slices.Contains(kinds, b) }
	switch {
	case a == b || b == "":
		return a
	case a == "":
		return b
	case both(table.KindInt, table.KindDecimal):
		return table.KindDecimal
	case both(table.KindString, table.KindURL, table.KindTimestamp):
		return table.KindString
	}
	return table.KindJSON
}
