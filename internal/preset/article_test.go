package preset

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"trawl/internal/value"
)

var fetched = time.Date(2025, 7, 10, 12, 0, 0, 0, time.UTC)

// parse fails the test if anything changes the tree before the test ends.
func parse(tb testing.TB, page string) *html.Node {
	tb.Helper()
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		tb.Fatal(err)
	}
	render := func() string {
		var b strings.Builder
		if err := html.Render(&b, doc); err != nil {
			return err.Error()
		}
		return b.String()
	}
	before := render()
	tb.Cleanup(func() {
		if render() != before {
			tb.Error("the tree was changed")
		}
	})
	return doc
}

const (
	lead   = "The council voted on Tuesday to close the old bridge, which engineers have said for years is no longer safe for lorries or buses."
	middle = "Mr. Okafor, who chairs the transport committee, said that a ferry would run every ten minutes."
	ending = "Repairs are expected to take two years, and to cost more than the town spends on all of its roads in a decade."
	aside  = "Readers have written in great numbers about something else entirely, and this sentence is one of theirs."
	body   = "<p>" + lead + "</p><p>" + middle + "</p><p>" + ending + "</p>"
	text   = lead + "\n\n" + middle + "\n\n" + ending
)

func TestArticle(t *testing.T) {
	a := Article(parse(t, `<title>Old bridge to close | The Bugle</title><meta property="og:image" content="/bridge.jpg">
		<script type="application/ld+json">{"@graph": [
			{"@type": "NewsArticle", "headline": "Old bridge to close", "datePublished": "2025-07-01T09:00:00+02:00",
			 "author": [{"@id": "#ada"}, "By Bo Li"], "publisher": {"name": "The Bugle"}},
			{"@id": "#ada", "name": "Ada Byrne"}]}</script>
		<h1>The Bugle</h1><article><h1>Old bridge to close</h1>`+body+`</article>`), "https://www.bugle.test/a", fetched)
	for _, field := range [][2]string{
		{a.Title, "Old bridge to close"}, {a.Text, text}, {a.Summary, lead + " " + middle}, {a.Author, "Ada Byrne, Bo Li"},
		{a.Published.Format(time.RFC3339), "2025-07-01T07:00:00Z"}, {a.Image, "https://www.bugle.test/bridge.jpg"}, {a.Source, "The Bugle"},
	} {
		if field[0] != field[1] {
			t.Errorf("got %q, want %q", field[0], field[1])
		}
	}
	if len(a.Signature) == 0 {
		t.Error("no signature")
	}
}

func TestArticleText(t *testing.T) {
	teaser := `<div><h3><a href="/b">Another story worth a look</a></h3><p>` + aside + `</p></div>`
	for name, page := range map[string]string{
		"menus":             `<ul><li><a href="/">Home</a><li><a href="/n">News</a></ul><div>` + body + `</div><footer>` + aside + `</footer>`,
		"long comments":     `<div>` + body + `</div><div id="comments"><div>` + strings.Repeat("<p>"+aside, 20) + `</div></div>`,
		"teasers":           `<div>` + body + `</div><div>` + strings.Repeat(teaser, 10) + `</div>`,
		"split by adverts":  `<div><div><p>` + lead + `</div><div>Advertisement</div><div><p>` + middle + `<p>` + ending + `</div></div>`,
		"line breaks":       `<table><tr><td><a href="/">Home</a><td>` + strings.ReplaceAll(text, "\n", "<br>") + `</table>`,
		"captions":          `<div><p>` + lead + `</p><figure><img src=a><figcaption>` + aside + `</figcaption></figure><p>` + middle + `<p>` + ending + `</div>`,
		"misnamed wrappers": `<div class="sidebar-layout"><div class="rail-left"><div class="rail-body">` + body + `</div></div></div>`,
		"hidden text":       `<div>` + body + `<p style="display: none">` + aside + `</div>`,
		"an appeal":         `<div>` + body + `<p>Subscribe to our newsletter to get stories like this one.</div>`,
		"a hover card":      strings.Replace(body, "Okafor", `<span><a href=o>Okafor</a><span>`+strings.Repeat(`<a href=m>More about this person</a>`, 3)+`</span></span>`, 1),
	} {
		if got := Article(parse(t, page), "https://bugle.test/a", fetched).Text; got != text {
			t.Errorf("with %s: got %q", name, got)
		}
	}
}

func TestArticleKeepsStructureForMarkdown(t *testing.T) {
	a := Article(parse(t, `<div>`+body+"<pre><code>a := 1 <span class=comment>// one</span>\n<span class=comment>// two</span>\n  b()</code></pre>"+
		`<table><tr><th>Year<th><tr><td>2025<td><a href="/r">report</a></table><p><img src="i.png"></p><p>`+ending+`</div>`), "https://bugle.test/a", fetched)
	got, err := value.Markdown(a.Content, "https://bugle.test/a")
	for _, want := range []string{"```\na := 1 // one\n// two\n  b()\n```", "| 2025 | [report](https://bugle.test/r) |", "![](https://bugle.test/i.png)"} {
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("got %q, %v; want it to hold %q", got, err, want)
		}
	}
}

func TestArticleFromDeclaredBody(t *testing.T) {
	want := strings.TrimSpace(strings.Repeat(lead+" ", 6))
	page := `<script type="application/ld+json">{"@type": "Article", "articleBody": "` + want + `"}</script><p>Please turn on JavaScript to go on.`
	if got := Article(parse(t, page), "", fetched).Text; got != want {
		t.Errorf("got %q", got)
	}
}

func TestArticlePublished(t *testing.T) {
	for _, tc := range []struct{ page, path, want string }{
		{`<script>var expires = "2026-07-01"</script>`, "/a", "0001-01-01"},
		{`<meta property="article:published_time" content="2026-07-01"><time datetime="2025-07-02">Wed</time>`, "/a", "2025-07-02"},
		{`<span class="date">10 July 2025</span><h1>Bridge</h1><span class="date">3 days ago</span>`, "/a", "2025-07-07"},
		{`<html lang="fr"><time class="updated">9 juillet 2025</time><p class="post-date">Publié le 02/07/2025`, "/a", "2025-07-02"},
		{`<p class="date">02/07/2025`, "/a", "0001-01-01"},
		{`<div class="comments"><time>2025-07-09</time></div>`, "/2025/06/30/bridge", "2025-06-30"},
	} {
		if got := Article(parse(t, tc.page+body), "https://bugle.test"+tc.path, fetched).Published.Format(time.DateOnly); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.page, got, tc.want)
		}
	}
}

func TestArticleWithoutMetadata(t *testing.T) {
	a := Article(parse(t, `<title>Old bridge to close - The Bugle</title><div class="byline">By <a href="/ada">Ada Byrne</a>, 1 July</div><div>`+body+`</div>`), "https://www.bugle.test/a", fetched)
	if a.Title != "Old bridge to close" || a.Author != "Ada Byrne" || a.Source != "bugle.test" || a.Image != "" {
		t.Errorf("got %+v", a)
	}
	if a := Article(parse(t, ""), "::", fetched); a.Text != "" || a.Content != nil || a.Signature != nil {
		t.Errorf("an empty page gave %+v", a)
	}
}
