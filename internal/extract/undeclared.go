package extract

import (
	"regexp"
	"slices"
	"strings"

	"trawl/internal/extract/draft"
	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
	"trawl/internal/spec"
	"trawl/internal/table"
)

// declared is what a record type reads or ignores.
type declared struct {
	shape   jsondoc.Shape
	ignored []*selector     // elements
	names   map[string]bool // folded names, which account for the properties of structured data
}

var word = regexp.MustCompile(`\w+`)

func (c *compiler) declared(r *record, ignore []string) declared {
	d := declared{names: map[string]bool{}}
	d.shape.DeclareRows(r.each.path)
	for _, name := range presetProperties[r.preset] {
		d.names[fold(name)] = true
	}
	mentions := []string{r.each.CSS, r.each.XPath}
	for _, f := range r.fields {
		d.names[fold(f.Name)] = true
		mentions = append(mentions, f.CSS, f.XPath)
		if !f.FromPreset && f.Carried == "" && (f.JSON != "" || r.each.JSON != "" && !f.selector.picksElements()) {
			f.selector.declare(&d.shape, r.each.path)
			if f.JSON == "" {
				d.shape.Declare(r.each.path, f.Up, nil)
			}
		}
	}
	for _, expression := range ignore {
		s := c.selector(spec.ShortSelector(expression))
		s.declare(&d.shape, r.each.path)
		s.declare(&d.shape, nil)
		if s.picksElements() {
			d.ignored = append(d.ignored, s)
		}
		mentions = append(mentions, s.CSS, s.XPath)
	}
	for _, expression := range mentions {
		if strings.Contains(expression, "itemprop") {
			for _, name := range word.FindAllString(expression, -1) {
				d.names[fold(name)] = true
			}
		}
	}
	return d
}

// declare adds the JSON that s reads from each of the given rows.
func (s *selector) declare(shape *jsondoc.Shape, rows jsondoc.Path) {
	switch {
	case s.JSON == "":
	case s.picksElements():
		shape.Declare(nil, 0, s.path)
	default:
		shape.Declare(rows, s.Up, s.path)
	}
}

// fold makes price_currency and priceCurrency one name.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// undeclared reports what the page holds and the spec does not mention.
func (x *extraction) undeclared() {
	var watchers []*matchedRecord
	for _, r := range x.matched {
		if r.watches && r.canRead(x.page) {
			watchers = append(watchers, r)
		}
	}
	if len(watchers) == 0 || x.err != nil {
		return
	}
	// What belongs to no record type goes to the strictest.
	owner := watchers[max(0, slices.IndexFunc(watchers, func(r *matchedRecord) bool { return r.blocks }))]
	if x.format == formatJSON {
		x.strayFields(x.json(), watchers, owner, false)
	} else {
		x.structuredData(watchers, owner)
		x.newElements()
	}
	for _, r := range watchers {
		if r.strays != nil {
			x.withhold(r)
		}
	}
}

func (x *extraction) structuredData(watchers []*matchedRecord, owner *matchedRecord) {
	for _, text := range x.outline().JSONLD {
		if s := x.script(strings.ReplaceAll(string(text), "\r\n", "\n")); s != nil { // as the tree has it
			s.isJSONLD = true
		}
	}
	for _, s := range x.scripts {
		if (s.isRead || s.isJSONLD) && !s.isTaken {
			x.strayFields(s.Root(), watchers, owner, s.isJSONLD)
		}
	}
	x.strayProperties(owner)
}

func (x *extraction) strayFields(root jsondoc.Node, watchers []*matchedRecord, owner *matchedRecord, isJSONLD bool) {
	if root.IsZero() {
		return
	}
	search := jsondoc.Search{Limit: maxDrift, IsJSONLD: isJSONLD, WithRows: owner.blocks}
	for _, r := range watchers {
		search.Shapes = append(search.Shapes, &r.shape)
	}
	for _, rule := range x.rules {
		search.Shapes = append(search.Shapes, &rule.shape)
	}
	for _, rule := range x.responses {
		search.Shapes = append(search.Shapes, rule.shape)
	}
	if x.next != nil {
		search.Shapes = append(search.Shapes, &x.nextShape)
	}
	strays := search.Strays(root)
	x.result.Drift = slices.Grow(x.result.Drift, len(strays))
	for _, stray := range strays {
		r := owner
		if stray.Shape >= 0 && (watchers[stray.Shape].each.JSON != "" || owner.each.JSON != "") {
			r = watchers[stray.Shape]
		}
		if !isJSONLD || !x.accountsFor(stray.Name) {
			x.report(newJSONField(r.record, stray, isJSONLD, x.format == formatJSON))
			r.noteStrays(stray.Rows)
		}
	}
}

// accountsFor reports whether a record type of the page has a field for a property of its structured data.
func (x *extraction) accountsFor(property string) bool {
	name := fold(property)
	return slices.ContainsFunc(x.matched, func(r *matchedRecord) bool { return r.names[name] })
}

// strayProperties reports the microdata that no field reads.
func (x *extraction) strayProperties(owner *matchedRecord) {
	names := x.outline().Properties
	if len(names) == 0 {
		return
	}
	read := map[string]bool{}
	for _, f := range x.read {
		property, _ := markup.Attr(f.node, "itemprop")
		for name := range strings.FieldsSeq(property) {
			read[name] = true
		}
	}
	for _, name := range names {
		if !read[name] && draft.IsPlain(name) && !x.accountsFor(name) {
			x.report(newProperty(owner.record, name))
			owner.noteStrays(nil)
		}
		read[name] = true
	}
}

func (r *matchedRecord) noteStrays(rows []jsondoc.Place) {
	if !r.blocks {
		return
	}
	if r.strays == nil {
		r.strays = map[jsondoc.Place]bool{}
	}
	for _, place := range rows {
		if place != (jsondoc.Place{}) {
			r.strays[place] = true
		}
	}
}

// withhold takes back the rows that have an undeclared field. A page's only row has all that the page has.
func (x *extraction) withhold(r *matchedRecord) {
	rows := &x.result.Tables[r.table]
	var kept []table.Values
	for i, values := range rows.Values {
		if !r.each.isZero() && !r.strays[r.places[i]] {
			kept = append(kept, values)
		}
	}
	rows.Values = kept
}
