package weburl

import (
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

// browserIDNA is UTS 46 as the URL Standard sets it: no STD3 rules, and no
// check of hyphens or lengths.
var browserIDNA = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// The parser is stricter than browsers about international names: it refuses
// my_shop.bücher.example, and ASCII labels that only look like punycode. So
// maskHost converts the name first, and puts an underscore before each label
// that the parser would inspect; unmaskHost takes it off again.
var (
	labelToMask = regexp.MustCompile(`(?i)(^|\.)(xn--|_)`)
	maskedLabel = regexp.MustCompile(`(^|\.)_`)
)

func maskHost(_ *whatwg.Url, host string) string {
	const invalid = "%"
	if strings.HasPrefix(host, "[") || !strings.ContainsFunc(host, mayNeedMask) {
		return host
	}
	name, err := url.PathUnescape(host)
	if err != nil || !utf8.ValidString(name) {
		return invalid
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		name, err = browserIDNA.ToASCII(name)
	}
	if err != nil || name == "" || strings.ContainsAny(name, "%[") {
		return invalid
	}
	if !strings.Contains(name, "--") && !strings.Contains(name, "_") {
		return name
	}
	return labelToMask.ReplaceAllString(name, "${1}_${2}")
}

func mayNeedMask(r rune) bool { return r >= utf8.RuneSelf || r == '%' || r == '-' || r == '_' }

func unmaskHost(_ *whatwg.Url, host string) string {
	if !strings.Contains(host, "_") {
		return host
	}
	return maskedLabel.ReplaceAllString(host, "${1}")
}
