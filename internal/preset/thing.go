package preset

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

// A thing is a schema.org value from JSON-LD or microdata: text, or properties.
// Its methods take nil as a thing with neither.
type thing struct {
	text  string
	shown bool                // the text is written for readers, in the page's language
	props map[string][]*thing // by lower-case name
}

// maxValues bounds the values kept for one property. It is more than the
// sizes times the colours of any one garment.
const maxValues = 500

func (t *thing) add(name string, values ...*thing) {
	if t.props == nil {
		t.props = map[string][]*thing{}
	}
	name = strings.ToLower(lastSegment(name))
	t.props[name] = append(t.props[name], values[:min(len(values), maxValues-len(t.props[name]))]...)
}

// all returns the values of each named property in turn.
func (t *thing) all(names ...string) []*thing {
	if t == nil {
		return nil
	}
	var values []*thing
	for _, name := range names {
		values = append(values, t.props[name]...)
	}
	return values
}

// get returns the first text among the named properties.
func (t *thing) get(names ...string) string {
	for _, v := range t.all(names...) {
		if v.text != "" {
			return v.text
		}
	}
	return ""
}

// is reports whether one of t's types ends in one of the suffixes.
func (t *thing) is(suffixes ...string) bool {
	return slices.ContainsFunc(t.all("@type"), func(kind *thing) bool {
		return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(strings.ToLower(kind.text), s) })
	})
}

// lastSegment turns "https://schema.org/InStock" into "InStock".
func lastSegment(s string) string { return s[strings.LastIndexAny(s, "/:")+1:] }

// readJSONLD adds the objects in a script to the page. It passes over a script
// that is not JSON, since the page usually says the same in other ways.
func (p *page) readJSONLD(script string) {
	start, end := strings.Index(script, "{"), strings.LastIndex(script, "}")
	if start < 0 || end < start {
		return
	}
	script = script[start : end+1] // without CDATA marks and the like
	// Templates often leave raw line breaks inside strings.
	decoder := json.NewDecoder(strings.NewReader("[" + strings.Map(func(r rune) rune { return max(r, ' ') }, script) + "]"))
	decoder.UseNumber()
	var data any
	if decoder.Decode(&data) == nil {
		p.fromJSON(data)
	}
}

func (p *page) fromJSON(data any) []*thing {
	switch v := data.(type) {
	case string:
		return []*thing{{text: value.Collapse(html.UnescapeString(v))}}
	case json.Number:
		return []*thing{{text: v.String()}}
	case []any:
		var list []*thing
		for _, element := range v {
			list = append(list, p.fromJSON(element)...)
		}
		return list
	case map[string]any:
		t := p.newThing()
		for _, name := range slices.Sorted(maps.Keys(v)) {
			t.add(name, p.fromJSON(v[name])...)
		}
		if id := t.get("@id"); id != "" && len(v) > 1 {
			p.byID[id] = t
		}
		return []*thing{t}
	}
	return nil
}

// readMicrodata adds n's properties to owner, and returns the owner of those inside n.
func (p *page) readMicrodata(n *html.Node, owner *thing) *thing {
	props := attr(n, "itemprop")
	inner := owner
	var v *thing
	switch {
	case hasAttr(n, "itemscope") || hasAttr(n, "itemtype"):
		v = p.newThing()
		v.add("@type", &thing{text: attr(n, "itemtype")})
		inner = v
	case props != "":
		v = microdataValue(n)
	}
	for name := range strings.FieldsSeq(props) {
		owner.add(name, v)
	}
	return inner
}

func microdataValue(n *html.Node) *thing {
	keys := []string{"content", "datetime", "src"}
	if n.DataAtom == atom.Link {
		keys = append(keys, "href")
	}
	for _, key := range keys {
		if text := attr(n, key); text != "" {
			return &thing{text: value.Collapse(text)}
		}
	}
	return &thing{text: shortText(n), shown: true}
}
