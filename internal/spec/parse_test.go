package spec

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"trawl/internal/table"
)

const minimal = "name: shop\nseeds: [https://shop.example/]\n"

const shop = minimal + `# A comment, with an accent: é
schedule: {cron: "0 8 * * *", timezone: Europe/Paris, deadline: 1d12h}
revisit: new
copy: deep
scope:
  domains: ["*.Bücher.example", "localhost:8080"]
  include: '/p/'
  strip_params: ['utm_*', ref]
  depth: 0
  max_pages: 1_000
follow:
  - {match: '/category/', css: .grid a, same_depth: yes, carry: {category: h1}}
  - {json: $.next, url: '?token={value}'}
politeness: {rate: 30/m, connections: 4, robots: off, contact: "${CONTACT}"}
request:
  body: |
    {"q": 1}
  headers: {X-Version: 1.10}
  cookies: {session: "${SESSION}"}
  max_body: 1GB
  retries: 0
identities:
  - {query: {key: "${KEY}"}, proxy: "socks5://me:${PASSWORD}@proxy.example:${PORT}", rate: 2}
responses:
  - {json: $.error, not: null, then: throttle}
records:
  product:
    preset: product
    each: //li
    key: sku
    fields:
      price: {css: .price, locale: fr}
      brand: {type: list<string>, required: true}
      category: {carried: category, index: true}
families:
  score: {compression: none, cache: true, keep: {age: 2w}}
keep: {versions: 3, raw: 7d, anchor: {}}
notify:
  - webhook: ${HOOK}
`

func mustParse(t testing.TB, source string) *Spec {
	t.Helper()
	s, err := Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	text := table.Type{Kind: table.KindString}
	equal(t, "spec", mustParse(t, minimal), &Spec{
		Name: "shop", Seeds: []string{"https://shop.example/"}, Revisit: RevisitAll, Copy: CopyShallow, Anchors: AnchorSites,
		Scope:      Scope{MaxPagesPerHost: 5_000_000},
		Politeness: Politeness{Rate: 5, Connections: 2, Robots: true},
		Request:    Request{Method: "GET", MaxBody: 64_000_000, Timeout: time.Minute, Retries: 3},
		Records: []Record{{Name: "page", Preset: PresetPage, OnDrift: DriftNotify, Fields: []Field{
			{Name: "title", FromPreset: true, Type: text},
			{Name: "description", FromPreset: true, Type: text},
			{Name: "language", FromPreset: true, Type: text},
		}}},
		Families: []Family{{Name: Contents, Compression: "fast"}, {Name: Anchor, Compression: "fast"}, {Name: Language, Compression: "fast"}},
	})
	mustParse(t, "name: default")
}

func TestEverySection(t *testing.T) {
	const day = 24 * time.Hour
	s := mustParse(t, shop)
	equal(t, "schedule", s.Schedule, &Schedule{"0 8 * * *", "Europe/Paris", 36 * time.Hour})
	equal(t, "scope", s.Scope, Scope{
		Domains: []string{"xn--bcher-kva.example", "localhost:8080"}, Include: []string{"/p/"},
		StripParams: []string{"utm_*", "ref"}, Depth: new(0), MaxPages: 1000, MaxPagesPerHost: 5_000_000,
	})
	equal(t, "follow", s.Follow, []Follow{
		{Match: "/category/", Selector: Selector{CSS: ".grid a"}, SameDepth: true, Carry: map[string]Selector{"category": {CSS: "h1"}}},
		{Selector: Selector{JSON: "$.next"}, URL: "?token={value}"},
	})
	equal(t, "politeness", s.Politeness, Politeness{0.5, 4, false, "${CONTACT}"})
	equal(t, "request", s.Request, Request{
		Method: "POST", Body: "{\"q\": 1}\n", Headers: map[string]string{"X-Version": "1.10"},
		Cookies: map[string]string{"session": "${SESSION}"}, MaxBody: 1e9, Timeout: 16 * time.Minute,
	})
	equal(t, "identities", s.Identities, []Identity{{
		Name: "identity-1", Query: map[string]string{"key": "${KEY}"}, Proxy: "socks5://me:${PASSWORD}@proxy.example:${PORT}", Rate: 2,
	}})
	equal(t, "responses", s.Responses, []Response{{Selector: Selector{JSON: "$.error"}, Not: new("null"), Then: Throttle}})
	equal(t, "families", s.Families, []Family{
		{Contents, "fast", false, Retention{Versions: 3}},
		{Anchor, "fast", false, Retention{}},
		{Language, "fast", false, Retention{Versions: 3}},
		{"score", "none", true, Retention{Age: 14 * day}},
	})
	equal(t, "keep", s.Keep, Keep{Retention{Versions: 3}, 7 * day})
	equal(t, "variables", s.Variables(), []string{"CONTACT", "HOOK", "KEY", "PASSWORD", "PORT", "SESSION"})

	r, schema := s.Records[0], s.Schemas()[0]
	equal(t, "each", r.Each, Selector{XPath: "//li"})
	equal(t, "key", schema.Key, []string{"sku"})
	equal(t, "overridden", r.Fields[1], Field{Name: "price", Selector: Selector{CSS: ".price"}, Type: table.Type{Kind: table.KindDecimal}, Locale: "fr"})
	equal(t, "retyped", r.Fields[5], Field{Name: "brand", FromPreset: true, Type: table.Type{Kind: table.KindString, List: true}, Required: true})
	equal(t, "added", r.Fields[8], Field{Name: "category", Carried: "category", Type: table.Type{Kind: table.KindString}, Untyped: true, Index: true})
}

