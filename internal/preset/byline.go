package preset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/value"
)

var (
	bylineNames = words(`byline author`)
	// besideNames mark where other people's names and dates are.
	besideNames = words(`comment comments related sidebar`)
	byPrefix    = regexp.MustCompile(`(?i)^(?:(?:written|posted|story) )?(?:by|par|von|por|door|di|autor|author):? `)
)

func isBesideArticle(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Aside:
		return true
	case atom.Html, atom.Body, atom.Main, atom.Article:
		return false
	}
	return isControl(n) || besideNames.names(n)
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
	for n := range elements(doc, isBesideArticle) {
		if !isByline(n) || shortText(n) == "" {
			continue
		}
		// A link or marked element inside a byline has the name without the date.
		var inner []string
		for d := range elements(n, isControl) {
			if isByline(d) || isLink(d) {
				inner = append(inner, joinNames([]string{shortText(d)}))
			}
		}
		if name := cmp.Or(cmp.Or(inner...), joinNames([]string{shortText(n)})); name != "" {
			return name
		}
	}
	return ""
}

func isByline(n *html.Node) bool { return attr(n, "rel") == "author" || bylineNames.names(n) }

// joinNames lists those of texts that can be names, without "By".
func joinNames(texts []string) string {
	const maxAuthors, maxName = 50, 100
	var people []string
	for _, text := range texts[:min(len(texts), maxAuthors)] {
		name := strings.TrimSpace(byPrefix.ReplaceAllString(beforeTagline(text)+" ", ""))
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
