// Package scope decides which URLs belong to a crawl, and which hosts its operator has named.
package scope

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// A Scope is a spec's compiled rules. Once its lists are added, it is safe for concurrent use.
type Scope struct {
	hosts   hosts
	domains domains
	include []*regexp.Regexp
	exclude []pattern
	strip   []string
	depth   *int

	// The reasons are written once, since most links are refused.
	notIncluded, tooDeep string
}

type pattern struct {
	*regexp.Regexp
	reason string
}

// New compiles the scope of a spec from [spec.Parse].
func New(s *spec.Spec) (*Scope, error) {
	sc := &Scope{
		hosts:       hosts{},
		domains:     newDomains(s.Scope.Domains),
		strip:       slices.Clone(s.Scope.StripParams),
		depth:       s.Scope.Depth,
		notIncluded: "it matches no pattern of scope.include: " + strings.Join(s.Scope.Include, ", "),
	}
	if sc.depth != nil {
		sc.tooDeep = fmt.Sprintf("it is deeper than scope.depth, which is %d", *sc.depth)
	}
	for i, expr := range slices.Concat(s.Scope.Include, s.Scope.Exclude) {
		re, err := regexp.Compile(expr)
		switch {
		case err != nil:
			return nil, fmt.Errorf("scope: %w", err)
		case i < len(s.Scope.Include):
			sc.include = append(sc.include, re)
		default:
			sc.exclude = append(sc.exclude, pattern{re, "it matches a pattern of scope.exclude: " + expr})
		}
	}
	for _, id := range s.Identities {
		for name := range id.Query {
			sc.strip = append(sc.strip, name) // an API may echo the key in its links
		}
	}
	for _, u := range slices.Concat(s.Seeds, s.Sitemaps) {
		sc.AddSeed(weburl.Stored(u))
	}
	for _, u := range s.Feeds {
		sc.AddFeed(weburl.Stored(u))
	}
	if s.Sequence != nil {
		sc.AddSeed(s.Sequence.URLFor(s.Sequence.From))
	}
	return sc, nil
}

// Clean returns u without the parameters of strip_params, and without those that identities send.
func (s *Scope) Clean(u weburl.URL) weburl.URL { return u.StripParams(s.strip) }

// A Candidate is a URL that asks to join a crawl.
type Candidate struct {
	URL        weburl.URL
	Kind       store.Kind // a redirect's target has the kind of the record that redirected
	Depth      int
	Parent     weburl.URL // zero for a URL that the operator or the seeds topic gave
	ParentKind store.Kind
	Redirect   bool
	Followed   bool // a follow rule selected it
}

// Check returns "" if the crawl admits c, or else a sentence that names the rule which keeps it out.
func (s *Scope) Check(c Candidate) (reason string) {
	if c.Redirect && c.Kind == store.Page {
		c.Kind = c.ParentKind
	}
	source := c.Kind == store.Seed || c.Kind == store.Sequence
	switch {
	case source && !c.Redirect, c.Parent.IsZero() && (c.Kind == store.Sitemap || c.Kind == store.Feed):
		return ""
	case source && twins(c.URL, c.Parent), c.Kind == store.Feed:
		return c.URL.Trap()
	case source:
		reason = s.checkHost(c)
	case c.Kind == store.Asset, c.Kind == store.Entry && (c.Redirect || c.ParentKind != store.Entry):
		reason = s.checkExclude(c.URL)
	case c.Kind == store.Sitemap:
		reason = s.checkSitemap(c)
	default:
		reason = s.checkPage(c)
	}
	if reason != "" {
		return reason
	}
	return c.URL.Trap()
}

func (s *Scope) checkSitemap(c Candidate) string {
	// An index lists its parts on its own host, which may be a CDN outside scope.domains.
	if reason := s.checkHost(c); reason != "" && !twins(c.URL, c.Parent) {
		return reason
	}
	return s.checkExclude(c.URL)
}

func (s *Scope) checkPage(c Candidate) string {
	if reason := s.checkHost(c); reason != "" {
		return reason
	}
	if s.depth != nil && c.Depth > *s.depth {
		return s.tooDeep
	}
	if len(s.include) > 0 && !slices.ContainsFunc(s.include, func(re *regexp.Regexp) bool { return re.MatchString(c.URL.String()) }) {
		return s.notIncluded
	}
	return s.checkExclude(c.URL)
}

func (s *Scope) checkHost(c Candidate) string {
	switch {
	case len(s.domains) > 0:
		if !s.domains.cover(c.URL) {
			return "its host is not in scope.domains"
		}
	case c.ParentKind == store.Entry && !c.Followed:
		return "a feed entry's links are followed only where follow or scope.domains says so"
	case !twins(c.URL, c.Parent) && !s.hosts.crawls(c.URL):
		return "its host is not that of a seed or sitemap; add it to scope.domains"
	}
	return ""
}

func (s *Scope) checkExclude(u weburl.URL) string {
	for _, p := range s.exclude {
		if p.MatchString(u.String()) {
			return p.reason
		}
	}
	return ""
}
