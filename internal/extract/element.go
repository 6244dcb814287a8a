package extract

import (
	"hash/fnv"
	"slices"

	"golang.org/x/net/html"

	"trawl/internal/extract/draft"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/value"
)

// A fieldElement is an element that gave a field its value.
type fieldElement struct {
	record    *record
	row, node *html.Node
}

// Looking beside fields takes the whole tree. Where nothing else needs it, it is built for
// every page of a slow crawl, and otherwise for small pages and a fixed sample of the rest.
const (
	slowCrawl  = 100 // pages a second, whose trees take under a tenth of a core
	smallPage  = 4 << 10
	sampleRate = 64
	hugePage   = 512 << 10 // its tree would take twenty times that, and set the crawl's peak of memory
)

// isSlow reports whether a spec's politeness keeps its own hosts to a slow crawl.
func isSlow(s *spec.Spec) bool {
	hosts := max(1, len(s.Seeds)+len(s.Sitemaps)+len(s.Feeds), len(s.Scope.Domains))
	return s.SeedsFile == "" && s.FeedsFile == "" && float64(s.Politeness.Rate)*float64(hosts) <= slowCrawl
}

func (x *extraction) isSampled() bool {
	hash := fnv.New32a()
	hash.Write([]byte(x.URL.String()))
	return x.isSlow || len(x.text) <= smallPage || len(x.text) <= hugePage && hash.Sum32()>>8%sampleRate == 0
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
	x.findProbed(tree)
	isMentioned := x.mentions(tree)
	searched := map[*html.Node]bool{}
	for _, f := range x.read {
		parent := f.node.Parent
		if parent == nil || f.node == f.row || searched[parent] {
			continue
		}
		searched[parent] = true
		for n := range parent.ChildNodes() {
			css := draft.Label(n)
			if css != "" && x.isNews(f.record, table.NewElement, css, false) && draft.IsValue(n) && !isMentioned(n) {
				x.report(newElement(f.record, css, value.Text(n)))
			}
		}
	}
}

// findProbed finds in the tree the fields' elements that were read without it.
func (x *extraction) findProbed(tree *html.Node) {
	for _, r := range x.matched {
		for _, f := range r.fields {
			if r.watches && f.selector.probe != nil {
				for _, it := range f.selector.collect(nil, x.page, &item{node: tree}, 1) {
					x.read = append(x.read, fieldElement{record: r.record, node: it.node})
				}
			}
		}
	}
}

// mentions returns a test of whether the spec selects an element or anything in it.
func (x *extraction) mentions(tree *html.Node) func(*html.Node) bool {
	var selectors []*selector
	for _, r := range x.matched {
		selectors = append(append(selectors, r.each), r.ignored...)
		for _, f := range r.fields {
			selectors = append(selectors, f.selector)
		}
	}
	for _, rule := range x.rules {
		selectors = append(selectors, rule.selector)
	}
	selected := map[*html.Node]bool{}
	for _, f := range x.read {
		selected[f.node] = true
	}
	for _, s := range selectors {
		if s.xpath != nil {
			s.elements(x.page, &item{node: tree}, func(n *html.Node) bool {
				selected[n] = true
				return true
			})
		}
	}
	isSelected := func(n *html.Node) bool {
		return selected[n] || slices.ContainsFunc(selectors, func(s *selector) bool { return s.css.Match(n) })
	}
	return func(n *html.Node) bool {
		return isSelected(n) || slices.ContainsFunc(slices.Collect(n.Descendants()), isSelected)
	}
}
