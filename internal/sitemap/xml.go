package sitemap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/weburl"
)

const (
	// maxDepth bounds the elements that are tracked. URLs lie within four
	// levels; only articles inside feeds go deeper.
	maxDepth = 64
	// maxText bounds the text gathered for one URL, with its indentation.
	maxText = 4 * weburl.MaxLength
)

// element is an open XML element.
type element struct {
	prefix, name string
	base         weburl.URL // with xml:base applied
	holds        rank       // how good a URL its text would be
}

// rank orders the places where an entry may give its URL.
type rank int

const (
	notURL   rank = iota
	fallback      // a guid, a link to another format, or text where loc belongs
	proper
)

// xmlReader walks a document with the HTML tokenizer, because an XML decoder
// stops at the bare ampersands and control characters that real feeds hold.
// It also never expands a document's own entities.
type xmlReader struct {
	tokens *html.Tokenizer
	base   weburl.URL
	open   []element
	rooted bool
	entry  int    // depth of the open entry, or 0
	text   []byte // of the innermost element, if it may hold a URL
	url    weburl.URL
	rank   rank // of url
}

func readXML(src io.Reader, base weburl.URL, yield func(Link) bool) error {
	r := xmlReader{tokens: html.NewTokenizer(src), base: base}
	r.tokens.AllowCDATA(true)
	r.tokens.SetMaxBuf(maxToken)
	for {
		kind := r.tokens.Next()
		switch kind {
		case html.ErrorToken:
			return r.finish()
		case html.TextToken:
			r.addText()
		case html.StartTagToken, html.SelfClosingTagToken:
			r.tokens.NextIsNotRawText()
			r.start(kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			if link, ok := r.end(); ok && !yield(link) {
				return nil
			}
		default:
		}
	}
}

func (r *xmlReader) finish() error {
	switch err := r.tokens.Err(); {
	case errors.Is(err, html.ErrBufferExceeded):
		return fmt.Errorf("a tag or text is longer than %d bytes", maxToken)
	case !errors.Is(err, io.EOF):
		return err
	case !r.rooted:
		return ErrFormat
	case len(r.open) > 0:
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (r *xmlReader) tagName() (prefix, name string, hasAttr bool) {
	tag, hasAttr := r.tokens.TagName()
	prefix, name, ok := strings.Cut(string(tag), ":")
	if !ok {
		return "", prefix, hasAttr
	}
	return prefix, name, hasAttr
}

// entryNames gives, for each root element, the element that holds one URL.
var entryNames = map[string]string{
	"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry",
}

func (r *xmlReader) start(empty bool) {
	e := element{base: r.base}
	var hasAttr bool
	e.prefix, e.name, hasAttr = r.tagName()
	depth := len(r.open)
	if depth == maxDepth || depth == 0 && entryNames[e.name] == "" {
		return
	}
	r.rooted = true
	if depth > 0 {
		e.base = r.open[depth-1].base
	}
	var attrs attributes
	if hasAttr {
		attrs = readAttributes(r.tokens)
		if base, err := e.base.Resolve(attrs.base); attrs.base != "" && err == nil {
			e.base = base
		}
	}
	switch {
	case r.entry == 0 && depth > 0 && e.name == entryNames[r.open[0].name] && !empty:
		r.entry, r.rank = depth+1, notURL
		if e.name == "url" || e.name == "sitemap" {
			e.holds = fallback
		}
	case r.entry > 0 && depth == r.entry:
		e.holds = r.child(e, attrs)
	}
	r.text = r.text[:0]
	if !empty {
		r.open = append(r.open, e)
	}
}

// child judges an element directly under an entry, and returns the rank of its
// text. Sharing the entry's prefix tells loc from image:loc in any namespace.
func (r *xmlReader) child(e element, attrs attributes) rank {
	entry := r.open[r.entry-1]
	own := e.prefix == entry.prefix
	switch {
	case entry.name == "url" || entry.name == "sitemap":
		if own && e.name == "loc" {
			return proper
		}
	case e.name == "link" && attrs.href == "":
		if own {
			return proper
		}
	case e.name == "link" && (attrs.rel == "" || attrs.rel == "alternate"):
		if own && (attrs.mediaType == "" || strings.Contains(attrs.mediaType, "html")) {
			r.offer(e.base, attrs.href, proper)
		} else {
			r.offer(e.base, attrs.href, fallback)
		}
	case e.name == "guid":
		return fallback
	}
	return notURL
}

// end closes the named element and any left open inside it, and returns the
// link of the entry that this ends, if any.
func (r *xmlReader) end() (Link, bool) {
	prefix, name, _ := r.tagName()
	for i, e := range slices.Backward(r.open) {
		if e.name != name || e.prefix != prefix {
			continue
		}
		base := e.base
		if e.holds == fallback {
			base = weburl.URL{} // only an absolute URL is surely one
		}
		r.offer(base, string(r.text), e.holds)
		r.text = r.text[:0]
		link := Link{URL: r.url, Sitemap: r.open[0].name == "sitemapindex"}
		if r.open = r.open[:i]; i >= r.entry {
			break
		}
		r.entry = 0
		return link, r.rank != notURL
	}
	return Link{}, false
}

// offer makes ref the entry's URL, unless the entry has one as good.
func (r *xmlReader) offer(base weburl.URL, ref string, rank rank) {
	if rank <= r.rank || len(ref) > maxText {
		return
	}
	ref = strings.TrimSpace(strings.Map(dropControl, ref))
	if ref == "" {
		return
	}
	if u, err := base.Resolve(ref); err == nil {
		r.url, r.rank = u, rank
	}
}

func dropControl(r rune) rune {
	if r < ' ' {
		return -1
	}
	return r
}

// reference matches XML's own references. HTML's rules would also turn the
// "&region=" of a carelessly written query into "®ion=".
var reference = regexp.MustCompile(`&(#\d+|#x[[:xdigit:]]+|amp|lt|gt|quot|apos);`)

func (r *xmlReader) addText() {
	if len(r.open) == 0 || r.open[len(r.open)-1].holds == notURL || len(r.text) > maxText {
		return
	}
	text, isCDATA := bytes.CutPrefix(r.tokens.Raw(), []byte("<![CDATA["))
	if isCDATA {
		text = bytes.TrimSuffix(text, []byte("]]>"))
	} else if bytes.IndexByte(text, '&') >= 0 {
		text = []byte(reference.ReplaceAllStringFunc(string(text), html.UnescapeString))
	}
	r.text = append(r.text, text...)
}

type attributes struct {
	base, href, rel, mediaType string
}

func readAttributes(tokens *html.Tokenizer) (a attributes) {
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		switch string(key) {
		case "xml:base":
			a.base = string(value)
		case "href":
			a.href = string(value)
		case "rel":
			a.rel = string(value)
		case "type":
			a.mediaType = string(value)
		}
	}
	return a
}
