package extract

import (
	"bytes"
	"net/http"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"

	"trawl/internal/coding"
	"trawl/internal/extract/jsondoc"
	"trawl/internal/extract/markup"
	"trawl/internal/weburl"
)

type format uint8

const (
	formatOther format = iota
	formatHTML
	formatXML
	formatJSON
	formatCSS
	formatText
)

// A page is a Page with its readings, each made when it is first needed.
// After a reading fails, err is set and the page seems empty.
type page struct {
	Page
	format   format
	text     []byte            // the body in UTF-8
	encoding encoding.Encoding // of the body; nil for valid UTF-8
	wants    markup.Wants
	err      error

	htmlDoc  *markup.Doc
	xmlTree  *html.Node
	jsonDoc  *jsondoc.Doc
	scripts  []*script
	scriptOf map[string]*script // by text; nil if that is not JSON
	climbed  map[*selector]*climb
	baseURL  weburl.URL
	lang     *string
	presets  presetValues
}

func newPage(in Page) *page {
	p := &page{Page: in}
	contentType := in.Header.Get("Content-Type")
	if contentType == "" {
		contentType, _, _ = strings.Cut(http.DetectContentType(bytes.TrimPrefix(in.Body, []byte("\ufeff"))), ";")
	}
	if p.format = formatOf(contentType); p.format == formatOther {
		return p
	}
	p.text, p.encoding = coding.TextFrom(contentType, in.Body)
	switch start := bytes.TrimLeft(p.text, " \t\r\n"); {
	case len(start) == 0:
		if p.format != formatHTML {
			p.format = formatText
		}
	case (p.format == formatHTML || p.format == formatText) && (start[0] == '{' || start[0] == '['):
		// Many APIs label their JSON as something else.
		if doc, err := jsondoc.Parse(p.text); err == nil {
			p.format, p.jsonDoc = formatJSON, doc
		}
	case p.format == formatText && start[0] == '<' && in.Header.Get("Content-Type") == "":
		p.format = formatHTML
	}
	return p
}

func formatOf(contentType string) format {
	media, _, _ := strings.Cut(contentType, ";")
	switch media = strings.ToLower(strings.TrimSpace(media)); {
	case media == "text/html", media == "application/xhtml+xml":
		return formatHTML
	case media == "text/css":
		return formatCSS
	case strings.HasSuffix(media, "/json"), strings.HasSuffix(media, "+json"), strings.HasSuffix(media, "-json"):
		return formatJSON
	case strings.HasSuffix(media, "xml") && !strings.HasPrefix(media, "image/"):
		return formatXML
	case strings.HasPrefix(media, "text/"), strings.HasSuffix(media, "javascript"):
		return formatText
	}
	return formatOther
}

func (p *page) isMarkup() bool { return p.format == formatHTML || p.format == formatXML }

func (p *page) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *page) close() {
	if p.htmlDoc != nil {
		p.htmlDoc.Close()
	}
	if p.jsonDoc != nil {
		p.jsonDoc.Close()
	}
	for _, s := range p.scripts {
		s.Close()
	}
}

// html returns the lexed page, or nil if it is not HTML.
func (p *page) html() *markup.Doc {
	if p.format == formatHTML && p.htmlDoc == nil && p.err == nil {
		p.htmlDoc, p.err = markup.Read(p.text, p.wants)
	}
	return p.htmlDoc
}

var noOutline markup.Outline

// outline returns what an HTML page says of itself. For any other page it is empty.
func (p *page) outline() *markup.Outline {
	if doc := p.html(); doc != nil {
		return &doc.Outline
	}
	return &noOutline
}

// tree returns the whole tree, or nil if the page is neither HTML nor XML.
func (p *page) tree() *html.Node {
	if doc := p.html(); doc != nil {
		tree, err := doc.Tree()
		p.fail(err)
		return tree
	}
	if p.format == formatXML && p.xmlTree == nil && p.err == nil {
		p.xmlTree, p.err = markup.ParseXML(p.text)
	}
	return p.xmlTree
}

// json returns the root of a JSON page, or the zero Node.
func (p *page) json() jsondoc.Node {
	if p.format == formatJSON && p.jsonDoc == nil && p.err == nil {
		p.jsonDoc, p.err = jsondoc.Parse(p.text)
	}
	if p.jsonDoc == nil {
		return jsondoc.Node{}
	}
	return p.jsonDoc.Root()
}

// A script is JSON that is embedded in a page.
type script struct {
	*jsondoc.Doc
	isJSONLD bool
	isRead   bool // a path found something in it
	isTaken  bool // a field holds all of it
}

// script returns the JSON in an element's or attribute's text, or nil.
func (p *page) script(text string) *script {
	s, known := p.scriptOf[text]
	if !known {
		if doc := jsondoc.ParseEmbedded([]byte(text)); doc != nil {
			s = &script{Doc: doc}
			p.scripts = append(p.scripts, s)
		}
		if p.scriptOf == nil {
			p.scriptOf = map[string]*script{}
		}
		p.scriptOf[text] = s
	}
	return s
}

// resolve returns the URL that a reference on the page stands for.
func (p *page) resolve(ref []byte) (weburl.URL, error) {
	if p.encoding != nil && p.format == formatHTML {
		ref = weburl.EncodeQuery(ref, p.encoding)
	}
	return resolver.Resolve(p.base(), ref)
}

// base returns the URL that the page's links are relative to.
func (p *page) base() weburl.URL {
	if p.baseURL.IsZero() {
		p.baseURL = p.URL
		if href := p.outline().Base; href != nil {
			if base, err := resolver.Resolve(p.URL, href); err == nil {
				p.baseURL = base
			}
		}
	}
	return p.baseURL
}
