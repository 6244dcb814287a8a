package extract

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/spec"
)

// A followRule is a compiled spec.Follow.
type followRule struct {
	match     *regexp.Regexp
	selector  *selector
	template  string
	sameDepth bool
	carry     map[string]*selector
	shape     jsondoc.Shape
}

func (c *compiler) followRule(s spec.Follow) *followRule {
	f := &followRule{
		match: compile(c, s.Match, regexp.Compile), selector: c.selector(s.Selector),
		template: s.URL, sameDepth: s.SameDepth, carry: map[string]*selector{},
	}
	f.selector.declare(&f.shape, nil)
	for name, carried := range s.Carry {
		sel := c.selector(carried)
		f.carry[name] = sel
		if sel.startsAtLink() {
			sel.declare(&f.shape, f.selector.path)
		} else {
			sel.declare(&f.shape, nil)
		}
	}
	return f
}

// startsAtLink reports whether a carried value is read from the link or its surroundings, and not from the page.
func (s *selector) startsAtLink() bool { return s.Up > 0 || !s.picksElements() && s.JSON == "" }

func (x *extraction) followRule(set *linkSet, rule *followRule) {
	carried := x.carry(rule, x.Carried, &wholePage)
	add := func(ref string, from *item) {
		link, isNew := set.add(x.page, []byte(ref))
		if link == nil {
			return
		}
		link.Followed, link.SameDepth = true, link.SameDepth || rule.sameDepth
		values := x.carry(rule, carried, from)
		if !isNew && values != nil { // what was carried first stands
			values = maps.Clone(values)
			maps.Copy(values, link.Carried)
		}
		if isNew || len(values) > len(link.Carried) {
			link.Carried = values
		}
	}
	if rule.selector.isZero() {
		for _, l := range x.outline().Links {
			add(string(l.Href), &item{isText: true})
		}
		return
	}
	picked := rule.selector.pick(nil, x.page, &wholePage, maxLinks+1)
	x.limitLinks(len(picked))
	for i := 0; i < len(picked) && x.err == nil; i++ {
		rule.references(&picked[i], add)
	}
}

// references calls add with each URL, as written, that a selected item stands for.
func (f *followRule) references(it *item, add func(ref string, from *item)) {
	switch {
	case it.isJSON() && it.json.Kind() == jsondoc.Array:
		for _, element := range it.json.Children() {
			f.references(&item{json: element}, add)
		}
	case it.isJSON() && it.json.Kind() != jsondoc.String && (it.json.Kind() != jsondoc.Number || f.template == ""):
	case it.isElement() && f.template == "" && it.node.Namespace == "":
		if ref := target(it.node); ref != "" {
			add(ref, it)
			return
		}
		for n := range it.node.Descendants() { // a card stands for the links in it
			if n.Type == html.ElementNode && n.Data == "a" && target(n) != "" {
				add(target(n), it)
			}
		}
	case it.isElement() && f.template == "" && target(it.node) != "":
		add(target(it.node), it)
	default:
		if ref := fill(f.template, strings.TrimSpace(it.String())); ref != "" {
			add(ref, it)
		}
	}
}

// fill puts text into a URL template so that it stays one value, or returns "" if it cannot.
func fill(template, text string) string {
	const slot = "{value}"
	if template == "" || template == slot || text == "" {
		return text
	}
	if path, _, _ := strings.Cut(template, "?"); (text == "." || text == "..") && strings.Contains(path, slot) {
		return ""
	}
	return strings.ReplaceAll(template, slot, strings.ReplaceAll(url.QueryEscape(text), "+", "%20"))
}

// carry returns inherited with the rule's values added: those read from the page if from
// is the page, and otherwise those read from the link. It does not change inherited.
func (x *extraction) carry(rule *followRule, inherited map[string]string, from *item) map[string]string {
	var values map[string]string
	for name, s := range rule.carry {
		if s.startsAtLink() == from.isPage() {
			continue
		}
		if text, ok := s.firstText(x.page, from); ok {
			if values == nil {
				values = map[string]string{}
				maps.Copy(values, inherited)
			}
			values[name] = text
		}
	}
	if values == nil {
		return inherited
	}
	size := 0
	for _, text := range values {
		size += len(text)
	}
	if size > maxCarried {
		x.fail(fmt.Errorf("a link would carry more than %d KB: narrow the selectors under carry", maxCarried>>10))
	}
	return values
}
