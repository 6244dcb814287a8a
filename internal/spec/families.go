package spec

import (
	"cmp"
	"math"
	"slices"
)

var keepKeys = []string{"versions", "age", "raw"}

// readFamilies reads families together with keep, which may hold a family's retention.
func readFamilies(n, keep node, crawl string) ([]Family, Keep) {
	order := []string{Contents, Anchor, Language}
	for _, e := range n.entries() {
		e.name().check(checkFamilyName(crawl, e.key))
		if !slices.Contains(order, e.key) {
			order = append(order, e.key)
		}
	}
	k := Keep{readRetention(keep, append([]string{"raw"}, order...)...), keep.get("raw").duration(0)}
	families := make([]Family, len(order))
	for i, name := range order {
		f := n.get(name)
		f.allow("compression", "cache", "keep")
		if f.get("keep").present() && keep.get(name).present() {
			f.get("keep").fail("keep.%s says this too; remove one of them", name)
		}
		families[i] = Family{
			Name:        name,
			Compression: oneOf(f.get("compression"), "fast", "none", "fast", "best"),
			Cache:       f.get("cache").boolean(false),
			Keep:        k.Retention,
		}
		if f.get("keep").present() || keep.get(name).present() {
			families[i].Keep = cmp.Or(readRetention(f.get("keep")), readRetention(keep.get(name)))
		}
	}
	return families, k
}

func readRetention(n node, others ...string) Retention {
	n.allow(append([]string{"versions", "age"}, others...)...)
	return Retention{Versions: integer(n.get("versions"), 0, 1, math.MaxInt32), Age: n.get("age").duration(0)}
}
