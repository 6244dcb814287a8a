package extract

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

const (
	htmlType = "text/html"
	jsonType = "application/json"
	site     = "http://example.test"
)

func parseSpec(t testing.TB, yaml string) *spec.Spec {
	t.Helper()
	if !strings.Contains(yaml, "sequence:") {
		yaml += "\nseeds: [" + site + "/]"
	}
	s, err := spec.Parse([]byte("name: test\n" + yaml))
	if err != nil {
		t.Fatalf("%v\n%s", err, yaml)
	}
	return s
}

func extractor(t testing.TB, yaml string) *Extractor {
	t.Helper()
	e, err := New(parseSpec(t, yaml))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func pageOf(contentType, body string) Page {
	return Page{
		URL: weburl.Stored(site + "/a/"), Header: http.Header{"Content-Type": {contentType}},
		Body: []byte(body), FetchedAt: time.Date(2024, 5, 6, 0, 0, 0, 0, time.UTC),
	}
}

func extractPage(t testing.TB, yaml string, p Page) Result {
	t.Helper()
	result, err := extractor(t, yaml).Extract(p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func show(v table.Value) string {
	switch v := v.(type) {
	case nil:
		return "missing"
	case table.Null:
		return "null"
	case table.String:
		return fmt.Sprintf("%q", string(v))
	case table.Decimal:
		return v.String()
	case table.Time:
		return v.Format(time.RFC3339)
	case table.List:
		return "[" + showRow(table.Values(v)) + "]"
	}
	return fmt.Sprint(v)
}

func showRow(row table.Values) string {
	var cells []string
	for _, v := range row {
		cells = append(cells, show(v))
	}
	return strings.Join(cells, " ")
}

// showRows sets rows apart with a semicolon, and tables with a bar.
func showRows(r Result) string {
	var tables []string
	for _, rows := range r.Tables {
		var lines []string
		for _, row := range rows.Values {
			lines = append(lines, showRow(row))
		}
		tables = append(tables, strings.Join(lines, "; "))
	}
	return strings.Join(tables, " | ")
}

func check(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func TestFields(t *testing.T) {
	const shop = `<html lang=de><title>Shop</title><h1> Blaue
		Tasse </h1><p class=price>1.299,00 €</p><meta itemprop=weight content="4.250"><img class=main src="i.png"><a href="mailto:a@b.test">m</a>
		<ul><li class=tag>a<li class=tag>b 7</ul><time datetime="2024-01-02T03:04:05+01:00">neulich</time><i class=empty></i>
		<main><nav>Menu</nav><p>See <a href="/x">this</a></p></main><div data-p='{"n":3}'></div>
		<script id=s>window.d = {"id": 9007199254740993, "s": "a  b"};</script>`
	const api = `{"id": 9007199254740993, "price": 1.50, "text": "19.990", "no": false, "zero": 0, "none": null, "empty": "",
		"list": [1, null, 2], "nothing": [], "o": {"a": [1.0, "\u00e9\n"]}, "html": "<p>A <b>b</b></p>", "at": 1700000000}`
	const feed = `<?xml version="1.0"?><rss><item><link>http://x.test/</link><pubDate>Mon, 01 Jan 2024 10:00:00 GMT</pubDate>
		<dc:creator><![CDATA[A & B]]></dc:creator><guid isPermaLink="false"/></item></rss>`
	for page, fields := range map[*Page]map[string]string{
		new(pageOf(htmlType, shop)): {
			`h1`:                           `"Blaue Tasse"`,
			`{css: .price, type: decimal}`: `1299.00`,
			`{css: meta, attr: content, type: decimal}`:             `4.250`,
			`{css: img.main, attr: src, type: url}`:                 `"http://example.test/a/i.png"`,
			`{css: a, type: url}`:                                   `"mailto:a@b.test"`,
			`{css: .tag, type: list<string>}`:                       `["a" "b 7"]`,
			`{css: .tag, regex: 'b (\d)', type: int}`:               `7`,
			`{xpath: '//li[@class="tag"][2]'}`:                      `"b 7"`,
			`{css: .price, regex: '\d+', type: list<string>}`:       `["1" "299" "00"]`,
			`{xpath: '//img/@src'}`:                                 `"i.png"`,
			`{xpath: 'count(//li)', type: int}`:                     `2`,
			`{css: time, type: timestamp}`:                          `2024-01-02T02:04:05Z`,
			`{css: main, type: markdown, remove: [nav]}`:            `"See [this](http://example.test/x)"`,
			`{css: '#s', json: $.id, type: int}`:                    `9007199254740993`,
			`{css: '#s', regex: '"id": (\d+)'}`:                     `"9007199254740993"`,
			`{css: '#s', type: json}`:                               `"{\"id\":9007199254740993,\"s\":\"a  b\"}"`,
			`{css: '[data-p]', attr: data-p, json: $.n, type: int}`: `3`,
			`{css: .absent}`:                                        `missing`,
			`{css: .absent, type: list<int>}`:                       `missing`,
			`{css: .empty}`:                                         `""`,
			`{css: .empty, type: int}`:                              `missing`,
		},
		new(pageOf(jsonType, "\ufeff"+api)): {
			`{json: $.id, type: int}`:                      `9007199254740993`,
			`$.id`:                                         `"9007199254740993"`,
			`{json: $.price, type: decimal}`:               `1.50`,
			`{json: $.price, type: float}`:                 `1.5`,
			`{json: $.text, type: decimal}`:                `19.990`,
			`{json: $.no, type: bool}`:                     `false`,
			`$.no`:                                         `"false"`,
			`{json: $.zero, type: int}`:                    `0`,
			`{json: $.none, type: int}`:                    `null`,
			`{json: $.none, type: list<int>}`:              `null`,
			`{json: '$.none[*]'}`:                          `missing`,
			`{json: $.empty, required: true}`:              `""`,
			`{json: $.list, type: list<int>}`:              `[1 2]`,
			`{json: $.list, regex: '.+', type: list<int>}`: `[1 2]`,
			`{json: $.nothing, type: list<int>}`:           `[]`,
			`{json: $.o, type: json}`:                      `"{\"a\":[1.0,\"é\\n\"]}"`,
			`{json: $.html, type: markdown}`:               `"A **b**"`,
			`{json: $.at, type: timestamp}`:                `2023-11-14T22:13:20Z`,
		},
		new(pageOf(jsonType, "{\"a\": \"it\x92s\"}")): {`$.a`: `"it�s"`},
		new(pageOf(htmlType, `{"a": 1}`)):             {`{json: $.a, type: int}`: `1`},
		new(pageOf(htmlType, `42`)):                   {`body`: `"42"`},
		new(pageOf("", `<h1>Sniffed`)):                {`h1`: `"Sniffed"`},
		new(pageOf("image/png", `<h1>No</h1>`)):       {`h1`: ``},
		new(pageOf("application/rss+xml", feed)): {
			`item link`:                          `"http://x.test/"`,
			`{css: pubDate, type: timestamp}`:    `2024-01-01T10:00:00Z`,
			`{xpath: //pubDate, regex: '\d{4}'}`: `"2024"`,
			`//dc:creator`:                       `"A & B"`,
			`//guid/@isPermaLink`:                `"false"`,
			`{css: guid, attr: isPermaLink}`:     `"false"`,
		},
	} {
		for field, want := range fields {
			check(t, field, showRows(extractPage(t, "records: {r: {fields: {f: "+field+"}}}", *page)), want)
		}
	}
}

const matchesSpec = `
sequence: {url: "http://example.test/?from={id}", from: 1, next: {json: '$.result.matches[-1].seq', add: 1}}
responses: [{json: $.result.status, not: 1, then: retry}]
records:
  match:
    each: $.result.matches[*]
    on_drift: block
    ignore: [$.cluster]
    fields:
      id: {json: $.id, type: int, required: true}
      heroes: {json: '$.players[*].hero', type: list<int>}
  player:
    each: $.result.matches[*].players[*]
    fields:
      match: {json: $.id, up: 1, type: int}
      kills: {json: $.kills, type: int}
`

func matchesPage(matches ...string) Page {
	return pageOf(jsonType, `{"result": {"status": 1, "matches": [`+strings.Join(matches, ",")+`]}}`)
}

const goodMatch = `{"id": 1, "seq": 9007199254740993, "cluster": {"x": 1}, "players": [{"hero": 5, "kills": 0}, {"hero": 6}]}`

func TestRowsOfJSON(t *testing.T) {
	r := extractPage(t, matchesSpec, matchesPage(`{"id": 2, "players": null}`, goodMatch))
	check(t, "rows", showRows(r), `2 missing; 1 [5 6] | 1 0; 1 missing`)
	check(t, "cursor", r.Cursor, "9007199254740994")
	check(t, "drift", showDrift(r), "")
	check(t, "cursor at the head", extractPage(t, matchesSpec, matchesPage()).Cursor, "")
}

func TestRowsOfEmbeddedJSON(t *testing.T) {
	r := extractPage(t, `records: {v: {each: {css: '#d', json: '$.props.variants[*]'}, fields: {size: $.size, title: h1, sku: {json: $.sku, up: 1}}}}`,
		pageOf(htmlType, `<h1>Cup</h1><script id=d>{"props": {"sku": 7, "variants": [{"size": "S"}, {"size": "L", "new": 1}]}}</script>`))
	check(t, "rows", showRows(r), `"S" "Cup" "7"; "L" "Cup" "7"`)
	check(t, "drift", showDrift(r), "v new_field $.props.variants[*].new")
}

func TestRowsOfHTML(t *testing.T) {
	p := pageOf(htmlType, `<title>T</title><section><h2>Cups</h2><a class=card href=1><b>One</b></a><a class=card href=2></a></section>`)
	p.Carried = map[string]string{"id": "x7"}
	r := extractPage(t, `
records:
  card:
    each: .card
    fields: {name: b, link: {attr: href}, group: {css: h2, up: 1}, up: {xpath: ../h2}, from: {carried: id, regex: '\d', type: int}}
  titled: {each: '//a[2]', preset: page}
  other: {match: /b/, fields: {title: title}}`, p)
	check(t, "rows", showRows(r), `"One" "1" "Cups" "Cups" 7; missing "2" "Cups" "Cups" 7 | "T" missing missing | `)
}

func TestPagePreset(t *testing.T) {
	const french = "Le conseil municipal a décidé hier soir de rénover la vieille bibliothèque du centre, dont les travaux commenceront au printemps et dureront sans doute deux ans."
	for body, want := range map[string]string{
		`<html lang=en_GB><title>T</title><meta content=D name=Description><script type=application/ld+json>{"a":1}</script>`: `"T" "D" "en-gb"`,
		`<html lang="{{lang}}"><meta http-equiv=content-language content="x y">`:                                              `missing missing missing`,
		`<p>This is the page of a shop that sells cups and plates.`:                                                           `missing missing "en"`,
		`<p>` + french: `missing missing "fr"`,
	} {
		r := extractPage(t, "", pageOf(htmlType, body))
		check(t, body, showRows(r)+showDrift(r), want)
	}
}

func TestArticleAndProductPresets(t *testing.T) {
	text := strings.Repeat("The council voted on Tuesday to restore the old library, and work will begin in the spring. ", 12)
	r := extractPage(t, "records: {a: {preset: article, fields: {text: {type: markdown}}}}",
		pageOf(htmlType, "<title>Library</title><article><h1>Library</h1><p>"+text+"<b>Soon.</b></p><p>"+text+"</p></article>"))
	if len(r.Stories) != 1 || r.Tables[0].Schema.Columns[r.Stories[0].Column].Name != "story" || len(r.Stories[0].Signature) == 0 {
		t.Errorf("stories: %v", r.Stories)
	}
	if rows := showRows(r); !strings.HasPrefix(rows, `"Library" `) || !strings.Contains(rows, "**Soon.**") {
		t.Errorf("article: %s", rows)
	}
	r = extractPage(t, "records: {p: {preset: product, fields: {name: h2}}}", pageOf(htmlType, `<html lang=de><h2>Mine</h2><script type="application/ld+json">
		{"@type":"Product","name":"Cup","sku":"C1","offers":{"price":"4.25","priceCurrency":"EUR"}}</script>`))
	check(t, "product", showRows(r)+showDrift(r), `"Mine" 4.25 "EUR" "C1" missing missing missing missing`)
}

func TestRobotsDirectives(t *testing.T) {
	p := pageOf(htmlType, `<meta name=ROBOTS content=nofollow><title>T</title><a href=b></a>`)
	p.Header.Set("X-Robots-Tag", "noindex")
	if r := extractPage(t, "", p); !r.NoIndex || !r.NoFollow || showRows(r)+showLinks(r) != "" {
		t.Errorf("obeying: %+v", r)
	}
	r := extractPage(t, "politeness: {robots: false}", p)
	check(t, "not obeying", showRows(r)+showLinks(r), `"T" missing missing/a/b`)
}

func TestLimits(t *testing.T) {
	const each = "records: {r: {each: '$[*]', fields: {f: $}}}"
	for _, c := range []struct {
		yaml string
		page Page
		want string
	}{
		{"", pageOf(htmlType, strings.Repeat("<a href>", maxLinks+1)), "more than 200000 links"},
		{each, pageOf(jsonType, "["+strings.Repeat("0,", maxRows)+"0]"), "more than 200000 rows"},
		{each, pageOf(jsonType, strings.Repeat("[", 1<<20)), "more than 300"},
		{each, pageOf(jsonType, `[1,`), "cannot be parsed"},
		{"records: {r: {fields: {f: div p}}}", pageOf(htmlType, strings.Repeat("<div>", 1<<10)), "512"},
		{"records: {r: {fields: {f: a}}}", pageOf("text/xml", strings.Repeat("<a>", 1<<10)), "512"},
		{"records: {r: {fields: {a: b, f: p}}}", pageOf(htmlType, "<p>"+strings.Repeat("x", 900<<10)), "narrow the selector of f"},
		{"follow: [{css: a, carry: {c: p}}]", pageOf(htmlType, "<p>"+strings.Repeat("x", 20<<10)), "carry more than 16 KB"},
		{matchesSpec, matchesPage(`{"seq": 9223372036854775807}`), "cannot add 1"},
	} {
		if _, err := extractor(t, c.yaml).Extract(c.page); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 300 {
			t.Errorf("got %v, want a short error with %q", err, c.want)
		}
	}
}

const everything = `
copy: deep
anchors: pages
follow: [{css: a, carry: {c: {attr: title}}}, {json: $..next, url: '/n/{value}'}]
records:
  page: {fields: {h1: h1, at: {xpath: '//*[@id]/@id'}, data: {css: script, json: $.a, type: json}, text: {css: p, type: markdown}}}
  row: {each: '$.a[*]', on_drift: block, fields: {n: {json: $.n, type: decimal}, up: {json: $.b, up: 1, type: list<timestamp>}}}
`

var everyPage = []Page{
	pageOf(htmlType, `<h1>One</h1><b class=x>y</b><a id=i href=b title=t>Text</a><img src=i><script type=application/ld+json>{"a":[1],"z":"s"}</script>`),
	pageOf(jsonType, `{"a": [{"n": 1, "m": "s"}, {"n": "x"}], "b": ["2024-01-02"], "next": "c"}`),
	pageOf("text/xml", `<h1 id="i">One</h1>`),
	pageOf("text/css", `@import "a.css"; b { background: url(i.png) }`),
}

func TestResultsShareNothing(t *testing.T) {
	e := extractor(t, everything)
	var wg sync.WaitGroup
	for _, p := range everyPage {
		want := extractPage(t, everything, p)
		for range 2 {
			wg.Go(func() {
				for range 50 {
					own := pageOf(p.Header.Get("Content-Type"), string(p.Body))
					got, err := e.Extract(own)
					clear(own.Body)
					if err != nil || !reflect.DeepEqual(got, want) {
						t.Errorf("got %+v, %v\nwant %+v", got, err, want)
						return
					}
				}
			})
		}
	}
	wg.Wait()
}

func FuzzExtract(f *testing.F) {
	for i, p := range everyPage {
		f.Add(uint8(i), string(p.Body))
	}
	e := extractor(f, everything)
	f.Fuzz(func(t *testing.T, kind uint8, body string) {
		r, _ := e.Extract(pageOf(everyPage[int(kind)%len(everyPage)].Header.Get("Content-Type"), body))
		for _, d := range r.Drift {
			if strings.Contains(d.Fix, "fields:") {
				parseSpec(t, d.Fix)
			}
		}
	})
}

func TestAQueryIsSpelledInItsPagesEncoding(t *testing.T) {
	for _, c := range []struct{ charset, href, want string }{
		{"windows-1251", "/\xe4\xe0?q=\xe4\xe0&r=a+b#\xe4", "/%D0%B4%D0%B0?q=%E4%E0&r=a+b"},
		{"windows-1251", "/?q=&#26085;", "/?q=%26%2326085%3B"},
		{"shift_jis", "/?q=\x83\x41\x95\x5c", "/?q=%83A%95%5C"},
		{"", "/?q=caf\xe9", "/?q=caf%E9"},
		{"utf-8", "/?q=é\xff", "/?q=%C3%A9%EF%BF%BD"},
	} {
		links := extractPage(t, "", pageOf("text/html; charset="+c.charset, `<a href="`+c.href+`">`)).Links
		if len(links) != 1 || links[0].URL.RequestURI() != c.want {
			t.Errorf("%q in %s: got %v, want %s", c.href, c.charset, links, c.want)
		}
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<a href="/?q=é">`)
	if links := extractPage(t, "", pageOf("text/html", utf16)).Links; len(links) != 1 || links[0].URL.Query() != "q=%C3%A9" {
		t.Errorf("in UTF-16: got %v", links)
	}
}
