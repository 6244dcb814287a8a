// Package preset extracts articles and products from pages without selectors.
// It has no rule for any particular site, and never changes the tree it is given.
package preset

import (
	"cmp"
	"regexp"
	"slices"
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
		Source: cmp.Or(p.meta.get("og:site_name"), cmp.Or(p.texts(subject, "publisher", "name")...),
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

var (
	bylineNames = words(`byline author`)
	// commentNames mark where other people's names and dates are.
	commentNames = words(`comment comments related sidebar`)
	byPrefix     = regexp.MustCompile(`(?i)^(?:(?:written|posted|story) )?(?:by|par|von|por|door|di|autor|author):? `)
)

func isBesideArticle(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Aside:
		return true
	case atom.Html, atom.Body, atom.Main, atom.Article:
		return false
	}
	return isControl(n) || commentNames.names(n)
}

func (p *page) author(subject *thing, doc *html.Node) string {
	for _, declared := range [][]string{
		p.texts(subject, "author", "name"),
		{p.meta.get("author")}, {p.meta.get("article:author")}, {p.meta.get("dc.creator", "citation_author", "byl")},
		p.texts(p.loose, "author", "name"),
	} {
		if name := joinNames(declared); name != "" {
			return name
		}
	}
	// The innermost element of a byline holds the name without the date.
	var byline *html.Node
	for n := range elements(doc, isBesideArticle) {
		if byline != nil && !slices.Contains(slices.Collect(n.Ancestors()), byline) {
			break
		}
		if attr(n, "rel") == "author" || bylineNames.names(n) || byline != nil && isLink(n) {
			if joinNames([]string{shortText(n)}) != "" {
				byline = n
			}
		}
	}
	if byline == nil {
		return ""
	}
	return joinNames([]string{shortText(byline)})
}

// joinNames lists those of texts that can be names, without "By".
func joinNames(texts []string) string {
	const maxAuthors, maxName = 50, 100
	var people []string
	for _, text := range texts[:min(len(texts), maxAuthors)] {
		name := strings.TrimSpace(byPrefix.ReplaceAllString(text+" ", ""))
		if name != "" && len(name) <= maxName && !strings.ContainsAny(name, "/0123456789") && !slices.Contains(people, name) {
			people = append(people, name)
		}
	}
	return strings.Join(people, ", ")
}

var (
	dateNames    = words(`date published pubdate timestamp dateline posted`)
	updatedNames = words(`updated modified`)
	dateInPath   = regexp.MustCompile(`/(20\d\d[/-]\d\d[/-]\d\d)[/-]`)
)

// published takes the first believable date from metadata, then from the
// visible page, then from the URL. It never reads scripts other than JSON-LD.
func (p *page) published(subject *thing, doc *html.Node, fetchedAt time.Time) time.Time {
	var found time.Time
	believable := func(text string) bool {
		if text == "" {
			return false
		}
		t, err := value.Timestamp(text, value.Context{Locale: p.lang, FetchedAt: fetchedAt})
		// A day's grace allows for a local time written with no zone. The years
		// 1 and 1970 are what programs write when they have no date.
		if err != nil || t.Year() == 1 || t.Unix()/86400 == 0 || !fetchedAt.IsZero() && t.After(fetchedAt.AddDate(0, 0, 1)) {
			return false
		}
		found = t
		return true
	}
	declared := slices.Concat(
		subject.all("datepublished"),
		p.meta.all("article:published_time", "og:published_time", "datepublished", "pubdate", "publishdate", "publish-date",
			"citation_publication_date", "dc.date.issued", "dcterms.issued", "dc.date", "date"),
		p.subject("webpage").all("datepublished"), p.loose.all("datepublished"), subject.all("datecreated"))
	if slices.ContainsFunc(declared, func(t *thing) bool { return believable(t.text) }) {
		return found
	}
	headline := p.headline()
	for n := range elements(doc, isBesideArticle) {
		if n == headline {
			headline = nil // dates above the headline are today's, or other articles'
		}
		isDate := headline == nil && (n.DataAtom == atom.Time || dateNames.names(n))
		isRevision := isDate && updatedNames.names(n) && !strings.Contains(attr(n, "class"), "published")
		if isDate && !isRevision && (believable(attr(n, "datetime")) || believable(shortText(n))) {
			return found
		}
	}
	if m := dateInPath.FindStringSubmatch(p.url.Path); m != nil {
		believable(m[1])
	}
	return found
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
