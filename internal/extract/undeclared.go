package extract

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
	"trawl/internal/table"
	"trawl/internal/value"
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
		s := c.selector(shortSelector(expression))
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
	var watchers []*record
	for _, r := range x.matched {
		if r.watches && r.canRead(x.page) {
			watchers = append(watchers, r.record)
		}
	}
	if len(watchers) == 0 || x.err != nil {
		return
	}
	// What belongs to no record type goes to the strictest.
	owner := watchers[max(0, slices.IndexFunc(watchers, func(r *record) bool { return r.blocks }))]
	if x.format == formatJSON {
		x.strayFields(x.json(), watchers, owner, false)
		return
	}
	var linkedData []jsondoc.Node
	for _, script := range x.outline().JSONLD {
		linkedData = append(linkedData, x.embeddedJSON(string(script)))
	}
	for _, doc := range x.embedded {
		x.strayFields(doc.Root(), watchers, owner, slices.Contains(linkedData, doc.Root()))
	}
	x.strayProperties(owner)
	x.newElements()
}

func (x *extraction) strayFields(root jsondoc.Node, watchers []*record, owner *record, isJSONLD bool) {
	if root.IsZero() {
		return
	}
	var shapes []*jsondoc.Shape
	for _, r := range watchers {
		shapes = append(shapes, &r.shape)
	}
	for _, rule := range x.rules {
		shapes = append(shapes, &rule.shape)
	}
	for _, rule := range x.responses {
		shapes = append(shapes, rule.shape)
	}
	if x.next != nil {
		shapes = append(shapes, &x.nextShape)
	}
	for _, stray := range jsondoc.Strays(root, shapes, isJSONLD, maxDrift) {
		r := owner
		if stray.Shape >= 0 && (watchers[stray.Shape].each.JSON != "" || owner.each.JSON != "") {
			r = watchers[stray.Shape]
		}
		if !(isJSONLD && x.accountsFor(stray.Name)) && x.isNews(r, table.NewField, stray.Path, r.blocks) {
			x.report(newJSONField(r, stray, isJSONLD, x.format == formatJSON))
		}
	}
}

// accountsFor reports whether a record type of the page has a field for a property of its structured data.
func (x *extraction) accountsFor(property string) bool {
	name := fold(property)
	return slices.ContainsFunc(x.matched, func(r matchedRecord) bool { return r.names[name] })
}

// strayProperties reports the microdata that no field reads.
func (x *extraction) strayProperties(owner *record) {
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
		if !read[name] && plainName.MatchString(name) && !x.accountsFor(name) {
			x.report(newProperty(owner, name))
		}
		read[name] = true
	}
}

// A fieldElement is an element that gave a field its value.
type fieldElement struct {
	record    *record
	row, node *html.Node
}

// Looking beside fields takes the whole tree. Where nothing else needs it, it
// is built for small pages and for a fixed sample of the others.
const (
	smallPage  = 4 << 10
	sampleRate = 64
)

func (x *extraction) isSampled() bool {
	hash := fnv.New32a()
	hash.Write([]byte(x.URL.String()))
	return len(x.text) <= smallPage || hash.Sum32()>>8%sampleRate == 0
}

// newElements reports the labelled values that stand beside those that fields read.
func (x *extraction) newElements() {
	doc := x.html()
	if doc == nil || len(x.read) == 0 || !doc.HasTree() && !x.isSampled() {
		return
	}
	tree, err := doc.Tree()
	if err != nil { // the fields did without it
		return
	}
	taken := x.takenElements(tree)
	searched := map[*html.Node]bool{}
	for _, f := range x.read {
		parent := f.node.Parent
		if parent == nil || f.node == f.row || searched[parent] || !f.record.watches {
			continue
		}
		searched[parent] = true
		for n := range parent.ChildNodes() {
			if css := label(n); css != "" && !taken[n] && x.isNews(f.record, table.NewElement, css, false) {
				if text := value.Text(n); text != "" && len(text) <= maxValueText {
					x.report(newElement(f.record, css, text))
				}
			}
		}
	}
}

// takenElements returns the elements that the spec mentions, and those around them.
// It also finds in the tree the fields' elements that were read without it.
func (x *extraction) takenElements(tree *html.Node) map[*html.Node]bool {
	taken := map[*html.Node]bool{}
	take := func(n *html.Node) bool {
		for ; n != nil && !taken[n]; n = n.Parent {
			taken[n] = true
		}
		return true
	}
	whole := &item{node: tree}
	for _, r := range x.matched {
		for _, f := range r.fields {
			if f.selector.probe != nil {
				for _, it := range f.selector.collect(nil, x.page, whole, 1) {
					x.read = append(x.read, fieldElement{record: r.record, node: it.node})
				}
			}
			if f.CSS != "" {
				f.selector.elements(x.page, whole, take)
			}
		}
		for _, s := range append([]*selector{r.each}, r.ignored...) {
			if s.picksElements() {
				s.elements(x.page, whole, take)
			}
		}
	}
	for _, rule := range x.rules {
		if rule.selector.picksElements() {
			rule.selector.elements(x.page, whole, take)
		}
	}
	for _, f := range x.read {
		take(f.node)
	}
	return taken
}

// maxValueText tells a value, such as a price or a badge, from a section of the page.
const maxValueText = 100

var plainName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)

// label returns a selector for an element that a class or an id names, or "".
func label(n *html.Node) string {
	if n.Type != html.ElementNode || value.IsUnread(n) || !plainName.MatchString(n.Data) {
		return ""
	}
	classes, _ := markup.Attr(n, "class")
	css := n.Data
	for class := range strings.FieldsSeq(classes) {
		if plainName.MatchString(class) && !jsondoc.IsID(class) && strings.Count(css, ".") < 3 {
			css += "." + class
		}
	}
	if css != n.Data {
		return css
	}
	if id, _ := markup.Attr(n, "id"); plainName.MatchString(id) && !strings.ContainsAny(id, "0123456789") {
		return css + "#" + id
	}
	return ""
}
