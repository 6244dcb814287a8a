package markup

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"trawl/internal/value"
)

var probed = []struct{ css, attr string }{
	{"title", ""}, {"h1", ""}, {".x", ""}, {"a", ""}, {"p.x", ""}, {"span.x[title]", ""}, {"#y", ""}, {"li", ""},
	{"a", "href"}, {".x", "title"}, {`meta[name="description" i]`, "content"}, {"img", "src"},
}

// facts lists what d says of its page, sorted, as the parser moves and repeats elements.
func facts(d *Doc) []string {
	var all []string
	add := func(kind string, text []byte) {
		all = append(all, kind+" "+strings.Join(strings.Fields(string(text)), " "))
	}
	for _, l := range d.Links {
		add("link", l.Href)
	}
	for _, url := range d.Assets {
		add("asset", url)
	}
	for _, script := range d.JSONLD {
		add("json-ld", script)
	}
	for _, m := range d.Metas {
		add("meta", []byte(m.Name+"="+m.Content))
	}
	all = append(append(all, d.Properties...), fmt.Sprintf("base %q, language %q, refresh %q", d.Base, d.Language, d.Refresh))
	slices.Sort(all)
	return slices.Compact(all)
}

func describe(n *html.Node, attr string) string {
	if n == nil {
		return "no element"
	}
	if attr == "" {
		return "text " + value.Text(n)
	}
	text, _ := Attr(n, attr)
	return "attribute " + text
}

// disagreement returns how Read differs from the whole tree on a page, or "".
func disagreement(page []byte) string {
	wants := Wants{Assets: true, Data: true}
	for _, p := range probed {
		wants.Probes = append(wants.Probes, NewProbe(p.css, p.attr))
	}
	original := bytes.Clone(page)
	got, err := Read(page, wants)
	want := &Doc{text: page}
	if treeErr := want.readTree(wants); err != nil || treeErr != nil {
		return ""
	}
	defer got.Close()
	if !bytes.Equal(page, original) {
		return "the page was changed"
	}
	// The lexer also sees the style and itemprop of a tag that the parser drops, such as a td outside a table.
	want.Assets, want.Properties = append(want.Assets, got.Assets...), append(want.Properties, got.Properties...)
	if !slices.Equal(facts(got), facts(want)) {
		return fmt.Sprintf("lexed %q\nbut the tree has %q", facts(got), facts(want))
	}
	for i, p := range probed {
		css := p.css
		if p.attr != "" {
			css += "[" + p.attr + "]"
		}
		inTree := describe(cascadia.MustCompile(css).MatchFirst(want.tree), p.attr)
		if n, sure := got.First(wants.Probes[i]); sure && describe(n, p.attr) != inTree {
			return fmt.Sprintf("%s: lexed %q, but the tree has %q", css, describe(n, p.attr), inTree)
		}
	}
	return ""
}

// soup generates markup that is partly well nested and partly anything.
func soup(depth int) *rapid.Generator[string] {
	names := rapid.SampledFrom(strings.Fields(`a a A b i span span h1 h1 H1 h2 p div li ul title script style noscript textarea
		iframe table tr td caption select option svg math foreignObject desc mi xml template form button img image br meta link area
		head body nobr object frameset frame col svgx`))
	attrs := rapid.SampledFrom([]string{
		"", "", "", ` class=x`, ` CLASS="w x" title='t>'`, ` class="&#120;" class=z`, ` id=y`, ` href=/a/`, ` href="b?c=1&amp;d&copy=2"`,
		` href='c&notit;&lt'`, ` href`, ` href = "e" href=f`, `/href=g`, ` src=h`, ` name=Description content="d&eacute;"`, ` rel=next href=n`,
		` itemprop="p q"`, ` type=application/ld+json`, ` style="background:url(s)"`, ` =">"`, " title='a\r\nb' class=x", ` /`,
	})
	text := rapid.SampledFrom([]string{
		"one", " two ", "a < b", "&amp;&nbsp;", "\r\n", "<!-- <a href=no> -->", "<!-->", "<!--", "-->", "<![CDATA[ > <a href=cd> ]]>",
		"<?php ?>", "<!doctype html>", "</>", "</ x>", `</a x=">">`, "</script1>", "<", `"`, "<plaintext>",
	})
	return rapid.Custom(func(t *rapid.T) string {
		var b strings.Builder
		for range rapid.IntRange(1, 4).Draw(t, "parts") {
			name := names.Draw(t, "name")
			switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
			case kind < 5 && depth > 0:
				fmt.Fprintf(&b, "<%s%s>%s</%[1]s>", name, attrs.Draw(t, "attrs"), soup(depth-1).Draw(t, "content"))
			case kind < 2:
				b.WriteString("word")
			case kind < 7:
				b.WriteString(text.Draw(t, "text"))
			case kind < 9:
				fmt.Fprintf(&b, "<%s%s>", name, attrs.Draw(t, "attrs"))
			default:
				fmt.Fprintf(&b, "</%s>", name)
			}
		}
		return b.String()
	})
}

func TestReadAgreesWithTheTree(t *testing.T) {
	pages := soup(2)
	for seed := range 1500 {
		page := pages.Example(seed)
		if diff := disagreement([]byte(page)); diff != "" {
			t.Fatalf("%q\n%s", page, diff)
		}
	}
}

func FuzzRead(f *testing.F) {
	for seed := range 20 {
		f.Add([]byte(soup(2).Example(seed)))
	}
	f.Fuzz(func(t *testing.T, page []byte) {
		if diff := disagreement(bytes.ToValidUTF8(page, nil)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestUsualPageNeedsNoTree(t *testing.T) {
	title, h1, absent := NewProbe("title", ""), NewProbe("h1", ""), NewProbe(".absent", "")
	d, err := Read([]byte(`<!doctype html><title>A &amp; B</title><script>if (a<b) go("</p>")</script>
		<svg><title>icon</title><a href=in-svg><path/></a></svg><h1>One <a href=#one><b>two</b></a></h1><p>Unclosed`),
		Wants{Probes: []*Probe{title, h1, absent}})
	if err != nil {
		t.Fatal(err)
	}
	for probe, want := range map[*Probe]string{title: "text A & B", h1: "text One two", absent: "no element"} {
		if n, sure := d.First(probe); !sure || describe(n, "") != want {
			t.Errorf("got %q (sure: %v), want %q", describe(n, ""), sure, want)
		}
	}
	if len(d.Links) != 2 || d.Links[1].Text() != "two" || d.HasTree() {
		t.Errorf("got %d links and a tree: %v; want 2 and none", len(d.Links), d.HasTree())
	}
}

func TestNoProbeLooksBeyondATag(t *testing.T) {
	for _, css := range []string{"div h1", "a>b", "h1, h2", "li:last-child", "a[x] b[y]", "tbody", "*", `.a\:b`} {
		if NewProbe(css, "") != nil {
			t.Errorf("%s got a probe", css)
		}
	}
}

func TestRefreshTarget(t *testing.T) {
	for content, want := range map[string]string{
		"0;url=/a": "/a", " 5 , URL = '/b c' x": "/b c", "0.5; /c?url=d": "/c?url=d", `0 url="/e`: "/e", "30": "", "url=/f": "", "1x;url=/g": "",
	} {
		if got, _ := refreshTarget(content); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}
