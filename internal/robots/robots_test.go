package robots

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trawl/internal/weburl"
)

func allowed(t rapid.TB, file, uri string) bool {
	u, err := weburl.Parse("http://example.test" + uri)
	if err != nil {
		t.Fatal(err)
	}
	return Parse([]byte(file)).Allowed(u)
}

func TestAllowed(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ name, file, allowed, refused string }{
		{"2.1 rules outside a group", "Disallow: /a\n" + all + "Disallow: /b", "/a", "/b"},
		{"2.2 line ends and comments", "user-agent:*\rDISALLOW : /a # b\r\n#Disallow: /c", "/c", "/a"},
		{"2.2.1 own groups merge and replace *", "User-agent: TRAWL/2\nDisallow: /a\n" + all + "Disallow: /\nUser-agent: b\nUser-agent: trawl\nDisallow: /b", "/c", "/a /b"},
		{"2.2.1 empty own group", all + "Disallow: /\nUser-agent: trawl\nDisallow:", "/a", ""},
		{"2.2.1 a longer name is another crawler", "User-agent: trawler\nUser-agent: tra\nDisallow: /", "/a", ""},
		{"2.2.2 longest match, then allow", all + "Disallow: /a\nAllow: /ab\nDisallow: /ab\nDisallow: /abc", "/ab /A", "/a /abc"},
		{"2.2.2 the file itself", all + "Disallow: /", "/robots.txt", "/ /robots.txt.bak"},
		{"2.2.2 query", all + "Disallow: /*ref=\nDisallow: /*?a='", "/ref", "/?ref=1 /x?y&ref=2 /?a='"},
		{"2.2.2 reserved escapes", all + "Disallow: /*%2f", "/a/b", "/a%2Fb /a%2fb"},
		{"2.2.2 other escapes", all + "Disallow: /é\nDisallow: /%7Ea\nDisallow: /b|", "/e", "/%c3%a9 /é /~a /%7e%61 /b%7C /b|"},
		{"2.2.3 wildcards", all + "Disallow: /*.pdf$\nDisallow: /a$b", "/a.pdf?x /a.pdfs /a", "/a.pdf /a.pdf.pdf /a$bc"},
		{"2.2.3 literal specials", all + "Disallow: /a%2A\nDisallow: /b%24", "/ab /b", "/a* /b$"},
		{"2.2.4 other lines do not end a group", all + "Sitemap: /s\nCrawl-delay: 1\nUser-agent: b\nDisallow: /a", "/b", "/a"},
		{"2.5 no half line at the limit", all + "Disallow: /a\n#" + strings.Repeat("x", MaxSize-40) + "\nDisallow: /long/path", "/b /long/path", "/a"},
		{"house: byte order mark and slips", "\ufeffuseragent *\ndisalow: /a\ndisallow /b", "/c", "/a /b"},
		{"house: an HTML page has no rules", "<html><body>Disallow: /</body>", "/", ""},
		{"house: no backtracking", all + "Disallow: /" + strings.Repeat("*a", 500) + "b", "/" + strings.Repeat("a", 7000), ""},
	} {
		for want, uris := range map[bool]string{true: c.allowed, false: c.refused} {
			for uri := range strings.FieldsSeq(uris) {
				if allowed(t, c.file, uri) != want {
					t.Errorf("%s: %.40s allowed = %v", c.name, uri, !want)
				}
			}
		}
	}
}

func TestOrderOfRulesDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := rapid.SliceOf(rapid.StringMatching(`(Allow|Disallow): /[ab*]{0,3}\$?\n`)).Draw(t, "rules")
		shuffled := rapid.Permutation(rules).Draw(t, "shuffled")
		uri := rapid.StringMatching(`/[ab]{0,4}`).Draw(t, "uri")
		if allowed(t, "User-agent: *\n"+strings.Join(rules, ""), uri) != allowed(t, "User-agent: *\n"+strings.Join(shuffled, ""), uri) {
			t.Fatal("the answers differ")
		}
	})
}

func TestCrawlDelay(t *testing.T) {
	for file, want := range map[string]time.Duration{
		"User-agent: *\nCrawl-delay: 0.5":                                            time.Second / 2,
		"User-agent: *\nCrawl-delay: 9\nAllow: /\nUser-agent: trawl\nCrawl-delay: 2": 2 * time.Second,
		"User-agent: *\nCrawl-delay: 9\nUser-agent: trawl\nCrawl-delay: 2":           2 * time.Second,
		"User-agent: *\nCrawl-delay: 1\nUser-agent: b\nCrawl-delay: 30":              time.Second,
		"User-agent: b\nCrawl-delay: 30":                                             0,
		"User-agent: *\nCrawl-delay: -1\nCrawl-delay: NaN\nCrawl-delay: soon":        0,
		"User-agent: *\nCrawl-delay: 1e99":                                           maxCrawlDelay,
	} {
		if got := Parse([]byte(file)).CrawlDelay; got != want {
			t.Errorf("%q: %v, want %v", file, got, want)
		}
	}
}

func TestSitemapsBelongToNoGroup(t *testing.T) {
	got := Parse([]byte("Sitemap: http://a.test/1\nUser-agent: b\nsitemap: /2 # two\nSitemap:")).Sitemaps
	if want := []string{"http://a.test/1", "/2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnreachable(t *testing.T) {
	for status, want := range map[int]bool{200: false, 401: false, 403: false, 404: false, 408: true, 429: true, 500: true, 503: true} {
		if Unreachable(status) != want {
			t.Errorf("Unreachable(%d) = %v", status, !want)
		}
	}
}

func TestFromHeader(t *testing.T) {
	for lines, want := range map[string]Directives{
		"NoIndex":                            {NoIndex: true},
		"none":                               {true, true},
		"otherbot: noindex, nofollow":        {},
		"otherbot: noindex\nnofollow":        {NoFollow: true},
		"otherbot: noindex, trawl: nofollow": {NoFollow: true},
		"max-image-preview: none, nofollow":  {NoFollow: true},
		"unavailable_after: Friday, 25 Jun 2010 15:00:00 PST, noindex": {NoIndex: true},
	} {
		if got := FromHeader(http.Header{"X-Robots-Tag": strings.Split(lines, "\n")}); got != want {
			t.Errorf("%q: %+v, want %+v", lines, got, want)
		}
	}
}

func TestAddMeta(t *testing.T) {
	var d Directives
	for _, c := range []struct {
		name, content string
		want          Directives
	}{
		{"googlebot", "none", Directives{}},
		{"robots", "index, max-image-preview:none", Directives{}},
		{"ROBOTS", "index NOFOLLOW", Directives{NoFollow: true}},
		{"trawl", "noindex,follow", Directives{true, true}},
	} {
		if d.AddMeta(c.name, c.content); d != c.want {
			t.Errorf("after %s=%q: %+v, want %+v", c.name, c.content, d, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /*a$\nCrawl-delay: 1")
	f.Fuzz(func(t *testing.T, file string) {
		if delay := Parse([]byte(file)).CrawlDelay; delay < 0 || delay > maxCrawlDelay {
			t.Errorf("delay %v", delay)
		}
		if len(file) < MaxSize/2 && !allowed(t, file+"\nAllow:\nUser-agent: trawl\nAllow: /"+strings.Repeat("*", 3*len(file))+"x", "/x") {
			t.Error("the longest rule lost")
		}
	})
}
