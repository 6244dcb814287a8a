package infer

import (
	"cmp"
	"slices"
	"strings"

	"trawl/internal/extract/draft"
	"trawl/internal/extract/jsondoc"
	"trawl/internal/spec"
	"trawl/internal/table"
)

// Past these, a draft is no longer readable, and what is left is kept as JSON or ignored.
const (
	maxRecords = 24
	maxFields  = 200
	maxNesting = 6 // objects that are flattened into one row
)

// A column is the values that a sample's rows have at one path.
type column struct {
	path   string   // from the row, without the $
	names  []string // the members along the path
	values []jsondoc.Node
}

// A parent is the id of an enclosing row, and how many objects up it is.
type parent struct {
	field   spec.Field
	example string
}

func (d *document) fromJSON(roots []jsondoc.Node) {
	d.rows("response", "", roots, nil)
	if len(d.records) == 0 {
		r := d.addRecord("response", "One row for each response.")
		r.add(spec.Field{Name: "value", Selector: spec.Selector{JSON: "$"}, Type: table.Type{Kind: table.KindJSON}}, "")
	}
}

// rows adds a record type for the values at the path each, and others for the arrays of objects in them.
func (d *document) rows(name, each string, values []jsondoc.Node, from *parent) {
	root := column{values: values}
	fields, nested := split(root)
	if len(fields) > 0 {
		r := d.addRecord(name, "One row for each response.")
		if each != "" {
			r.Each.JSON, r.comment = "$"+each, "One row for each "+r.Name+"."
		}
		shared := sharedWrappers(fields)
		for _, c := range fields[:min(len(fields), maxFields)] {
			r.addColumn(c, shared)
		}
		own := r.identify(fields, len(values))
		if from != nil && !r.has(from.field.Name) {
			r.add(from.field, from.example)
		}
		from = cmp.Or(own, from)
	}
	for _, c := range nested {
		if len(d.records) >= maxRecords {
			break
		}
		step, objects := "[*]", len(c.names)
		if present(c.values)[0].Kind() == jsondoc.Object { // a map, which is an object too
			step, objects = ".*", objects+1
		}
		var above *parent
		if from != nil {
			above = new(*from)
			above.field.Up += objects
		}
		d.rows(singular(c.name(len(c.names)-1, "item")), each+c.path+step, children(c.values), above)
	}
}

// split flattens the objects in c into columns of values, and columns that hold rows of their own.
func split(c column) (fields, nested []column) {
	switch members := c.members(); {
	case isAll(c.values, jsondoc.Array) && isAll(children(c.values), jsondoc.Object):
		return nil, []column{c}
	case !isAll(c.values, jsondoc.Object) || len(members) == 0 || len(c.names) > maxNesting:
	case slices.ContainsFunc(members, func(m column) bool { return !jsondoc.IsID(m.names[len(m.names)-1]) }):
		for _, m := range members {
			f, n := split(m)
			fields, nested = append(fields, f...), append(nested, n...)
		}
		return fields, nested
	case isAll(children(c.values), jsondoc.Object):
		return nil, []column{c}
	}
	return []column{c}, nil
}

// members returns a column for each member of c's objects, in the order first seen.
func (c column) members() (members []column) {
	place := map[string]int{}
	for _, object := range c.values {
		if object.Kind() != jsondoc.Object {
			continue
		}
		for name, v := range object.Children() {
			if _, known := place[name]; !known {
				place[name] = len(members)
				members = append(members, column{path: c.path + jsondoc.Member(name), names: append(slices.Clip(c.names), name)})
			}
			m := &members[place[name]]
			m.values = append(m.values, v)
		}
	}
	return members
}

// name joins the names of c's path, but for the first few.
func (c column) name(skip int, otherwise string) string {
	return cmp.Or(strings.Join(c.names[max(0, skip):], "_"), otherwise)
}

// sharedWrappers counts the objects, such as "result", that enclose all the columns and so tell none apart.
func sharedWrappers(columns []column) int {
	for n := 0; ; n++ {
		for _, c := range columns {
			if len(c.names) <= n+1 || c.names[n] != columns[0].names[n] {
				return n
			}
		}
	}
}

func (r *record) addColumn(c column, shared int) {
	f := spec.Field{Name: c.name(shared, "value"), Selector: spec.Selector{JSON: "$" + c.path}, Type: draft.Type(c.values...)}
	values, example := present(c.values), "only null in the samples"
	if f.Untyped = len(values) == 0; !f.Untyped {
		example = values[0].Text()
	}
	r.add(f, example)
}

// identify finds the field that tells rows apart. It returns it as their own rows would read it.
func (r *record) identify(columns []column, rows int) *parent {
	for i, f := range r.Fields {
		isOwn := f.Name == "id" || f.Name == r.Name+"_id" || r.Each.JSON == "" && strings.HasSuffix(f.Name, "_id")
		distinct := map[string]bool{}
		for _, v := range present(columns[i].values) {
			distinct[v.Text()] = true
		}
		if !isOwn || len(distinct) != rows || f.Type.List || f.Type.Kind == table.KindJSON {
			continue
		}
		if f.Name == "id" || f.Name == r.Name+"_id" {
			r.Key, f.Name = []string{f.Name}, r.Name+"_id"
		}
		return &parent{f, r.examples[i]}
	}
	return nil
}

func present(values []jsondoc.Node) []jsondoc.Node {
	return slices.DeleteFunc(slices.Clone(values), func(v jsondoc.Node) bool { return v.Kind() == jsondoc.Null })
}

// isAll reports whether some of the values are of the kind, and the rest null.
func isAll(values []jsondoc.Node, kind jsondoc.Kind) bool {
	values = present(values)
	return len(values) > 0 && !slices.ContainsFunc(values, func(v jsondoc.Node) bool { return v.Kind() != kind })
}

func children(containers []jsondoc.Node) (all []jsondoc.Node) {
	for _, c := range containers {
		for _, child := range c.Children() {
			all = append(all, child)
		}
	}
	return all
}

func singular(name string) string {
	for _, ending := range [][2]string{{"ies", "y"}, {"ches", "ch"}, {"shes", "sh"}, {"sses", "ss"}, {"xes", "x"}, {"oes", "o"}, {"ss", "ss"}, {"us", "us"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(name, ending[0]); ok && stem != "" {
			return stem + ending[1]
		}
	}
	return name
}
