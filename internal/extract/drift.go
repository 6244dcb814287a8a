package extract

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"trawl/internal/extract/draft"
	"trawl/internal/extract/jsondoc"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/value"
)

// maxDrift bounds a page's reports of things undeclared. A wide API has about 150 fields.
const maxDrift = 250

type driftKey struct {
	record string
	kind   table.DriftKind
	field  string
}

// isNews reports whether such a drift would add to the page's reports.
func (x *extraction) isNews(r *record, kind table.DriftKind, field string, blocks bool) bool {
	i, known := x.reported[driftKey{r.name, kind, field}]
	return !known || blocks && !x.result.Drift[i].Blocks
}

func (x *extraction) report(d table.Drift) {
	if len(d.Field) > maxPath {
		d.Field, d.Fix = shorten(d.Field, maxPath), ""
	}
	key := driftKey{d.Type, d.Kind, d.Field}
	if i, known := x.reported[key]; known {
		x.result.Drift[i] = d
		return
	}
	if len(x.result.Drift) >= maxDrift && (d.Kind == table.NewField || d.Kind == table.NewElement) {
		return
	}
	if x.reported == nil {
		x.reported = make(map[driftKey]int, cap(x.result.Drift))
	}
	x.reported[key] = len(x.result.Drift)
	x.result.Drift = append(x.result.Drift, d)
}

// fieldFix returns the lines of spec that declare f.
func (r *record) fieldFix(f spec.Field, comment string) string {
	if comment != "" {
		comment = "  # " + comment
	}
	return "records:\n  " + r.name + ":\n    fields:\n      " + draft.Field(f) + comment + "\n"
}

func (r *record) ignoreFix(expression string) string {
	return "records:\n  " + r.name + ":\n    ignore: [" + draft.Quote(expression) + "]\n"
}

// freeName returns a field name like wanted that r does not have yet.
func (r *record) freeName(wanted string) string {
	return draft.Name(wanted, func(name string) bool {
		return slices.ContainsFunc(r.fields, func(f *field) bool { return strings.EqualFold(f.Name, name) })
	})
}

func missingField(r *record, f *field, v table.Value) table.Drift {
	detail := "is empty"
	switch v.(type) {
	case nil:
		detail = "finds nothing"
	case table.Null:
		detail = "is null"
	}
	optional := f.Field
	optional.Required = false
	return table.Drift{
		Type: r.name, Kind: table.MissingField, Field: f.Name, Blocks: true,
		Detail: cmp.Or(f.JSON, f.CSS, f.XPath, f.Name) + " " + detail,
		Fix:    r.fieldFix(optional, "no longer required; or mend the selector"),
	}
}

func changedType(r *record, f *field, wrong *mismatch, dropsRow bool) table.Drift {
	seen := sample(wrong.seen.String())
	if wrong.seen.isJSON() {
		seen = describe(wrong.seen.json)
	}
	mended := f.Field
	var comment string
	switch {
	case errors.Is(wrong.err, errQuoted):
		mended.Regex, comment = ".+", "reads it from a string too"
	case errors.Is(wrong.err, errUnquoted):
		mended.Regex, comment = "(?s).*", "takes any value as text"
	case errors.Is(wrong.err, value.ErrAmbiguous):
		seen += ", which can be read in two ways"
		mended.Locale, comment = "en-US", "name the site's own locale"
	default:
		// A column keeps its type, so the value needs a new one, which must hold the old kind too.
		mended.Name, mended.Untyped, comment = r.freeName(f.Name), !f.Type.List, "in place of "+f.Name
		mended.Type.Kind, mended.Locale = table.KindString, ""
		if wrong.seen.isJSON() && (f.Type.List || wrong.seen.json.IsContainer()) {
			mended.Type.Kind, mended.Untyped = table.KindJSON, false
		}
	}
	return table.Drift{
		Type: r.name, Kind: table.ChangedType, Field: f.Name, Blocks: r.blocks || dropsRow,
		Detail: "expected " + f.Type.String() + ", found " + seen, Fix: r.fieldFix(mended, comment),
	}
}