func TestSequence(t *testing.T) {
	s := mustParse(t, "name: m\nsequence: {url: 'api.example/m/{id}?n={id}', from: 7000000000, next: {json: '$.m[-1].n', add: 1}}").Sequence
	equal(t, "sequence", s, &Sequence{URL: "api.example/m/{id}?n={id}", From: 7e9, Next: &Next{Selector{JSON: "$.m[-1].n"}, 1}, Poll: 10 * time.Second})
	equal(t, "URL", s.URLFor(42).String(), "https://api.example/m/42?n=42")
}

func TestRates(t *testing.T) {
	for text, want := range map[string]float64{"5/s": 5, "5": 5, "0.5 / s": 0.5, "30/m": 0.5, "1/10s": 0.1, "7200/h": 2, "Unlimited": math.Inf(1)} {
		if got, err := parseRate(text); err != nil || float64(got) != want {
			t.Errorf("parseRate(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "-1/s", "NaN", "5/", "5/x", "1/0s", "1e-99/s", "fast"} {
		if got, err := parseRate(text); err == nil {
			t.Errorf("parseRate(%q) = %v, want an error", text, got)
		}
	}
}

func TestFilesAsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)
	if err != nil {
		t.Fatal(err)
	}
	for name, source := range map[string]string{
		"byte order mark": "\uFEFF" + shop,
		"CRLF":            strings.ReplaceAll(shop, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(shop, "\n", "\r"),
		"UTF-16":          utf16,
		"markers":         "%YAML 1.2\n---\n" + shop + "...\n",
		"comment first":   "# yaml-language-server: $schema=x\n---\n\n" + shop,
		"no last newline": strings.TrimSpace(shop),
		"tab after colon": strings.Replace(shop, "copy: deep", "copy:\tdeep\t", 1),
		"upper case":      strings.Replace(shop, "copy: deep", "copy: DEEP", 1),
		"scalar for list": strings.Replace(shop, "[https://shop.example/]", "shop.example", 1),
		"empty item":      strings.Replace(shop, " [https://shop.example/]", "\n  - shop.example\n  -", 1),
	} {
		t.Run(name, func(t *testing.T) { equal(t, "spec", mustParse(t, source), mustParse(t, shop)) })
	}
}

func TestAliasesAndMerges(t *testing.T) {
	const fields = minimal + "records:\n  r:\n    fields:\n"
	equal(t, "spec",
		mustParse(t, fields+"      a: &n {css: b, type: int}\n      b: *n\n      c: {<<: *n, css: i}\n"),
		mustParse(t, fields+"      a: {css: b, type: int}\n      b: {css: b, type: int}\n      c: {css: i, type: int}\n"))
}

func TestErrors(t *testing.T) {
	field := func(s string) string { return minimal + "records: {r: {fields: {" + s + "}}}" }
	for _, c := range []struct{ source, want string }{
		{"", "line 1, column 1: the spec is empty"},
		{"just words", "expected keys with values"},
		{"name: caf\xe9", "not text in UTF-8"},
		{"seeds: a.example", "name: this key is required"},
		{"name: shop", "needs a source of URLs"},
		{"name: shop\nseed: [a.example]", `line 2, column 1: unknown key "seed"; did you mean "seeds"?`},
		{minimal + "scope:\n  Depht: 3", `line 4, column 3: scope: unknown key "Depht"; did you mean "depth"?`},
		{minimal + "politeness: {concurrency: 3}", "out of: rate, connections, robots, contact"},
		{minimal + "scope:\n\tdepth: 3", "line 4, column 1: this line is indented with a tab"},
		{"name:\u00a0shop\nseeds: a.example", "no-break space"},
		{minimal + "name: other", "line 3, column 1"},
		{minimal + "---\nname: other", "one spec"},
		{minimal + "scope: {depth: -1}", "line 3, column 16: scope.depth: must be at least 0"},
		{minimal + "scope: {depth: [1]}", "expected one value"},
		{minimal + "scope: {include: ['(']}", "scope.include: not a regular expression"},
		{minimal + "scope: {domains: [a.example/shop]}", "to choose paths, use include"},
		{minimal + "scope:\n  include: *.html", "quotes"},
		{minimal + "revisit: some", "one of [all new]"},
		{minimal + "request: {timeout: 30}", "such as 30s"},
		{minimal + "request: {max_body: big}", "such as 500KB"},
		{minimal + "request: {method: GET, body: x}", "needs method: POST"},
		{minimal + "request: {headers: {'A b': c}}", "not a valid name"},
		{minimal + "request: {headers: {Host: c}}", "sets this header itself"},
		{minimal + `request: {headers: {A: "b\r\nC: d"}}`, "line break"},
		{minimal + "request: {headers: {A: b, a: c}}", "already used"},
		{minimal + "request: {headers: {A: '${B'}}", "write a variable as ${NAME}"},
		{minimal + "request: {cookies: {a: 'b; c=d'}}", "not a valid cookie"},
		{minimal + "identities: [{name: a}, {name: a}]", "already used"},
		{minimal + "identities: [{proxy: 'ftp://p.example'}]", "socks5"},
		{minimal + "responses: [{css: p}]", "responses.then: this key is required"},
		{minimal + "responses: [{then: skip}]", "needs css"},
		{minimal + "responses: [{css: p, is: a, not: b, then: skip}]", "not both"},
		{minimal + "follow: [{css: a, url: /x}]", "needs {value}"},
		{minimal + "follow: [{url: '/{value}'}]", "needs css"},
		{minimal + "follow: [{css: a, url: 'mailto:{value}'}]", "not an http"},
		{minimal + "schedule: {cron: '61 * * * *'}", "not a cron expression"},
		{minimal + "schedule: {cron: '0 0 30 2 *'}", "never comes"},
		{minimal + "schedule: {cron: '@daily', timezone: Paris}", "not a time zone"},
		{minimal + "schedule: {timezone: UTC}", "schedule.cron: this key is required"},
		{minimal + "notify: [{smtp: 'smtp://m.example'}]", "all of smtp, from and to"},
		{minimal + "keep: {content: {versions: 1}}", `did you mean "contents"?`},
		{minimal + "families: {raw: {}}", "a key of keep"},
		{minimal + "families: {" + strings.Repeat("f", 43) + ": {}}", "longer than 48"},
		{"name: a__b\nseeds: a.example", "cannot name a crawl"},
		{"name: " + strings.Repeat("a", 39), "at most 38"},
		{"name: a\nseeds: ftp://a.example", "not an http"},
		{"name: a\nseeds: https://a.example/ https://b.example/", "several URLs"},
		{"name: a\nseeds: a.example, b.example", "not a valid URL"},
		{"name: a\nsequence: {url: a.example}", "needs {id}"},
		{"name: a\nsequence: {url: 'https://n{id}.example/'}", "part of the host"},
		{"name: a\nsequence: {url: 'a.example/{id}', from: 5, to: 4}", "sequence.to: must be at least 5"},
		{minimal + "records: {r: }", "needs fields or a preset"},
		{minimal + "records: {'a;b': {preset: page}}", "cannot name a record type"},
		{minimal + "records: {string: {preset: page}}", "a type in Avro"},
		{minimal + "records: {a: {preset: page}, A: {preset: page}}", "already used"},
		{minimal + "records: {" + strings.Repeat("r", 44) + ": {preset: page}}", "longer than 48"},
		{minimal + "records: {r: {preset: page, key: titel}}", `did you mean "title"?`},
		{minimal + "records: {r: {preset: page, fields: {Title: h1}}}", `"Title" is already used, as "title"`},
		{minimal + "records:\n  r:\n    fields:\n      a:\n        css: #main", "put it in quotes"},
		{field("Page_URL: h1"), "has a column page_url"},
		{field(`'a"b': h1`), "cannot name a field"},
		{field("a: {css: 'h1['}"), "records.r.fields.a.css:"},
		{field("a: {xpath: '//['}"), "not an XPath"},
		{field("a: {json: a.b}"), "not a JSONPath"},
		{field("a: {css: a, xpath: //a}"), "not both"},
		{field("a: {css: a, type: integer}"), "unknown type"},
		{field("a: {css: a, locale: french}"), "not a locale"},
		{field("a: {carried: b}"), "no follow rule carries"},
	} {
		_, err := Parse([]byte(c.source))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q:\n got %v\nwant %s", c.source, err, c.want)
		}
	}
}

