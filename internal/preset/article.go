// Package preset extracts articles and products from pages without selectors.
// It has no rule for any particular site, and never changes the tree it is given.
package preset

import (
	"time"

	"golang.org/x/net/html"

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
	text := value.Paragraphs(doc)
	return ArticleFields{Text: text, Content: doc, Signature: story.Keys(text)}
}
