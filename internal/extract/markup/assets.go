package markup

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// assets takes what a browser would load in order to show t.
func (o *Outline) assets(t *tag) {
	switch string(t.name) {
	case "img", "source":
		o.asset(t.get("src"))
		o.srcset(t.get("srcset"))
	case "script", "audio", "track", "embed", "input":
		o.asset(t.get("src"))
	case "video":
		o.asset(t.get("src"))
		o.asset(t.get("poster"))
	case "object":
		o.asset(t.get("data"))
	case "image", "use":
		o.asset(t.get("href"))
	case "body", "table", "td", "th":
		o.asset(t.get("background"))
	case "link":
		if hasWord(t.get("rel"), "stylesheet", "icon", "apple-touch-icon", "mask-icon", "manifest", "preload", "modulepreload") {
			o.asset(t.get("href"))
			o.srcset(t.get("imagesrcset"))
		}
	case "style":
		o.Assets = append(o.Assets, StyleURLs(t.raw)...)
	}
	o.Assets = append(o.Assets, StyleURLs(t.get("style"))...)
}

func (o *Outline) asset(url []byte) {
	if len(url) > 0 {
		o.Assets = append(o.Assets, url)
	}
}

// srcset reads a list such as "a.png 1x, b,c.png 2x", in which a URL may hold commas.
func (o *Outline) srcset(list []byte) {
	for len(list) > 0 {
		list = bytes.TrimLeft(list, ","+space)
		end := bytes.IndexAny(list, space)
		if end < 0 {
			end = len(list)
		}
		url := bytes.TrimRight(list[:end], ",")
		o.asset(url)
		if list = list[end:]; len(url) == end {
			_, list, _ = bytes.Cut(list, []byte(","))
		}
	}
}

// StyleURLs returns the URLs that a style sheet imports or loads.
func StyleURLs(sheet []byte) (urls [][]byte) {
	if len(sheet) == 0 {
		return nil
	}
	lexer := css.NewLexer(parse.NewInputBytes(bytes.Clone(sheet)))
	var (
		rule     []byte // the at-rule whose prelude this is
		imageSet int    // brackets open since image-set(
	)
	for {
		var url []byte
		switch kind, text := lexer.Next(); kind {
		case css.ErrorToken:
			return urls
		case css.AtKeywordToken:
			rule = text
		case css.SemicolonToken, css.LeftBraceToken, css.RightBraceToken:
			rule, imageSet = nil, 0
		case css.FunctionToken:
			if imageSet > 0 || bytes.HasSuffix(bytes.ToLower(text), []byte("image-set(")) {
				imageSet++
			}
		case css.RightParenthesisToken:
			imageSet = max(0, imageSet-1)
		case css.StringToken:
			if imageSet == 1 || hasWord(rule, "@import") {
				url = text
			}
		case css.URLToken:
			if !hasWord(rule, "@namespace") {
				url = bytes.TrimSuffix(text[bytes.IndexByte(text, '(')+1:], []byte(")"))
			}
		}
		if url = bytes.Trim(url, `"'`+space); len(url) > 0 {
			urls = append(urls, cssEscape.ReplaceAllFunc(url, unescapeCSS))
		}
	}
}

var cssEscape = regexp.MustCompile(`\\(?:[[:xdigit:]]{1,6}\s?|.)`)

func unescapeCSS(escape []byte) []byte {
	if code, err := strconv.ParseUint(string(bytes.TrimSpace(escape[1:])), 16, 24); err == nil {
		return []byte(string(rune(code)))
	}
	return escape[1:]
}
