// Package value reads the text of pages as typed values. A value comes out
// right or as an error: text with two possible readings is never guessed at.
package value

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Context is what is known about a text apart from the text itself.
type Context struct {
	// Locale is a BCP 47 tag such as "fr" or "en-GB": the field's locale, or
	// else the page's language. It decides only between two possible readings.
	Locale string
	// FetchedAt is the moment that dates such as "yesterday" count from.
	FetchedAt time.Time
}

// Machine is the context of numbers written for programs, such as JSON
// numbers, whose point is a decimal point whatever the page's language.
var Machine = Context{Locale: "en"}

// ErrAmbiguous is wrapped by the error for text that a locale would settle.
var ErrAmbiguous = errors.New("ambiguous")

// maxScalar bounds the bytes of text that hold one number, date or truth
// value. A sentence fits; more means that a selector matched the wrong thing.
const maxScalar = 512

// fold gives each character its plain form: ASCII digits, one kind of dash,
// apostrophe and space, and no invisible marks.
func fold(text string) (string, error) {
	text = Collapse(text)
	if len(text) > maxScalar {
		return "", fmt.Errorf("%.40q… is over %d bytes, too long for one value; narrow it with a selector or regex", text, maxScalar)
	}
	return strings.TrimSpace(strings.Map(foldRune, norm.NFC.String(text))), nil
}

func foldRune(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case r == '−' || unicode.Is(unicode.Pd, r):
		return '-'
	case r == '’' || r == 'ʼ' || r == '٬':
		return '\''
	case r == '٫':
		return '.'
	case unicode.Is(unicode.Cf, r):
		return -1
	case unicode.IsDigit(r):
		// Unicode lays out every script's digits in runs of ten, from zero.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

// Bool reads true, yes, on or 1 and their opposites, in any case, and the
// words for yes and no in the larger European languages.
func Bool(text string, _ Context) (bool, error) {
	s, err := fold(text)
	if err != nil {
		return false, err
	}
	switch strings.ToLower(s) {
	case "true", "t", "yes", "y", "on", "1", "oui", "ja", "sí", "sì", "si", "sim", "tak", "да":
		return true, nil
	case "false", "f", "no", "n", "off", "0", "non", "nein", "nee", "nej", "nei", "não", "nie", "нет":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", s)
}
