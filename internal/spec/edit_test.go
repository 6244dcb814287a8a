package spec

import (
	"strings"
	"testing"
)

func TestWith(t *testing.T) {
	s := mustParse(t, minimal+"scope: {include: a, exclude: b, depth: 9}")
	before := *s
	got, err := s.With(Overrides{Include: []string{"c"}, Depth: new(0), MaxPages: 7, Rate: "1/2s", Connections: 3, Preset: PresetArticle})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "overridden", got, mustParse(t, minimal+`
scope: {include: c, exclude: b, depth: 0, max_pages: 7}
politeness: {rate: 0.5, connections: 3}
records: {article: {preset: article}}`))
	equal(t, "original", *s, before)

	for flag, o := range map[string]Overrides{
		"--exclude": {Exclude: []string{"("}}, "--depth": {Depth: new(-1)}, "--max-pages": {MaxPages: -1},
		"--rate": {Rate: "fast"}, "--connections": {Connections: -1}, "--preset": {Preset: "recipe"},
	} {
		if _, err := s.With(o); err == nil || !strings.HasPrefix(err.Error(), flag+": ") {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestForURLs(t *testing.T) {
	for url, name := range map[string]string{
		"https://www.Example.com/a?b='\"\\#c": "example-com",
		"127.0.0.1:8080":                      "site-127-0-0-1-8080",
		"http://[::1]/":                       "site-1",
		"bücher.example":                      "xn-bcher-kva-example",
		"http://default/":                     "site-default",
		strings.Repeat("a", 37) + ".example":  strings.Repeat("a", 37),
	} {
		source, err := ForURLs("", []string{url, "b.example"})
		if err != nil {
			t.Fatal(err)
		}
		u, _ := parseURL(url)
		s := mustParse(t, string(source))
		equal(t, url, append(s.Seeds, s.Name), []string{u.String(), "https://b.example/", name})
	}
	if _, err := ForURLs("a\nseeds_file: x", []string{"a.example"}); err == nil {
		t.Error("a name added a key")
	}
	if _, err := ForURLs("", []string{"a.example/?token=x"}); err == nil {
		t.Error("a secret was accepted")
	}
}

func TestRename(t *testing.T) {
	for _, layout := range []string{
		"# a\nname: @ # a\nseeds: a.example\n",
		"seeds: a.example\nname:   '@'\n",
		`{"seeds": "é.example/a", "name": "@"}`,
		"seeds: a.example\nname:\n  @\n",
	} {
		got, err := Rename([]byte(strings.Replace(layout, "@", "a", 1)), "new-name")
		if want := strings.Replace(layout, "@", "new-name", 1); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if _, err := Rename([]byte(minimal), "two words"); err == nil {
		t.Error("a bad name was accepted")
	}
}

func TestExpand(t *testing.T) {
	env := map[string]string{"A": "${B}", "B": "b", "EMPTY": ""}
	lookup := func(name string) (string, bool) { v, ok := env[name]; return v, ok }
	if got, err := Expand("$A ${A} ${B}$", lookup); err != nil || got != "$A ${B} b$" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, reference := range []string{"${UNSET}", "${EMPTY}"} {
		if _, err := Expand("${B}"+reference, lookup); err == nil || !strings.Contains(err.Error(), reference) {
			t.Errorf("%s: got %v", reference, err)
		}
	}
}

func TestTableName(t *testing.T) {
	equal(t, "name", TableName("My-shop", "lineItem"), "my_shop_lineitem")
}
