package weburl

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func mustParse(t testing.TB, s string) URL {
	t.Helper()
	u, err := Parse(s)
	if err != nil {
		t.Fatalf("Parse(%q): %v", s, err)
	}
	return u
}

type parseCase struct {
	in, want string
	err      error
}

func checkParser(t *testing.T, parse func(string) (URL, error), cases []parseCase) {
	t.Helper()
	for _, c := range cases {
		if got, err := parse(c.in); got.String() != c.want || !errors.Is(err, c.err) {
			t.Errorf("%.80q = %q, %v; want %q, %v", c.in, got, err, c.want, c.err)
		}
	}
}

func TestResolve(t *testing.T) {
	checkParser(t, mustParse(t, "http://example.test/a/b?q").Resolve, []parseCase{
		{"c.html#top", "http://example.test/a/c.html", nil},
		{"", "http://example.test/a/b?q", nil},
		{"?r", "http://example.test/a/b?r", nil},
		{" ..\\..\\x\n y^ ", "http://example.test/x%20y%5E", nil},
		{"//Other.TEST:80/aB", "http://other.test/aB", nil},
		{"https://user:password@example.test/", "https://example.test/", nil},
		{"/room%2312/sale50%25/%7e", "http://example.test/room%2312/sale50%25/%7e", nil},
		{"?t=1&t=1", "http://example.test/a/b?t=1&t=1", nil},
		{"//0x7f.1/", "http://127.0.0.1/", nil},
		{"//My_Shop.example.test", "http://my_shop.example.test/", nil},
		{"//_a.ab--1.example.test", "http://_a.ab--1.example.test/", nil},
		{"//xn--ls8h.test", "http://xn--ls8h.test/", nil},
		{"//💩.test", "http://xn--ls8h.test/", nil},
		{"//my_shop.bücher.test", "http://my_shop.xn--bcher-kva.test/", nil},
		{"//my_shop.xn--bcher-kva.test", "http://my_shop.xn--bcher-kva.test/", nil},
		{"//faß.test", "http://xn--fa-hia.test/", nil},
		{"//%2561.test", "", ErrInvalid},
		{"//a b.test", "", ErrInvalid},
		{"javascript:void(0)", "", ErrScheme},
		{"file:///a", "", ErrScheme},
		{strings.Repeat("a", maxInput+1), "", ErrInvalid},
	})
}

func TestParseTyped(t *testing.T) {
	checkParser(t, ParseTyped, []parseCase{
		{"example.com", "https://example.com/", nil},
		{"\u200b Example.com:8443/a?u=http://b \u00a0", "https://example.com:8443/a?u=http://b", nil},
		{"//example.com", "https://example.com/", nil},
		{"HTTP://example.com", "http://example.com/", nil},
		{"https:/example.com", "https://example.com/", nil},
		{"localhost:3000/a", "http://localhost:3000/a", nil},
		{"127.0.1.1:443", "http://127.0.1.1:443/", nil},
		{"[::1]:8080", "http://[::1]:8080/", nil},
		{"https://localhost", "https://localhost/", nil},
		{"https://user:password@example.com", "", ErrCredentials},
		{"user@example.com", "", ErrCredentials},
		{"ftp://example.com", "", ErrScheme},
		{"https//example.com", "", ErrInvalid},
		{"example.com,name", "", ErrInvalid},
		{"./file.html", "", ErrInvalid},
		{"", "", ErrInvalid},
	})
}

func TestParts(t *testing.T) {
	parts := func(u URL) string {
		return strings.Join([]string{u.Scheme(), u.Host(), u.Authority(), u.Origin(), u.Path(), u.Query(), u.RequestURI()}, " ")
	}
	for u, want := range map[URL]string{
		Stored("https://a.test/b?c/d?"): "https a.test a.test https://a.test /b c/d? /b?c/d?",
		Stored("http://[::1]:81/"):      "http ::1 [::1]:81 http://[::1]:81 /  /",
		{}:                              "      ",
	} {
		if got := parts(u); got != want {
			t.Errorf("parts of %q = %q, want %q", u, got, want)
		}
	}
}

