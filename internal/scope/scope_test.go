package scope

import (
	"strings"
	"testing"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

const rules = `
name: shop
seeds: [https://shop.example/, http://127.0.0.1:8080/]
sitemaps: [https://www.maps.example/index.xml]
feeds: [https://feeds.example/rss]
sequence: {url: 'https://api.example/{id}'}
identities: [{query: {key: "${KEY}"}}]
scope:
  include: [/p/]
  exclude: [sort=]
  strip_params: ['utm_*']
  depth: 2
`

const withDomains = rules + "  domains: [shop.example, www.news.example, 'intranet:81']\n"

func compile(t testing.TB, source string) *Scope {
	t.Helper()
	parsed, err := spec.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(parsed)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func url(s string) weburl.URL {
	u, _ := weburl.ParseTyped(s)
	return u
}

func link(parentKind store.Kind, parent string, kind store.Kind, target string) Candidate {
	return Candidate{URL: url(target), Kind: kind, Depth: 1, Parent: url(parent), ParentKind: parentKind}
}

func page(target string) Candidate { return link(store.Page, "shop.example", store.Page, target) }

func redirect(kind store.Kind, from, to string) Candidate {
	c := link(kind, from, kind, to)
	c.Redirect = true
	return c
}

func deep(c Candidate) Candidate     { c.Depth = 3; return c }
func followed(c Candidate) Candidate { c.Followed = true; return c }

func TestCheck(t *testing.T) {
	const host, domain, entry = "not that of a seed", "not in scope.domains", "feed entry"
	fromEntry := link(store.Entry, "news.example/a", store.Entry, "news.example/p/")
	byHosts, byDomains := compile(t, rules), compile(t, withDomains)
	for name, c := range map[string]struct {
		Candidate
		hosts, domains string // part of the reason, without and with scope.domains
	}{
		"page":                {page("shop.example/p/"), "", ""},
		"twin":                {page("http://www.shop.example/p/"), "", ""},
		"subdomain":           {page("m.shop.example/p/"), host, ""},
		"other port":          {page("shop.example:8443/p/"), host, ""},
		"domain with a port":  {page("a.intranet:81/p/"), host, ""},
		"domain's other port": {page("intranet:82/p/"), host, domain},
		"same ending":         {page("myshop.example/p/"), host, domain},
		"same beginning":      {page("shop.example.net/p/"), host, domain},
		"sitemap's host":      {page("maps.example/p/"), "", domain},
		"sequence's host":     {page("api.example/p/"), "", domain},
		"feed's host":         {page("feeds.example/p/"), host, domain},
		"topic seed's host":   {link(store.Seed, "new.example", store.Page, "new.example/p/"), "", domain},
		"not included":        {page("shop.example/about"), "scope.include: /p/", "scope.include"},
		"excluded":            {page("shop.example/p/?sort=a"), "scope.exclude: sort=", "scope.exclude"},
		"too deep":            {deep(page("shop.example/p/")), "scope.depth", "scope.depth"},
		"trap":                {page("shop.example" + strings.Repeat("/p", 9)), "repeats", "repeats"},
		"page's redirect":     {redirect(store.Page, "shop.example/p/", "shop.example/login"), "scope.include", "scope.include"},

		"seed":                {Candidate{URL: url("new.example/?sort=a"), Kind: store.Seed}, "", ""},
		"seed's redirect":     {redirect(store.Seed, "shop.example", "shop.example/en?sort=a"), "", ""},
		"seed to its twin":    {redirect(store.Seed, "http://www.news.example", "news.example"), "", ""},
		"seed to a stranger":  {redirect(store.Seed, "shop.example", "other.example/p/"), host, domain},
		"sequence's redirect": {redirect(store.Sequence, "api.example/1", "api.example/one"), "", ""},

		"written sitemap":    {Candidate{URL: url("www.maps.example/index.xml"), Kind: store.Sitemap}, "", ""},
		"child sitemap":      {deep(link(store.Sitemap, "www.maps.example", store.Sitemap, "maps.example/1.xml")), "", ""},
		"excluded sitemap":   {link(store.Sitemap, "shop.example", store.Sitemap, "shop.example/?sort="), "exclude", "exclude"},
		"stranger's sitemap": {link(store.Sitemap, "shop.example", store.Sitemap, "other.example/1.xml"), host, domain},

		"feed's redirect":     {redirect(store.Feed, "feeds.example/rss", "other.example/rss"), "", ""},
		"entry":               {deep(link(store.Feed, "feeds.example", store.Entry, "other.example/a")), "", ""},
		"excluded entry":      {link(store.Feed, "feeds.example", store.Entry, "other.example/?sort="), "exclude", "exclude"},
		"entry's redirect":    {redirect(store.Entry, "short.example/a", "other.example/a"), "", ""},
		"entry's link":        {fromEntry, entry, domain},
		"followed from entry": {followed(fromEntry), "", domain},
		"entry into domains":  {link(store.Entry, "other.example", store.Page, "shop.example/p/"), entry, ""},

		"asset":            {deep(link(store.Page, "shop.example", store.Asset, "cdn.example/a.css")), "", ""},
		"asset's redirect": {redirect(store.Asset, "cdn.example/a", "other.example/a"), "", ""},
		"excluded asset":   {link(store.Page, "shop.example", store.Asset, "cdn.example/?sort="), "exclude", "exclude"},
	} {
		for s, want := range map[*Scope]string{byHosts: c.hosts, byDomains: c.domains} {
			if got := s.Check(c.Candidate); (got == "") != (want == "") || !strings.Contains(got, want) {
				t.Errorf("%s (with domains: %t): got %q, want %q", name, s == byDomains, got, want)
			}
		}
	}
}

func TestRefusingAHostOrADepthAllocatesNothing(t *testing.T) {
	for _, s := range []*Scope{compile(t, rules), compile(t, withDomains)} {
		for _, c := range []Candidate{page("a.b.other.example/p/"), deep(page("shop.example/p/"))} {
			if n := testing.AllocsPerRun(100, func() { s.Check(c) }); n != 0 {
				t.Errorf("%v: %v allocations", c.URL, n)
			}
		}
	}
}

func TestNamesAndOwn(t *testing.T) {
	s := compile(t, withDomains)
	s.AddSeed(url("http://listed.example/a"))
	for text, want := range map[string][2]bool{
		"https://shop.example/a":    {true, true},
		"http://shop.example/a":     {true, false},
		"https://shop.example:444/": {true, false},
		"https://www.shop.example/": {false, false},
		"http://127.0.0.1:8080/a":   {true, true},
		"http://127.0.0.1:8081/":    {false, false},
		"http://listed.example/":    {true, true},
		"https://listed.example/":   {true, true},
		"https://maps.example/":     {false, false},
		"https://feeds.example/":    {true, true},
		"https://api.example/":      {true, true},
		"https://intranet:81/":      {true, true},
		"https://a.intranet:81/":    {false, false},
		"https://cdn.example/":      {false, false},
	} {
		if got := [2]bool{s.Names(url(text)), s.Own(url(text))}; got != want {
			t.Errorf("%s: Names and Own are %v, want %v", text, got, want)
		}
	}
}

func TestListsAddHosts(t *testing.T) {
	s := compile(t, rules)
	s.AddSeed(url("www.seed.example/a"))
	s.AddFeed(url("feed.example/rss"))
	if seed, feed := s.Check(page("seed.example/p/")), s.Check(page("feed.example/p/")); seed != "" || feed == "" {
		t.Errorf("a seed's host gives %q, and a feed's %q", seed, feed)
	}
}

func TestClean(t *testing.T) {
	if got := compile(t, rules).Clean(url("a.example/?utm_source=x&id=1&key=secret")); got != url("a.example/?id=1") {
		t.Errorf("got %v", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	s := compile(b, "name: a\nseeds: shop.example\nscope: {include: '\\.html$'}")
	for name, c := range map[string]Candidate{
		"admitted":     page("shop.example/library/asyncio-task.html"),
		"not included": page("shop.example/library/asyncio-task.txt"),
		"other host":   page("other.example/library/asyncio-task.html"),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s.Check(c)
			}
		})
	}
}
