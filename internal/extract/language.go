package extract

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"

	"trawl/internal/value"
)

// language returns the language that the page declares or, failing that, seems to be written in.
func (p *page) language() string {
	if p.lang == nil {
		tag := cmp.Or(languageTag(p.outline().Language), languageTag(p.Header.Get("Content-Language")))
		if tag == "" {
			tag = detectLanguage(p.outline().Prose())
		}
		p.lang = &tag
	}
	return *p.lang
}

// languageTag returns the first of a list of tags in lower case, or "" if it is not a tag.
func languageTag(declared string) string {
	tag, _, _ := strings.Cut(declared, ",")
	tag = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(tag)), "_", "-")
	if tag == "" || tag == "und" {
		return ""
	}
	if _, err := language.Parse(tag); err != nil {
		return ""
	}
	return tag
}

// minProse is the least text whose language is worth the cost of asking.
const minProse = 150

// detectLanguage spares English, which half of all pages are in and its commonest words
// give away, the cost of the general detector: several times that of the rest of a page.
func detectLanguage(prose string) string {
	words, common := 0, 0
	for word := range strings.FieldsSeq(prose) {
		words++
		switch word { // those that are not also common in other languages, as "a", "in" and "to" are
		case "the", "The", "and", "of", "that", "this", "This", "with", "from", "are", "which", "when", "you", "it", "or":
			common++
		}
	}
	switch {
	case common >= 2 && common*16 >= words:
		return "en"
	case len(prose) < minProse:
		return ""
	}
	return value.Language(prose)
}
