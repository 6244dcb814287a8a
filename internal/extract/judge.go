package extract

import (
	"cmp"
	"fmt"
	"regexp"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/spec"
	"trawl/internal/value"
)

// A Judge applies a spec's responses rules. It is safe for concurrent use.
type Judge struct {
	rules []responseRule
}

// A responseRule is a compiled spec.Response.
type responseRule struct {
	spec.Response
	match    *regexp.Regexp
	selector *selector
	shape    *jsondoc.Shape
	// expected is set if every page that the rule matches should be one that it can read.
	expected bool
}

// NewJudge compiles the responses rules of s.
func NewJudge(s *spec.Spec) (*Judge, error) {
	var c compiler
	j := &Judge{c.responseRules(s)}
	if c.err != nil {
		return nil, c.err
	}
	return j, nil
}

func (c *compiler) responseRules(s *spec.Spec) (rules []responseRule) {
	for _, r := range s.Responses {
		rule := responseRule{
			Response: r, match: compile(c, r.Match, regexp.Compile), selector: c.selector(r.Selector),
			shape: new(jsondoc.Shape), expected: r.Match != "" || s.Sequence != nil && len(s.Follow) == 0,
		}
		rule.selector.declare(rule.shape, nil)
		rules = append(rules, rule)
	}
	return rules
}

// Judge returns the action of the first rule that holds for p and the reason, or "" if none does.
func (j *Judge) Judge(in Page) (spec.Action, string) {
	var p *page
	for i := range j.rules {
		rule := &j.rules[i]
		if in.Asset || !matches(rule.match, in.URL) {
			continue
		}
		if p == nil {
			p = newPage(in)
			defer p.close()
		}
		if finding, ok := rule.holds(p); ok {
			return rule.Then, fmt.Sprintf("a responses rule holds: %s %s", cmp.Or(rule.JSON, rule.CSS, rule.XPath, rule.Regex), finding)
		}
	}
	return "", ""
}

// holds reports whether the rule holds for p, and what it found. A page that cannot be parsed has nothing to find.
func (r *responseRule) holds(p *page) (finding string, ok bool) {
	picked := r.selector.pick(nil, p, &wholePage, maxRows)
	if len(picked) == 0 {
		return "is missing", r.Not != nil && (r.expected || r.selector.canRead(p))
	}
	for _, it := range picked {
		text := value.Collapse(it.String())
		switch {
		case r.Is != nil:
			ok = text == *r.Is
		case r.Not != nil:
			ok = text != *r.Not
		default: // as in {"error": null}, which is how many APIs say that there is none
			ok = !it.isJSON() || it.json.Kind() != jsondoc.Null && it.json.Kind() != jsondoc.False
		}
		if ok {
			return "is " + sample(text), true
		}
	}
	return "", false
}
