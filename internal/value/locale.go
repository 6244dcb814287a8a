package value

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// CheckLocale reports whether locale can serve as a Context's Locale.
func CheckLocale(locale string) error {
	if _, ok := (Context{Locale: locale}).tag(); !ok {
		return fmt.Errorf("%q is not a locale; write a language tag such as fr or en-GB", locale)
	}
	return nil
}

func (c Context) tag() (language.Tag, bool) {
	tag, err := language.Parse(c.Locale)
	base, _, _ := tag.Raw()
	return tag, err == nil && base != language.Base{}
}

// parts returns the locale's language and region; either is "" if not stated.
func (c Context) parts() (lang, region string) {
	tag, ok := c.tag()
	if !ok {
		return "", ""
	}
	b, _, r := tag.Raw()
	if r == (language.Region{}) {
		return b.String(), ""
	}
	return b.String(), r.String()
}

// decimalMark returns '.' or ',' as CLDR has it, or 0 without a locale.
func (c Context) decimalMark() byte {
	tag, ok := c.tag()
	switch {
	case !ok:
		return 0
	case strings.Contains(message.NewPrinter(tag).Sprint(number.Decimal(1.5)), ","):
		return ','
	}
	return '.'
}

// dateOrder is the order of the parts of a date written in digits.
type dateOrder int

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
	yearFirst
)

func (c Context) dateOrder() dateOrder {
	lang, region := c.parts()
	switch {
	case lang == "en" && (region == "US" || region == "PH"), lang == "fil":
		return monthFirst
	case lang == "", region == "US", lang == "en" && slices.Contains([]string{"", "CA", "ZA"}, region):
		return unknownOrder // both orders are in daily use
	case slices.Contains([]string{"zh", "ja", "ko", "hu", "lt", "mn"}, lang):
		return yearFirst
	}
	return dayFirst
}