func TestSecretsAreRefusedAndNotQuoted(t *testing.T) {
	for source, advice := range map[string]string{
		"seeds: https://me:hunter2@a.example/":                              "identities",
		"seeds: https://a.example/?API-Key=hunter2":                         "identities",
		"feeds: https://a.example/?a=1&access_token=hunter2":                "identities",
		"sitemaps: https://a.example/${hunter2}":                            "identities",
		"sequence: {url: 'a.example/{id}?key=hunter2'}":                     "identities",
		"follow: {css: a, url: 'https://me:hunter2@a.example/{value}'}":     "identities",
		"follow: {css: a, url: '//me:hunter2@a.example/{value}'}":           "identities",
		"identities: {query: {k: hunter2}}":                                 "environment",
		"identities: {headers: {X-Key: hunter2}}":                           "environment",
		"identities: {proxy: 'http://me:hunter2@p.example'}":                "environment",
		"request: {headers: {authorization: Bearer hunter2}}":               "environment",
		"notify: {smtp: 'smtp://me:hunter2@m.example', from: a@b, to: c@d}": "environment",
	} {
		_, err := Parse([]byte("name: default\n" + source))
		if err == nil || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", source, err)
		}
	}
	mustParse(t, "name: a\nseeds: https://a.example/?sort_key=price&page_token=abc&key=")
}