func TestSite(t *testing.T) {
	for host, want := range map[string]string{
		"www.example.com:81":        "example.com",
		"www.example.com.":          "example.com",
		"a.b.example.co.uk":         "example.co.uk",
		"someone.github.io":         "github.io",
		"a.s3.amazonaws.com":        "amazonaws.com",
		"a.b.compute.amazonaws.com": "amazonaws.com",
		"a.b.example.test":          "example.test",
		"co.uk":                     "co.uk",
		"localhost":                 "localhost",
		"127.0.1.2":                 "127.0.1.2",
		"[2001:db8::a]":             "2001:db8::a",
	} {
		if got := mustParse(t, "http://"+host).Site(); got != want {
			t.Errorf("site of %s = %q, want %q", host, got, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	for in, want := range map[string]string{
		"/room%2312/sale50%25": "/room%2312/sale50%25",
		"/%2f%3f%3b":           "/%2F%3F%3B",
		"/%7e%41%2d/aB#one":    "/~A-/aB",
		"/50%/%%34%31":         "/50%25/%2541",
		"/é|?b=%c3%a9&a=1&a=1": "/%C3%A9%7C?b=%C3%A9&a=1&a=1",
	} {
		if got := mustParse(t, "HTTP://A.test:80"+in).Canonical(); got != "http://a.test"+want {
			t.Errorf("canonical form of %s = %q, want %q", in, got, want)
		}
	}
}

func TestKeysOfADomainAreItsPrefixes(t *testing.T) {
	if got := mustParse(t, "https://www.example.com/a?%7e").Key(); got != "com.example.www https:443/a?~" {
		t.Errorf("key = %q", got)
	}
	for _, c := range []struct {
		domain, host string
		want         bool
	}{
		{"example.com", "example.com", true},
		{"Example.COM", "a.b.example.com:81", true},
		{"bücher.test", "bücher.test", true},
		{"example.com", "example-shop.com", false},
		{"example.com", "example2.com", false},
		{"127.0.0.1", "127.0.0.1:81", true},
		{"127.0.0.1", "127.0.0.10", false},
		{"::1", "[::1]", true},
	} {
		key := mustParse(t, "http://"+c.host).Key()
		if got := slices.ContainsFunc(DomainPrefixes(c.domain), func(p string) bool { return strings.HasPrefix(key, p) }); got != c.want {
			t.Errorf("%q under %s = %v", key, c.domain, got)
		}
	}
	if u, err := FromKey("com.example"); err == nil {
		t.Errorf("half a key gave %q", u)
	}
}

func TestStripParams(t *testing.T) {
	for in, want := range map[string]string{
		"/?utm_source=a&b=%20+&ref&b=2": "/?b=%20+&b=2",
		"/?utm%5Fx=1&ref=2":             "/",
		"/?refer=utm_&&x":               "/?refer=utm_&&x",
		"/ref":                          "/ref",
	} {
		if got := mustParse(t, "http://a.test"+in).StripParams([]string{"utm_*", "ref"}).RequestURI(); got != want {
			t.Errorf("%s became %q, want %q", in, got, want)
		}
	}
}

func TestGrowingURLsEnd(t *testing.T) {
	for _, c := range []struct {
		start, step, reason string
		allowed             int
	}{
		{"/?t=1", "&t=1", "repeats a query parameter", 3},
		{"/a/", "a/", "repeats a path segment", 5},
		{"/a/b/", "a/b/", "repeats a path segment", 5},
		{"/?a=&", "amp;", "longer than", 1996},
	} {
		u, allowed := "http://a.test"+c.start, 0
		for ; allowed < MaxLength && Stored(u).Trap() == ""; u += c.step {
			allowed++
		}
		if reason := Stored(u).Trap(); allowed != c.allowed || !strings.Contains(reason, c.reason) {
			t.Errorf("adding %q: %d URLs, then %q; want %d, then %q", c.step, allowed, reason, c.allowed, c.reason)
		}
	}
	for _, uri := range []string{strings.Repeat("/a", maxSegments+1), "/?" + strings.Repeat("a&", maxParams)} {
		if reason := Stored("http://a.test" + uri).Trap(); !strings.Contains(reason, "has more than") {
			t.Errorf("%.20s: %q", uri, reason)
		}
	}
}
