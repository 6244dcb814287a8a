package spec

import (
	"math"
	"time"
)

// DefaultCrawl is the crawl that takes seeds which name no other. It alone needs no source of URLs.
const DefaultCrawl = "default"

const (
	defaultRate            = 5
	defaultConnections     = 2
	defaultPoll            = 10 * time.Second
	defaultMaxPagesPerHost = 5_000_000 // ends a trap that no other rule sees, and few real sites

	maxConnections = 1024
)

// Parse reads a spec, checks it and fills in its defaults. Its error is an [*Error].
func Parse(source []byte) (*Spec, error) {
	text, err := plainText(source)
	if err != nil {
		return nil, err
	}
	root, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	s := readSpec(root)
	if err := root.err(); err != nil {
		return nil, err
	}
	return s, nil
}

func readSpec(n node) *Spec {
	n.allow("name", "seeds", "seeds_file", "sitemaps", "feeds", "feeds_file", "sequence", "schedule", "revisit", "copy",
		"scope", "follow", "politeness", "request", "identities", "responses", "render", "records", "anchors",
		"families", "keep", "notify")
	s := &Spec{
		Name:       n.get("name").required().checked(checkCrawlName),
		Seeds:      each(n.get("seeds"), readURL),
		SeedsFile:  n.get("seeds_file").text(),
		Sitemaps:   each(n.get("sitemaps"), readURL),
		Feeds:      each(n.get("feeds"), readURL),
		FeedsFile:  n.get("feeds_file").text(),
		Sequence:   optional(n.get("sequence"), readSequence),
		Schedule:   optional(n.get("schedule"), readSchedule),
		Revisit:    oneOf(n.get("revisit"), RevisitAll, RevisitAll, RevisitNew),
		Copy:       oneOf(n.get("copy"), CopyShallow, CopyShallow, CopyDeep),
		Scope:      readScope(n.get("scope")),
		Follow:     each(n.get("follow"), readFollow),
		Politeness: readPoliteness(n.get("politeness")),
		Request:    readRequest(n.get("request")),
		Identities: readIdentities(n.get("identities")),
		Responses:  each(n.get("responses"), readResponse),
		Render:     optional(n.get("render"), readRender),
		Anchors:    oneOf(n.get("anchors"), AnchorSites, AnchorSites, AnchorPages, AnchorNone),
		Notify:     each(n.get("notify"), readNotify),
	}
	s.Records = readRecords(n.get("records"), s)
	s.Families, s.Keep = readFamilies(n.get("families"), n.get("keep"), s.Name)
	if len(s.Seeds)+len(s.Sitemaps)+len(s.Feeds) == 0 && s.SeedsFile+s.FeedsFile == "" && s.Sequence == nil && s.Name != DefaultCrawl {
		n.fail("the spec needs a source of URLs: seeds, seeds_file, sitemaps, feeds, feeds_file or sequence")
	}
	return s
}

func readScope(n node) Scope {
	n.allow("domains", "include", "exclude", "strip_params", "depth", "max_pages", "max_pages_per_host")
	return Scope{
		Domains:         each(n.get("domains"), readDomain),
		Include:         each(n.get("include"), node.regex),
		Exclude:         each(n.get("exclude"), node.regex),
		StripParams:     each(n.get("strip_params"), node.text),
		Depth:           optional(n.get("depth"), readDepth),
		MaxPages:        readPages(n.get("max_pages"), 0),
		MaxPagesPerHost: readPages(n.get("max_pages_per_host"), defaultMaxPagesPerHost),
	}
}

func readDepth(n node) int { return integer(n, 0, 0, math.MaxInt32) }

func readPages(n node, otherwise int64) int64 { return integer(n, otherwise, 1, math.MaxInt64) }

func readFollow(n node) Follow {
	f := Follow{
		Selector:  readSelector(n, "match", "url", "same_depth", "carry"),
		Match:     n.get("match").regex(),
		URL:       n.get("url").checked(checkLinkTemplate),
		SameDepth: n.get("same_depth").boolean(false),
		Carry:     byKey(n.get("carry"), readShortSelector),
	}
	if f.URL != "" && f.Selector == (Selector{}) {
		n.fail("a rule with a url needs css, xpath, json or regex, to select each {value}")
	}
	return f
}

func readPoliteness(n node) Politeness {
	n.allow("rate", "connections", "robots", "contact")
	return Politeness{
		Rate:        parsed(n.get("rate"), defaultRate, parseRate),
		Connections: readConnections(n.get("connections")),
		Robots:      n.get("robots").boolean(true),
		Contact:     n.get("contact").checked(checkHeaderValue),
	}
}

func readConnections(n node) int { return integer(n, defaultConnections, 1, maxConnections) }

func readResponse(n node) Response {
	r := Response{
		Selector: readSelector(n, "match", "is", "not", "then"),
		Match:    n.get("match").regex(),
		Is:       readComparand(n.get("is")),
		Not:      readComparand(n.get("not")),
		Then:     oneOf(n.get("then").required(), Retry, Retry, Skip, Throttle),
	}
	switch {
	case r.Selector == Selector{}:
		n.fail("a rule needs css, xpath, json or regex")
	case r.Is != nil && r.Not != nil:
		n.get("not").fail("a rule takes is or not, but not both")
	}
	return r
}

// readComparand is the one place where a written null is a value, since JSON has it.
func readComparand(n node) *string {
	if n.key != "" && !n.present() {
		return new("null")
	}
	return optional(n, node.text)
}

func readRender(n node) Render {
	n.allow("match", "wait_for")
	return Render{Match: n.get("match").regex(), WaitFor: n.get("wait_for").checked(checkCSS)}
}

func readSequence(n node) Sequence {
	n.allow("url", "from", "to", "next", "poll")
	s := Sequence{
		Next: optional(n.get("next"), readNext),
		URL:  n.get("url").required().checked(checkSequenceURL),
		From: integer[int64](n.get("from"), 1, 0, maxID),
		Poll: n.get("poll").duration(defaultPoll),
	}
	s.To = optional(n.get("to"), func(n node) int64 { return integer(n, 0, s.From, maxID) })
	return s
}

// maxID leaves room to count past the last id.
const maxID = math.MaxInt64 - math.MaxInt32

func readNext(n node) Next {
	if n.shape == scalar {
		return Next{Selector: readShortSelector(n)}
	}
	next := Next{readSelector(n, "add"), integer[int64](n.get("add"), 0, math.MinInt32, math.MaxInt32)}
	if next.Selector == (Selector{}) {
		n.fail("needs css, xpath, json or regex, to select the next id")
	}
	return next
}
