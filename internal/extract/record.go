package extract

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	lru "github.com/hashicorp/golang-lru/v2"

	"trawl/internal/extract/markup"
	"trawl/internal/spec"
	"trawl/internal/table"
)

// A record is a compiled record type.
type record struct {
	declared
	name    string
	schema  table.Schema
	match   *regexp.Regexp
	preset  spec.Preset
	each    *selector
	fields  []*field
	probes  []*markup.Probe
	blocks  bool
	fixes   *lru.Cache[fixKey, string] // the same fields are undeclared on page after page
	watches bool                       // it has selectors of its own, so what they leave out is worth a report
}

// A field is a compiled field.
type field struct {
	spec.Field
	selector *selector
	ofPage   bool // it is read from the page, whatever the row
}

func (c *compiler) record(s spec.Record) *record {
	r := &record{
		name: s.Name, schema: s.Schema(), preset: s.Preset, blocks: s.OnDrift == spec.DriftBlock,
		match: compile(c, s.Match, regexp.Compile), each: c.selector(s.Each),
	}
	r.fixes, _ = lru.New[fixKey, string](4 * maxDrift) // fails only for a size below one
	for _, f := range s.Fields {
		r.watches = r.watches || !f.FromPreset && f.Carried == ""
		ofPage := false
		if selector, ok := pageSelectors[f.Name]; ok && f.FromPreset && s.Preset == spec.PresetPage {
			f.Selector, f.FromPreset, ofPage = selector, false, true
		}
		compiled := &field{Field: f, selector: c.selector(f.Selector), ofPage: ofPage}
		compiled.selector.remove = compile(c, strings.Join(f.Remove, ","), cascadia.ParseGroup)
		if (ofPage || r.each.isZero()) && compiled.needsOnlyFirstText() {
			if compiled.selector.probe = markup.NewProbe(f.CSS, strings.ToLower(f.Attr)); compiled.selector.probe != nil {
				r.probes = append(r.probes, compiled.selector.probe)
			}
		}
		r.fields = append(r.fields, compiled)
	}
	r.declared = c.declared(r, s.Ignore)
	return r
}

// needsOnlyFirstText reports whether nothing but the first CSS match's text and attributes decide f's value.
func (f *field) needsOnlyFirstText() bool {
	return f.CSS != "" && f.JSON == "" && f.Regex == "" && len(f.Remove) == 0 && !f.Type.List && f.Type.Kind != table.KindMarkdown
}

// canRead reports whether r has a way to read a page of p's format.
func (r *record) canRead(p *page) bool {
	switch {
	case !p.isMarkup() && p.format != formatJSON:
		return false
	case !r.each.isZero():
		return r.each.canRead(p)
	case r.preset == spec.PresetPage || r.preset == "" && !r.watches:
		return true
	}
	return slices.ContainsFunc(r.fields, func(f *field) bool {
		if f.FromPreset {
			return p.format == formatHTML
		}
		return f.Carried == "" && f.selector.canRead(p)
	})
}

func (x *extraction) tables() {
	understood := len(x.rules) > 0
	for _, r := range x.matched {
		if r.canRead(x.page) {
			understood = true
			x.table(r)
		}
	}
	// An API that starts to answer with a web page must not pass for one with no rows.
	for _, r := range x.matched {
		if !understood && x.isMarkup() && r.canRead(&page{format: formatJSON}) {
			x.report(notJSON(r.record, x.text))
		}
	}
}

func (x *extraction) table(r *matchedRecord) {
	rows := []item{{}}
	if !r.each.isZero() {
		rows = r.each.pick(nil, x.page, &wholePage, maxRows+1)
	} else if x.format == formatJSON && r.watches {
		rows[0].json = x.json()
	}
	if x.rows += len(rows); x.rows > maxRows {
		x.fail(fmt.Errorf("the page has more than %d rows", maxRows))
	}
	var picked []item
	for i := 0; i < len(rows) && x.err == nil; i++ {
		values, complete := make(table.Values, len(r.fields)), true
		for column, f := range r.fields {
			picked = x.pickField(picked[:0], r.record, f, &rows[i])
			var ok bool
			values[column], ok = x.fieldValue(r.record, f, picked)
			complete = complete && ok
		}
		if complete {
			x.addRow(r, values)
			if r.blocks {
				r.places = append(r.places, rows[i].json.Place())
			}
		}
	}
}

func (x *extraction) pickField(picked []item, r *record, f *field, row *item) []item {
	if f.ofPage {
		row = &wholePage
	}
	switch {
	case f.FromPreset:
		return picked
	case f.Carried != "":
		text, ok := x.Carried[f.Carried]
		if !ok {
			return picked
		}
		row = &item{text: text, isText: true}
	}
	limit := 1
	if f.Type.List {
		limit = maxRowBytes // more than a row has room for
	}
	picked = f.selector.pick(picked, x.page, row, limit)
	if r.watches && len(picked) > 0 && picked[0].node != nil {
		x.read = append(x.read, fieldElement{r, row.node, picked[0].node})
	}
	return picked
}

// fieldValue returns f's value and reports its drift. It returns false if the row is to be dropped.
func (x *extraction) fieldValue(r *record, f *field, picked []item) (table.Value, bool) {
	var v table.Value
	var wrong *mismatch
	if f.FromPreset {
		v, wrong = x.presetValue(r.preset, f)
	} else {
		v, wrong = x.convertAll(f, picked)
	}
	lacking := f.Required && isEmpty(v, picked)
	switch {
	case wrong != nil && x.isNews(r, table.ChangedType, f.Name, lacking):
		x.report(changedType(r, f, wrong, lacking))
	case wrong == nil && lacking && x.isNews(r, table.MissingField, f.Name, true):
		x.report(missingField(r, f, v))
	}
	return v, !lacking && (wrong == nil || !r.blocks)
}

// isEmpty reports whether v does not satisfy a required field. An empty string does so only in JSON.
func isEmpty(v table.Value, picked []item) bool {
	switch v := v.(type) {
	case nil, table.Null:
		return true
	case table.String:
		return v == "" && (len(picked) == 0 || !picked[0].isJSON())
	}
	return false
}

func (x *extraction) addRow(r *matchedRecord, values table.Values) {
	size, largest := 0, 0
	for i, v := range values {
		n := sizeOf(v)
		if size += n; n > 1<<10 && n > sizeOf(values[largest]) {
			largest = i
		}
	}
	x.rowBytes += size
	switch {
	case size > maxRowBytes:
		x.fail(fmt.Errorf("a row of %s has %d KB, and the limit is %d KB: narrow the selector of %s",
			r.name, size>>10, maxRowBytes>>10, r.fields[largest].Name))
	case x.rowBytes > maxPageBytes:
		x.fail(fmt.Errorf("the page's rows have more than %d MB", maxPageBytes>>20))
	}
	rows := &x.result.Tables[r.table]
	rows.Values = append(rows.Values, values)
}

// sizeOf returns about as many bytes as v takes in a message, or more.
func sizeOf(v table.Value) int {
	size := 10
	switch v := v.(type) {
	case table.String:
		size = 4 + len(v)
	case table.Decimal:
		size += v.NumDigits()
	case table.List:
		for _, element := range v {
			size += sizeOf(element)
		}
	}
	return size
}
