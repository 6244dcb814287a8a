// Package preset extracts articles and products from pages without selectors.
// It has no rule for any particular site, and never changes the tree it is given.
package preset

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/story"
	"trawl/internal/value"
)

// ArticleFields is what Article finds. A field that the page lacks is zero.
type ArticleFields struct {
	Title     string
	Text      string     // paragraphs, with an empty line between them
	Content   *html.Node // a cleaned copy of the main content, for value.Markdown; nil if Text is ""
	Summary   string
	Author    string
	Published time.Time
	Image     string   // an absolute URL
	Source    string   // the publication's name, or else its host
	Signature []string // for story.Assign
}

// Article finds the main text of a page and the facts about it.
func Article(doc *html.Node, pageURL string, fetchedAt time.Time) ArticleFields {
	p := readPage(doc, pageURL)
	subject := p.subject("article", "posting", "report")
	a := ArticleFields{
		Title:     p.name(subject),
		Author:    p.author(subject, doc),
		Published: p.published(subject, doc, fetchedAt),
		Source: cmp.Or(strings.TrimPrefix(beforeTagline(p.meta.get("og:site_name")), "@"), cmp.Or(p.texts(subject, "publisher", "name")...),
			strings.TrimPrefix(p.url.Hostname(), "www.")),
	}
	a.Content, a.Text = articleBody(doc, subject)
	a.Summary, a.Signature = summary(a.Text), story.Keys(a.Text)

	images := p.images(subject)
	if a.Content != nil {
		for n := range elements(a.Content, isControl) {
			if n.DataAtom == atom.Img {
				images = append(images, attr(n, "data-src"), attr(n, "src"))
			}
		}
	}
	a.Image = absolute(p.base, images...)
	return a
}

func beforeTagline(name string) string {
	name, _, _ = strings.Cut(name, " | ")
	return name
}

// stubText is the length in bytes below which visible text may be only a notice.
const stubText = 300

func articleBody(doc *html.Node, subject *thing) (content *html.Node, text string) {
	if content = mainContent(doc); content != nil {
		text = value.Paragraphs(content)
	}
	// A page that a script fills in may still declare its text.
	if declared := subject.get("articlebody"); len(text) < stubText && len(declared) > 2*stubText {
		if parsed, err := html.Parse(strings.NewReader(declared)); err == nil {
			content, text = parsed, value.Paragraphs(parsed)
		}
	}
	if text == "" {
		return nil, ""
	}
	return content, text
}

// A summary stops at the first sentence's end past enoughSummary characters,
// and is cut at maxSummary.
const enoughSummary, maxSummary = 160, 400

// sentenceEnd does not match after an initial or a title such as "Mr.".
var sentenceEnd = regexp.MustCompile(`(?:\p{Ll}{3}|\p{Lo}|[\d)%])[.!?।]["”’»]? |[。！？]」?`)

// summary returns the opening sentences, where news puts the gist.
func summary(text string) string {
	var lead string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if !endsSentence(paragraph) && len(paragraph) < enoughSummary {
			continue // a heading or a dateline
		}
		lead += paragraph + " "
		if utf8.RuneCountInString(lead) > enoughSummary {
			break
		}
	}
	if runes := []rune(lead); len(runes) > maxSummary {
		lead = string(runes[:maxSummary-1]) + "…"
	}
	end := len(lead)
	for _, at := range sentenceEnd.FindAllStringIndex(lead, -1) {
		enough := utf8.RuneCountInString(lead[:at[1]]) > enoughSummary
		if enough || strings.HasSuffix(lead, "…") {
			end = at[1]
		}
		if enough {
			break
		}
	}
	return strings.TrimSpace(lead[:end])
}