func TestLimits(t *testing.T) {
	laughs := []string{"a0: &a0 [x, x]"}
	merges := []string{"a0: &a0 {k: " + strings.Repeat("x", 1000) + "}"}
	for i := range 80 {
		laughs = append(laughs, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i))
		merges = append(merges, fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}", i+1, i))
	}
	for source, want := range map[string]string{
		strings.Repeat("#", maxSize+1):     "larger than",
		strings.Repeat("[", 10_000):        "nested",
		strings.Repeat("- ", 10_000) + "a": "nested",
		strings.Repeat("- ", 40) + "a":     "nested",
		strings.Repeat("-\n", 20_001):      "more than 20000",
		"{" + strings.Repeat("a,", 20_001): "more than 20000",
		strings.Repeat("k", 257) + ": v":   "at most 256",
		strings.Join(laughs, "\n"):         "aliases",
		strings.Join(merges, "\n"):         "aliases",
		strings.Repeat("a\n---\n", 20_001): "more than 20000",
		strings.Repeat("!a\n", 20_001):     "more than 20000",
		"a: &a [*a]":                       "no anchor",
	} {
		if _, err := Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(shop))
	f.Add([]byte("name: m\nsequence: {url: 'a.example/{id}', to: 9, next: $.n}\nschedule: '@every 1m'\nx: &a [*a]"))
	f.Fuzz(func(t *testing.T, source []byte) {
		s, err := Parse(source)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Line < 1 || e.Column < 1 {
				t.Fatalf("an error with no position: %v", err)
			}
			return
		}
		for _, schema := range s.Schemas() {
			if len(TableName(s.Name, schema.Name)) > maxTableName || slices.ContainsFunc(schema.Key, func(k string) bool { return schema.Column(k) < 0 }) {
				t.Fatalf("accepted %+v", schema)
			}
		}
		if s.Sequence != nil && s.Sequence.URLFor(s.Sequence.From).IsZero() {
			t.Fatalf("accepted %+v", s.Sequence)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{200, 2000} {
		var fields, seeds strings.Builder
		for i := range n {
			fmt.Fprintf(&fields, "      f%d: {json: $.f%[1]d, type: int}\n", i)
			fmt.Fprintf(&seeds, "  - https://shop.example/%d\n", i)
		}
		source := "name: a\nseeds:\n" + seeds.String() + "records:\n  r:\n    fields:\n" + fields.String()
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				mustParse(b, source)
			}
		})
	}
}
