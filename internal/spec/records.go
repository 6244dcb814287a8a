package spec

import (
	"slices"
	"strings"

	"trawl/internal/table"
	"trawl/internal/value"
)

var presets = []Preset{PresetPage, PresetArticle, PresetProduct}

// fields returns the preset's fields; the empty preset has none.
func (p Preset) fields() []Field {
	var fields []Field
	add := func(kind table.Kind, names ...string) {
		for _, name := range names {
			fields = append(fields, Field{Name: name, FromPreset: true, Type: table.Type{Kind: kind}})
		}
	}
	switch p {
	case PresetPage:
		add(table.KindString, "title", "description", "language")
	case PresetArticle:
		add(table.KindString, "title", "text", "summary", "author")
		add(table.KindTimestamp, "published")
		add(table.KindURL, "image")
		add(table.KindString, "source", "story")
	case PresetProduct:
		add(table.KindString, "name")
		add(table.KindDecimal, "price")
		add(table.KindString, "currency", "sku", "gtin", "brand", "availability")
		add(table.KindURL, "image")
	}
	return fields
}

// records returns the record types of a crawl that has only this preset.
func (p Preset) records() []Record {
	return []Record{{Name: string(p), Preset: p, OnDrift: DriftNotify, Fields: p.fields()}}
}

// Schemas returns the schema of each record type.
func (s *Spec) Schemas() []table.Schema {
	schemas := make([]table.Schema, len(s.Records))
	for i, r := range s.Records {
		schemas[i] = r.Schema()
	}
	return schemas
}

func readRecords(n node, s *Spec) []Record {
	var records []Record
	taken := names{}
	for _, e := range n.entries() {
		e.name().check(checkTypeName(s.Name, e.key))
		taken.claim(e.name())
		records = append(records, readRecord(e, s.Follow))
	}
	if records == nil {
		return PresetPage.records()
	}
	return records
}

func readRecord(n node, follow []Follow) Record {
	n.allow("match", "preset", "each", "key", "on_drift", "ignore", "fields")
	r := Record{
		Name:    n.key,
		Match:   n.get("match").regex(),
		Preset:  oneOf(n.get("preset"), "", presets...),
		Each:    readShortSelector(n.get("each")),
		OnDrift: oneOf(n.get("on_drift"), DriftNotify, DriftNotify, DriftBlock),
		Ignore:  each(n.get("ignore"), readIgnored),
	}
	r.Fields = readFields(n.get("fields"), r.Preset, follow)
	if len(r.Fields) == 0 {
		n.name().fail("a record type needs fields or a preset")
		return r
	}
	var columns []string
	for _, f := range r.Fields {
		columns = append(columns, f.Name)
	}
	taken := names{}
	for _, k := range n.get("key").list() {
		if !slices.Contains(columns, k.text()) {
			guess, _ := nearest(k.value, columns)
			k.fail("%q is not a field of %s; did you mean %q?", k.value, r.Name, guess)
		}
		taken.claim(k)
		r.Key = append(r.Key, k.value)
	}
	return r
}

// readIgnored reads a path or selector as drift reports name them.
func readIgnored(n node) string {
	readShortSelector(n)
	return n.text()
}

func readFields(n node, preset Preset, follow []Follow) []Field {
	fields := preset.fields()
	fromPreset := len(fields)
	taken := names{}
	for _, f := range fields {
		taken[f.Name] = f.Name
	}
	for _, e := range n.entries() {
		e.name().check(checkFieldName(e.key))
		if i := slices.IndexFunc(fields[:fromPreset], func(f Field) bool { return f.Name == e.key }); i >= 0 {
			fields[i] = readField(e, fields[i], follow)
			continue
		}
		taken.claim(e.name())
		fields = append(fields, readField(e, Field{Name: e.key, Type: table.Type{Kind: table.KindString}, Untyped: true}, follow))
	}
	return fields
}

// readField returns f, which is a preset's field or a blank one, with what n says of it.
func readField(n node, f Field, follow []Follow) Field {
	switch {
	case n.shape == scalar:
		f.Selector = readShortSelector(n)
	case n.present():
		f.Selector = readSelector(n, "carried", "type", "locale", "remove", "required", "index")
	default:
		n.name().fail("needs a selector, as in {css: h1}; if it starts with #, put it in quotes")
	}
	f.Carried = n.get("carried").text()
	f.Type = parsed(n.get("type"), f.Type, func(s string) (table.Type, error) {
		return table.ParseType(strings.ToLower(strings.ReplaceAll(s, " ", "")))
	})
	f.Untyped = f.Untyped && !n.get("type").present()
	f.FromPreset = f.FromPreset && f.Selector == Selector{} && f.Carried == ""
	f.Locale = n.get("locale").checked(value.CheckLocale)
	f.Remove = each(n.get("remove"), func(n node) string { return n.checked(checkCSS) })
	f.Required = n.get("required").boolean(false)
	f.Index = n.get("index").boolean(false)

	carries := func(rule Follow) bool { _, ok := rule.Carry[f.Carried]; return ok }
	switch {
	case f.Carried == "":
	case f.CSS+f.XPath+f.JSON+f.Attr != "":
		n.get("carried").fail("a field is carried or selected, but not both")
	case f.Carried != CarriedID && !slices.ContainsFunc(follow, carries):
		n.get("carried").fail("no follow rule carries %q", f.Carried)
	}
	return f
}
