package weburl

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// awkward joins the pieces on which parsers go wrong.
func awkward(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(s []string) string { return strings.Join(s, "") })
}

var (
	refs = awkward("a", "b", "h", "/", "//", `\`, ".", "..", "%2e", "?", "#", ":", "@", " ", "\t", "\x00",
		"%", "%2F", "%25", "41", "é", "|", "'", "http:", "HTTP:", "https:", "https://", "ttp:", "xn--", "_", "-")
	urls = rapid.Custom(func(t *rapid.T) URL {
		origin := rapid.SampledFrom([]string{"http://a.test", "https://a.test", "https://b.a.test.:80", "http://1.2.3.4", "http://[::1]:81", "http://1.a"})
		u, err := Parse(origin.Draw(t, "origin") + "/" + refs.Draw(t, "rest"))
		if err != nil {
			t.Fatal(err)
		}
		return u
	})
)

func TestResolverEqualsResolve(t *testing.T) {
	var r Resolver
	rapid.Check(t, func(t *rapid.T) {
		bases := append(rapid.SliceOfN(urls, 8, 8).Draw(t, "bases"), URL{})
		for _, ref := range rapid.SliceOfN(refs, 20, 20).Draw(t, "refs") {
			for _, base := range bases {
				checkResolver(t, &r, base, ref)
			}
		}
	})
}

func TestPlainReferencesResolveAsTheParserWould(t *testing.T) {
	var r Resolver
	hosts := awkward("a", "a.test", ".", "1", "1.2.3.4", "0x", "xn--", "-", "A", ":", ":80", ":81", "0", "@", "?", "#")
	paths := awkward("a", "b/", "/", "../", "./", ".", "..", "%2E", "%41", "?", "#", "[", "@", ";", "'", ":")
	rapid.Check(t, func(t *rapid.T) {
		base, _ := urls.Draw(t, "base").resolveFully("./" + paths.Draw(t, "folder"))
		for range 30 {
			path := paths.Draw(t, "path")
			checkResolver(t, &r, base, path)
			checkResolver(t, &r, base, "http://"+hosts.Draw(t, "host")+"/"+path)
		}
	})
}

func checkResolver(t rapid.TB, r *Resolver, base URL, ref string) {
	want, wantErr := base.resolveFully(ref)
	if got, err := base.Resolve(ref); got != want || (err == nil) != (wantErr == nil) {
		t.Fatalf("%q on %q = %q, %v; the parser gives %q, %v", ref, base, got, err, want, wantErr)
	}
	for range 2 {
		if got, err := r.Resolve(base, []byte(ref)); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("%q on %q = %q, %v; want %q, %v", ref, base, got, err, want, wantErr)
		}
	}
}

func TestResolverAllocatesOnlyItsAnswer(t *testing.T) {
	var r Resolver
	base := Stored("http://a.test/b/c")
	for _, href := range [][]byte{[]byte("../" + strings.Repeat("d", 80) + "#e"), []byte("https://b.test/"), []byte("mailto:a"), []byte("é")} {
		if n := testing.AllocsPerRun(10, func() { _, _ = r.Resolve(base, href) }); n > 1 {
			t.Errorf("%s: %v allocations", href, n)
		}
	}
}

func TestFormsAreStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkForms(t, urls.Draw(t, "url")) })
}

func checkForms(t rapid.TB, u URL) {
	if again, err := Parse(u.String()); again != u {
		t.Fatalf("%q parses as %q, %v", u, again, err)
	}
	canonical, err := Parse(u.Canonical())
	if canonical.String() != u.Canonical() || canonical.Canonical() != u.Canonical() {
		t.Fatalf("the canonical form %q parses as %q, %v", u.Canonical(), canonical, err)
	}
	if back, err := FromKey(u.Key()); back != canonical {
		t.Fatalf("the key %q gives %q, %v", u.Key(), back, err)
	}
	if !strings.Contains(u.Host(), u.Site()) {
		t.Fatalf("the site of %q is %q", u, u.Site())
	}
}

func TestMatchGlobEqualsRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		glob := awkward("a", "b", "ab", "*").Draw(t, "glob")
		re := regexp.MustCompile("^" + strings.ReplaceAll(glob, "*", ".*") + "$")
		for _, s := range rapid.SliceOfN(awkward("a", "b", "ab"), 10, 10).Draw(t, "texts") {
			if got := MatchGlob(glob, s); got != re.MatchString(s) {
				t.Fatalf("%q matches %q = %v", s, glob, got)
			}
		}
	})
}

func FuzzResolve(f *testing.F) {
	f.Add("http://a.test/b/c?d", "../%7e?é#f")
	f.Add("https://bücher.test", "//_x.xn--a.1a:1")
	var r Resolver
	f.Fuzz(func(t *testing.T, page, ref string) {
		if len(ref)+len(page) > MaxLength {
			return
		}
		base, _ := Parse(page)
		checkResolver(t, &r, base, ref)
		if u, err := base.Resolve(ref); err == nil {
			checkForms(t, u)
		}
	})
}

func BenchmarkResolve(b *testing.B) {
	base, href := Stored("https://docs.example.com/3/library/index.html"), []byte("../reference/datamodel.html#objects")
	var r Resolver
	b.Run("resolver", func(b *testing.B) {
		for b.Loop() {
			_, _ = r.Resolve(base, href)
		}
	})
	b.Run("parser", func(b *testing.B) {
		for b.Loop() {
			_, _ = base.resolveFully(string(href))
		}
	})
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			_, _ = base.Resolve(string(href))
		}
	})
}
