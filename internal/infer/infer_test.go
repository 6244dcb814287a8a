package infer

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/extract"
	"trawl/internal/spec"
	"trawl/internal/weburl"
)

// outline drafts a spec, checks that it extracts the samples with no drift, and sums it up.
func outline(t *testing.T, bodies ...string) (string, error) {
	t.Helper()
	var samples []extract.Page
	for _, body := range bodies {
		samples = append(samples, extract.Page{URL: weburl.Stored("https://x.test/"), Body: []byte(body)})
	}
	source, err := Draft("shop", samples)
	if err != nil {
		return "", err
	}
	s, err := spec.Parse(source)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	extractor, err := extract.New(s)
	if err != nil {
		t.Fatal(err)
	}
	rows := make([]int, len(s.Records))
	for _, sample := range samples {
		result, err := extractor.Extract(sample)
		if err != nil || len(result.Drift) > 0 {
			t.Fatalf("%v %v\n%s", err, result.Drift, source)
		}
		for i, table := range result.Tables {
			rows[i] += len(table.Values)
		}
	}
	var records []string
	for i, r := range s.Records {
		text := fmt.Appendf(nil, "%d %s", rows[i], r.Name)
		for _, f := range r.Fields {
			if !f.FromPreset {
				text = fmt.Appendf(text, " %s%s:%s", strings.Repeat("^", f.Up), f.Name, f.Type)
			}
		}
		records = append(records, string(text))
	}
	return strings.Join(records, "; "), nil
}

var drafts = map[string][]string{
	"1 response status:int; 2 match match_id:int won:bool; 3 player kills:int ^match_id:int": {
		`{"result": {"status": 1, "matches": [{"match_id": 1, "won": true, "players": [{"kills": 1}, {"kills": 2}]}, {"match_id": 2, "players": [{}]}]}}`,
	},
	"2 response n:decimal at:timestamp link:url tags:list<string> mixed:json none:string a_b:int page_url_2:string": {
		"\ufeff" + `{"n": 1, "at": "2024-01-02T03:04:05Z", "link": "https://x.test/", "tags": [], "mixed": 1, "none": null}`,
		`{"n": 1.5, "tags": ["a"], "mixed": "a", "a": {"b": 1}, "pageURL": "it's\n\u001b"}`,
	},
	"2 user name:string":         {`{"users": {"17": {"name": "A"}, "18": {"name": "B"}}}`},
	"2 item id:int":              {`[{"id": 1}, {"id": 2}]`},
	"1 response value:list<int>": {`[1, 2]`},
	"1 product":                  {`<script type="application/ld+json">{"@type": "Product", "name": "Cup"}</script>`},
	"1 article":                  {`<meta property="og:type" content="article"><p>Text`},
	"3 card url:url title:string price:decimal": {
		`<nav><ul class=menu>` + strings.Repeat(`<li><a href=/>Home</a><b class=new>New</b>`, 9) + `</ul></nav>` +
			strings.Repeat(`<div class="card big"><a href=1><h3>Cup</h3></a><span class=price>$4.50</span></div>`, 3),
	},
	"3 row team:string won:int":                    {`<table><tr><th>Team<th>Won` + strings.Repeat(`<tr><td>Reds<td>3`, 3) + `</table>`},
	"1 page title:string heading:string stock:int": {`<title>Shop</title><h1>Cup</h1><p class=stock>4</p><meta itemprop=gtin content=1>`},
}

func TestDraft(t *testing.T) {
	for want, samples := range drafts {
		if got, err := outline(t, samples...); got != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestDraftRefusesOtherFormats(t *testing.T) {
	for body, want := range map[string]string{"a,b\n1,2": "neither JSON nor HTML", `{"a":`: "sample 1: the JSON cannot be parsed"} {
		if _, err := outline(t, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

func TestDraftLeavesSecretsOut(t *testing.T) {
	source, err := Draft("api", []extract.Page{{URL: weburl.Stored("https://x.test/a?api_key=s3cret"), Body: []byte(`{"a": 1}`)}})
	if err != nil || strings.Contains(string(source), "s3cret") || !strings.Contains(string(source), "https://x.test/a") {
		t.Errorf("got %v\n%s", err, source)
	}
}

func FuzzDraft(f *testing.F) {
	for _, samples := range drafts {
		f.Add(samples[0])
	}
	f.Fuzz(func(t *testing.T, body string) {
		if _, err := outline(t, body); err != nil && !strings.HasPrefix(err.Error(), "sample 1:") {
			t.Fatal(err)
		}
	})
}