func notJSON(r *record, text []byte) table.Drift {
	required := slices.ContainsFunc(r.fields, func(f *field) bool { return f.Required })
	return table.Drift{
		Type: r.name, Kind: table.ChangedType, Field: "$", Blocks: r.blocks || required,
		Detail: "expected JSON, found " + sample(string(text[:min(len(text), 100)])),
		Fix:    "responses:\n  - {css: html, then: retry}  # or give " + r.name + " a match that leaves such pages out\n",
	}
}

func describe(n jsondoc.Node) string {
	switch n.Kind() {
	case jsondoc.Object:
		return "an object"
	case jsondoc.Array:
		return "an array"
	case jsondoc.String:
		return "the string " + sample(n.Text())
	case jsondoc.Number:
		return "the number " + shorten(n.Text(), 40)
	}
	return n.Text()
}

const linkedDataCSS = `script[type="application/ld+json"]`

// maxPath is the longest path or selector that is reported whole. Its names come from the page.
const maxPath = 500

// A fixKey is all that the fix for an undeclared JSON field depends on.
type fixKey struct {
	path, name, inRow string
	typ               table.Type
	isNull, isJSONLD  bool
}

func newJSONField(r *record, stray jsondoc.Stray, isJSONLD, isJSONPage bool) table.Drift {
	d := table.Drift{Type: r.name, Kind: table.NewField, Field: stray.Path, Blocks: r.blocks, Detail: describe(stray.Value)}
	if len(stray.Path) > maxPath {
		return d
	}
	key := fixKey{path: stray.Path, name: stray.Name, typ: draft.Type(stray.Value), isNull: stray.Value.Kind() == jsondoc.Null, isJSONLD: isJSONLD}
	if isJSONPage || r.each.JSON != "" {
		key.inRow = stray.InRow
	}
	var known bool
	if d.Fix, known = r.fixes.Peek(key); !known {
		d.Fix = r.jsonFix(key)
		r.fixes.Add(key, d.Fix)
	}
	return d
}

func (r *record) jsonFix(key fixKey) string {
	f := spec.Field{Name: r.freeName(key.name), Type: key.typ, Untyped: key.isNull}
	switch {
	case key.name != "" && key.inRow != "":
		f.JSON = key.inRow
	case key.name != "" && key.isJSONLD && r.each.isZero():
		f.CSS, f.JSON = linkedDataCSS, key.path
	default:
		return r.ignoreFix(key.path)
	}
	if strings.Contains(f.JSON, "*") {
		if f.Type.List {
			f.Type.Kind = table.KindJSON
		}
		f.Type.List, f.Untyped = true, false
	}
	return r.fieldFix(f, "or add "+draft.Quote(f.JSON)+" to ignore")
}

func newProperty(r *record, name string) table.Drift {
	css := "[itemprop~=" + name + "]"
	return table.Drift{
		Type: r.name, Kind: table.NewField, Field: css, Blocks: r.blocks, Detail: "a microdata property",
		Fix: r.elementFix(name, css, ""),
	}
}

func newElement(r *record, css, text string) table.Drift {
	return table.Drift{
		Type: r.name, Kind: table.NewElement, Field: css, Detail: "an element with " + sample(text),
		Fix: r.elementFix(draft.Subject(css), css, text),
	}
}

func (r *record) elementFix(name, css, text string) string {
	f := spec.Field{Name: r.freeName(name), Selector: spec.Selector{CSS: css}, Untyped: true}
	if strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Sc, c) }) { // a currency sign
		_, err := value.Decimal(text, value.Context{})
		f.Type.Kind, f.Untyped = table.KindDecimal, err != nil
	}
	return r.fieldFix(f, "or add "+draft.Quote(css)+" to ignore")
}
