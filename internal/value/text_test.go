package value

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func parse(t *testing.T, page string) *html.Node {
	t.Helper()
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestText(t *testing.T) {
	doc := parse(t, "<body> <h1>One\n two&nbsp;</h1><p>th<b>ree</b><br>four<script>x()</script><style>p{}</style><!-- c --></p><table><tr><td>a<td>b</table>")
	if got, want := Text(doc), "One two three four a b"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
	if got, want := Paragraphs(doc), "One two\n\nthree\n\nfour\n\na b"; got != want {
		t.Errorf("Paragraphs = %q, want %q", got, want)
	}
	for n := range doc.Descendants() {
		if n.Data == "script" && Text(n) != "x()" {
			t.Errorf("a selected script gave %q", Text(n))
		}
	}
}

func TestMarkdown(t *testing.T) {
	for _, tc := range []struct{ page, want string }{
		{`<h2>Use</h2><pre><code class="language-go">if a {` + "\n\tb()\n}</code></pre>", "## Use\n\n```go\nif a {\n\tb()\n}\n```"},
		{`<a href="../b?x=1&y=2">b</a> <img src="i.png" alt="i">`, "[b](https://example.test/b?x=1&y=2) ![i](https://example.test/a/i.png)"},
		{`<table><tr><th>k<th>v<tr><td>a|b<td>1</table>`, "| k | v |\n|---|---|\n| a\\|b | 1 |"},
		{`<a href=" JavaScript:x()">go</a><script>x()</script>`, "go"},
		{`&lt;b&gt; *c*`, `&lt;b&gt; \*c*`},
		{strings.Repeat("<div>", 400) + "deep", "deep"},
	} {
		doc := parse(t, tc.page)
		var before, after strings.Builder
		errBefore := html.Render(&before, doc)
		got, err := Markdown(doc, "https://example.test/a/page")
		if err != nil || got != tc.want {
			t.Errorf("Markdown(%.60q) = %q, %v; want %q", tc.page, got, err, tc.want)
		}
		if errBefore != nil || html.Render(&after, doc) != nil || before.String() != after.String() {
			t.Errorf("Markdown(%.60q) changed the tree", tc.page)
		}
	}
}

func TestMarkdownBoundsSpans(t *testing.T) {
	got, err := Markdown(parse(t, `<table><tr><td colspan=99999999 rowspan=99999999>a<tr><td>b</table>`), "")
	if err != nil || len(got) > 5000 {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestLanguage(t *testing.T) {
	for text, want := range map[string]string{
		"The council voted on Tuesday to close the old bridge, which engineers have said is no longer safe for heavy traffic.":        "en",
		"Le conseil municipal a voté mardi la fermeture du vieux pont, que les ingénieurs ne jugent plus assez sûr pour les camions.": "fr",
		strings.Repeat("市議会は火曜日、古い橋を閉鎖することを決めました。", 100):                                                                              "ja",
		"OK": "", "12345": "", "": "",
	} {
		if got := Language(text); got != want {
			t.Errorf("Language(%.30q) = %q, want %q", text, got, want)
		}
	}
}
