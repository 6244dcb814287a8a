package extract

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/weburl"
)

// showDrift marks drift that blocks with an exclamation mark.
func showDrift(r Result) string {
	var all []string
	for _, d := range r.Drift {
		text := fmt.Sprintf("%s %s %s", d.Type, d.Kind, d.Field)
		if d.Blocks {
			text += "!"
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestDriftInJSON(t *testing.T) {
	const goodRows = "1 [5 6] | 1 0; 1 missing"
	for match, want := range map[string][2]string{
		`{"id": 2, "patch": {"a": 1}}`: {"match new_field $.result.matches[*].patch!", goodRows},
		`{"id": 2, "players": [{"kills": 1, "xp": 1}, {"xp": 2}]}`: {
			"player new_field $.result.matches[*].players[*].xp", "1 [5 6]; 2 missing | 1 0; 1 missing; 2 1; 2 missing",
		},
		`{"id": 2, "players": [{"hero": "axe", "kills": 1.5}]}`: {"match changed_type heroes!, player changed_type kills", goodRows + "; 2 missing"},
		`{"id": 2, "players": [{"kills": "3"}]}`:                {"player changed_type kills", "1 [5 6]; 2 missing | 1 0; 1 missing; 2 3"},
		`{"id": 9223372036854775808}`:                           {"match changed_type id!", goodRows},
		`{}, {"id": null}`:                                      {"match missing_field id!", goodRows},
	} {
		r := extractPage(t, matchesSpec, matchesPage(goodMatch, match))
		check(t, match, showDrift(r), want[0])
		check(t, match, showRows(r), want[1])
	}
	r := extractPage(t, matchesSpec, pageOf(jsonType, `{"took": 3, "result": {"matches": [`+goodMatch+`]}}`))
	check(t, "outside the rows", showDrift(r)+" "+showRows(r), "match new_field $.took! "+goodRows)
	r = extractPage(t, matchesSpec, pageOf(htmlType, "<h1>Down for maintenance</h1>"))
	check(t, "a web page", showDrift(r), "match changed_type $!, player changed_type $")
}

func TestWhatOtherRulesReadIsDeclared(t *testing.T) {
	r := extractPage(t, `
follow: [{json: '$.items[*].id', url: '/{value}', carry: {n: {json: $.name, up: 1}, t: $.tag}}]
records: {r: {fields: {total: $.total}}}`, pageOf(jsonType, `{"total": 1, "tag": "t", "items": [{"id": 1, "name": "N", "new": 1}]}`))
	check(t, "drift", showDrift(r), "r new_field $.items[*].new")
}

func TestDriftIsBounded(t *testing.T) {
	var members []string
	for i := range 900 {
		members = append(members, fmt.Sprintf(`"f%d": 1`, i))
	}
	r := extractPage(t, "records: {r: {fields: {a: {json: $.a, required: true}}}}", pageOf(jsonType, "{"+strings.Join(members, ",")+"}"))
	if len(r.Drift) != maxDrift || r.Drift[0].Field != "a" {
		t.Errorf("got %d reports, starting with %v", len(r.Drift), r.Drift[0])
	}
}

func TestDriftInHTML(t *testing.T) {
	const (
		product = `<div><h1>Cup</h1><span class=price>5</span>%s</div><footer><b class=far>away</b></footer>`
		fields  = `fields: {name: h1, price: {css: .price, type: decimal, required: true}}`
		ld      = `<script type="application/ld+json">%s</script>`
	)
	for _, c := range []struct{ options, more, want string }{
		{"", ``, ""},
		{"", `<s class="compare-at">7</s><p>Unnamed</p><i class=icon></i>`, "r new_element s.compare-at"},
		{"on_drift: block,", `<s class="compare-at">7</s>`, "r new_element s.compare-at"},
		{"ignore: [.compare-at],", `<s class="compare-at">7</s>`, ""},
		{"on_drift: block,", `<meta itemprop=gtin content=1><meta itemprop=name content=Cup>`, "r new_field [itemprop~=gtin]!"},
		{"ignore: ['[itemprop~=gtin]'],", `<meta itemprop=gtin content=1>`, ""},
		{"", fmt.Sprintf(ld, `{"@type": "Product", "name": "Cup", "color": "red"}`), "r new_field $.color"},
		{"ignore: [$.color],", fmt.Sprintf(ld, `{"@graph": [{"color": "red", "size": 1}]}`), `r new_field $["@graph"][*].size`},
	} {
		r := extractPage(t, "records: {r: {"+c.options+fields+"}}", pageOf(htmlType, fmt.Sprintf(product, c.more)))
		check(t, c.options+c.more, showDrift(r), c.want)
		if withheld := showRows(r) == ""; withheld != strings.HasSuffix(c.want, "!") {
			t.Errorf("%s: rows are %q", c.more, showRows(r))
		}
	}
	r := extractPage(t, "records: {r: {"+fields+"}}", pageOf(htmlType, `<h1>Cup</h1><span class=cost>5</span><a href=b></a>`))
	check(t, "renamed", showDrift(r)+" "+showRows(r)+showLinks(r), "r missing_field price!, r new_element span.cost /a/b")
}

func TestANewPriceIsDraftedAsADecimal(t *testing.T) {
	for text, want := range map[string]string{
		"Compare at £34.00": "{css: i.was, type: decimal}", "$3 to $5": "{css: i.was}", "Size 12": "{css: i.was}",
	} {
		r := extractPage(t, "records: {r: {fields: {price: b}}}", pageOf(htmlType, "<b>1</b><i class=was>"+text+"</i>"))
		if len(r.Drift) != 1 || !strings.Contains(r.Drift[0].Fix, want) {
			t.Errorf("%s: got %v, want %s", text, r.Drift, want)
		}
	}
}

func TestNewElementsAreSampledInAFastCrawl(t *testing.T) {
	const pages = 10 * sampleRate
	for rate, want := range map[string][2]int{"5/s": {pages, pages}, "unlimited": {4, 20}} {
		e := extractor(t, "politeness: {rate: "+rate+"}\nrecords: {r: {fields: {price: .price}}}")
		p, reports := pageOf(htmlType, `<b class=price>5</b><s class=was>7</s>`+strings.Repeat(" ", smallPage)), 0
		for i := range pages {
			p.URL = weburl.Stored(fmt.Sprintf("%s/p/%d", site, i))
			r, _ := e.Extract(p)
			reports += len(r.Drift)
		}
		if reports < want[0] || reports > want[1] {
			t.Errorf("at %s, %d of %d pages reported; want %d to %d", rate, reports, pages, want[0], want[1])
		}
	}
}

func TestDriftInScripts(t *testing.T) {
	p := pageOf(htmlType, `<script>track({"event": 1})</script><script id=s>data = {"a": 1, "b": 2}</script>`)
	for field, want := range map[string]string{`{css: script, json: $.a}`: "r new_field $.b", `{css: '#s', type: json}`: "", `'#s'`: ""} {
		check(t, field, showDrift(extractPage(t, "records: {r: {fields: {f: "+field+"}}}", p)), want)
	}
}

// Each fix is pasted into the spec, in place of the field's line if it is about a field.
func TestAFixAcceptsItsDrift(t *testing.T) {
	const start = "records:\n  r:\n    fields:\n"
	for _, c := range []struct{ field, contentType, body string }{
		{`$.a`, jsonType, `{"a": 1, "Page URL": "http://x.test/"}`},
		{`$.a`, jsonType, `{"a": 1, "it's": [1, 2.5]}`},
		{`$.a`, jsonType, `{"a": 1, "null": null}`},
		{`'$.a[*].b'`, jsonType, `{"a": [{"b": 1, "c": [1]}]}`},
		{`$.a`, jsonType, `{"a": 1, "123": 1, "124": 1}`},
		{`$.a`, jsonType, `{"a": {"b": 1}}`},
		{`{json: $.a, type: int}`, jsonType, `{"a": "12"}`},
		{`{json: $.a, type: int}`, jsonType, `{"a": "many"}`},
		{`{json: $.a, type: list<int>}`, jsonType, `{"a": [1, "2"]}`},
		{`{json: $.a, type: string}`, jsonType, `{"a": 12}`},
		{`{json: $.a, type: list<int>}`, jsonType, `{"a": [{}]}`},
		{`{json: $.a, required: true}`, jsonType, `{}`},
		{`{css: b, type: decimal, remove: [i, u]}`, htmlType, `<b>4.250</b>`},
		{`b`, htmlType, `<b>1</b><i class=was>2</i>`},
		{`b`, htmlType, `<b>1</b><p><i itemprop=gtin>2</i>`},
		{`b`, htmlType, `<script type=application/ld+json>{"color": "red"}</script>`},
	} {
		p, line := pageOf(c.contentType, c.body), "      f: "+c.field+"\n"
		drift := extractPage(t, start+line, p).Drift
		if len(drift) != 1 {
			t.Errorf("%s: got %v, want one drift", c.body, drift)
			continue
		}
		mended := drift[0].Fix
		if drift[0].Field != "f" {
			mended = start + line + strings.TrimPrefix(strings.TrimPrefix(mended, start), "records:\n  r:\n")
		}
		check(t, mended, showDrift(extractPage(t, mended, p)), "")
	}
}
