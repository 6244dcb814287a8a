// Package extract turns a page into links, typed rows and reports of drift.
// It is pure: the same spec and page give the same result, with no store or network.
package extract

import (
	"fmt"
	"regexp"
	"strconv"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/robots"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

// A page that passes one of these limits gets an error.
const (
	maxLinks     = 200_000   // four times a full sitemap
	maxRows      = 200_000   // of all record types; a 50 MB export has about this many
	maxRowBytes  = 850 << 10 // a row travels in one message of 900 KB
	maxPageBytes = 256 << 20 // of all rows, as up lets each row repeat the whole page
	maxCarried   = 16 << 10  // for one link, whose record holds the values
)

// An Extractor applies one spec to pages. It is safe for concurrent use.
type Extractor struct {
	records    []*record
	follow     []*followRule
	next       *selector
	nextAdd    int64
	nextShape  jsondoc.Shape
	responses  []responseRule // only for what they declare
	anchors    spec.Anchors
	deep       bool
	obeyRobots bool
	isSlow     bool
}

// resolver is shared by all crawls, which bounds its memory.
var resolver weburl.Resolver

// New compiles the selectors of s.
func New(s *spec.Spec) (*Extractor, error) {
	var c compiler
	e := &Extractor{anchors: s.Anchors, deep: s.Copy == spec.CopyDeep, obeyRobots: s.Politeness.Robots, isSlow: isSlow(s)}
	for _, r := range s.Records {
		e.records = append(e.records, c.record(r))
	}
	for _, f := range s.Follow {
		e.follow = append(e.follow, c.followRule(f))
	}
	e.responses = c.responseRules(s)
	if s.Sequence != nil && s.Sequence.Next != nil {
		e.next, e.nextAdd = c.selector(s.Sequence.Next.Selector), s.Sequence.Next.Add
		e.next.declare(&e.nextShape, nil)
	}
	if c.err != nil {
		return nil, c.err
	}
	return e, nil
}

// Extract reads one page. An error is permanent: the page is malformed or past a limit.
func (e *Extractor) Extract(p Page) (Result, error) {
	x := extraction{Extractor: e, page: newPage(p)}
	defer x.close()
	x.wants.Assets = e.deep
	for _, r := range e.records {
		x.result.Tables = append(x.result.Tables, table.Rows{Schema: r.schema})
		if !p.Asset && matches(r.match, p.URL) {
			x.matched = append(x.matched, &matchedRecord{record: r, table: len(x.result.Tables) - 1})
			x.wants.Probes = append(x.wants.Probes, r.probes...)
			x.wants.Data = x.wants.Data || r.watches
		}
	}
	for _, f := range e.follow {
		if !p.Asset && matches(f.match, p.URL) {
			x.rules = append(x.rules, f)
		}
	}
	x.run()
	if x.err != nil {
		return Result{}, x.err
	}
	return x.result, nil
}

// matches reports whether a rule's match, which may be left out, takes in u.
func matches(match *regexp.Regexp, u weburl.URL) bool {
	return match == nil || match.MatchString(u.String())
}

// An extraction is the work on one page.
type extraction struct {
	*Extractor
	*page
	matched []*matchedRecord
	rules   []*followRule // those that match
	result  Result

	rows, rowBytes int
	reported       map[driftKey]int // places in result.Drift
	read           []fieldElement   // for finding what is new beside them
}

type matchedRecord struct {
	*record
	table int

	// Under on_drift: block.
	places []jsondoc.Place        // of each row that was kept, if it is in JSON
	strays map[jsondoc.Place]bool // the rows with undeclared fields; nil if there are none
}

func (x *extraction) run() {
	if x.obeyRobots {
		directives := robots.FromHeader(x.Header)
		for _, m := range x.outline().Metas {
			directives.AddMeta(m.Name, m.Content)
		}
		x.result.NoIndex, x.result.NoFollow = directives.NoIndex, directives.NoFollow
	}
	x.links()
	if x.Asset {
		return
	}
	x.cursor()
	if !x.result.NoIndex {
		x.tables()
		x.undeclared()
		x.stories()
	}
	x.result.Language = x.language()
}

func (x *extraction) cursor() {
	if x.next == nil {
		return
	}
	id, ok := x.next.firstText(x.page, &wholePage)
	if !ok || x.nextAdd == 0 {
		x.result.Cursor = id
		return
	}
	n, err := strconv.ParseInt(id, 10, 64)
	if sum := n + x.nextAdd; err == nil && sum > n == (x.nextAdd > 0) {
		x.result.Cursor = strconv.FormatInt(sum, 10)
		return
	}
	x.fail(fmt.Errorf("sequence.next cannot add %d to %s: it needs a whole number of 64 bits", x.nextAdd, sample(id)))
}
