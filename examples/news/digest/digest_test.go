package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestRankFollowsReadersWithTheSameTaste(t *testing.T) {
	stories := group([]article{
		{URL: "wire/1", Story: "w"}, {URL: "wire/2", Story: "w"}, {URL: "a"}, {URL: "b"}, {URL: "c"},
	})
	clicks := map[string][]string{"both": {"a", "c", "c"}, "one": {"a"}, "copy": {"wire/2"}, "new": {"elsewhere"}}
	got := map[string]string{}
	for _, d := range rank(stories, clicks, 2) {
		for _, s := range d.Stories {
			got[d.Reader] += s.Lead().URL + " "
		}
	}
	want := map[string]string{"both": "wire/1 b ", "one": "c wire/1 ", "copy": "a b ", "new": "wire/1 a "}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCrawledTextStaysText(t *testing.T) {
	const markup, script = `"><script>alert(1)</script>`, "javascript:alert(1)"
	var html strings.Builder
	err := page.Execute(&html, []digest{{markup, []story{{{URL: script, Image: script, Title: markup, Summary: markup, Source: markup}}}}})
	if err != nil || strings.Contains(html.String(), "<script") || strings.Contains(html.String(), "javascript:") {
		t.Errorf("got %v and\n%s", err, &html)
	}
}

func TestClicksAsPeopleSaveThem(t *testing.T) {
	for text, wantErr := range map[string]string{
		"reader,url\nr,u\n":                             "",
		"\ufeffURL, When , Reader\r\n\r\nu ,9, r\r\n,,": "",
		"reader;url\nr;u\n":                             "separated by commas",
		"":                                              "first line",
		"reader,url\nr\n":                               "line 2",
	} {
		path := filepath.Join(t.TempDir(), "clicks.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := readClicks(path)
		if wantErr == "" && !reflect.DeepEqual(got, map[string][]string{"r": {"u"}}) ||
			wantErr != "" && (err == nil || !strings.Contains(err.Error(), wantErr)) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
