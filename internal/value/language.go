package value

import "github.com/RadhiFadlillah/whatlanggo"

// languageSample is how many bytes of text Language reads. More costs time
// and seldom changes the answer.
const languageSample = 1500

// Language returns the ISO 639-1 code of the language that text is written in,
// or "" when the text is too short or mixed to tell.
func Language(text string) string {
	// The middle of a page is less likely than its start to be menus.
	if extra := len(text) - languageSample; extra > 0 {
		text = text[extra/2:][:languageSample]
	}
	info := whatlanggo.Detect(text)
	if !info.IsReliable() {
		return ""
	}
	return info.Lang.Iso6391()
}
