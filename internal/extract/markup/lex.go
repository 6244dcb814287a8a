package markup

import (
	"bytes"
	"slices"

	"github.com/tdewolff/parse/v2"
	lexer "github.com/tdewolff/parse/v2/html"
)

// maxAttributes is how many attributes of a tag are cheap to search one by one.
const maxAttributes = 256

// A scan is one pass of the lexer over a page. Its methods report false at
// markup that the lexer and the tree builder may read differently.
type scan struct {
	*Doc
	in    *parse.Input
	lexer *lexer.Lexer
	tag   tag

	// Start tags less end tags: at least as many as are really open.
	foreign, templates, tables int

	inAnchor    bool
	anchor      int // the open anchor's place in Links, or -1
	anchorStart int
}

// lex fills the outline and runs the searches. It reports false if that takes the tree.
func (d *Doc) lex() bool {
	if bytes.IndexByte(d.text, 0) >= 0 {
		return false
	}
	d.scratch = append(append(d.scratch[:0], d.text...), 0) // with room for the lexer's end mark
	in := parse.NewInputBytes(d.scratch[:len(d.text)])
	s := scan{Doc: d, in: in, lexer: lexer.NewLexer(in), anchor: -1}
	for {
		start := in.Offset()
		if in.Peek(0) != '<' {
			text := bytes.IndexByte(d.text[start:], '<')
			if text < 0 {
				d.addText(d.text[start:])
				s.closeAnchor(len(d.text))
				return true
			}
			d.addText(d.text[start:][:text])
			start += text
			s.skip(text)
		}
		if !s.token(start) {
			return false
		}
	}
}

func (s *scan) skip(n int) {
	s.in.Move(n)
	s.in.Skip()
}

func (s *scan) token(start int) bool {
	island := s.maskIsland(start)
	kind, data := s.lexer.Next()
	switch kind {
	case lexer.StartTagToken:
		s.tag.name = s.lexer.Text()
		copy(s.tag.name, island)
		return s.startTag(start)
	case lexer.EndTagToken:
		return s.endTag(start, s.lexer.Text())
	case lexer.CommentToken:
		return !bytes.HasPrefix(data, []byte("<!-->")) && !bytes.HasPrefix(data, []byte("<!--->"))
	case lexer.TextToken: // a CDATA section, which outside SVG ends at the first >, or a stray <
		return !bytes.HasPrefix(data, []byte("<![")) || bytes.IndexByte(data, '>') == len(data)-1
	}
	return true
}

// maskIsland hides the name of an svg, math or xml element, which the lexer would
// return as one token with the links inside it. It returns what to put back.
func (s *scan) maskIsland(start int) string {
	name := s.scratch[start+1:]
	var island string
	switch name[0] | 0x20 {
	case 's':
		island = "svg"
	case 'm':
		island = "math"
	case 'x':
		island = "xml"
	default:
		return ""
	}
	if len(name) <= len(island) || name[1]|0x20 != island[1] || !parse.EqualFold(name[:len(island)], []byte(island)) {
		return ""
	}
	name[0] = 'q'
	return island
}

func (s *scan) startTag(start int) bool {
	t := &s.tag
	t.attrs, t.raw = t.attrs[:0], nil
	kind, _ := s.lexer.Next()
	for ; kind == lexer.AttributeToken; kind, _ = s.lexer.Next() {
		key := s.lexer.AttrKey()
		if len(key) == 0 || hasSlash(key) || len(t.attrs) == maxAttributes {
			return false
		}
		t.attrs = append(t.attrs, attribute{key, s.lexer.AttrVal()})
	}
	if kind == lexer.ErrorToken { // the page ends inside the tag, which then does not count
		return true
	}
	selfClosed := kind == lexer.StartTagVoidToken
	if hasSlash(t.name) || isRaw(t.name) && !s.rawText(selfClosed) {
		return false
	}
	if s.foreign+s.templates > 0 && speaksForPage(t) {
		return false
	}
	for i := range s.searches {
		s.searches[i].startTag(s)
	}
	switch string(t.name) {
	case "a":
		s.openAnchor(start)
		return true
	case "svg", "math":
		if !selfClosed {
			s.foreign++
		}
	case "template":
		s.templates++
	case "table":
		s.tables++
	case "col": // first in a template, it makes the parser drop what follows
		if s.templates > 0 {
			return false
		}
	case "frameset", "frame", "plaintext", "image": // the last is renamed img, but not in SVG
		return false
	}
	s.add(t)
	return true
}

// hasSlash avoids bytes.IndexByte, whose call costs more than a short name's loop.
func hasSlash(name []byte) bool { return slices.Contains(name, '/') }

// rawText moves to the end tag of the raw text element that has just started.
func (s *scan) rawText(selfClosed bool) bool {
	rest := s.text[s.in.Offset():]
	raw := rest[:endOfRaw(rest, s.tag.name)]
	s.tag.raw = raw
	s.skip(len(raw))
	if s.foreign > 0 { // in SVG, these elements hold markup
		return !selfClosed && !bytes.ContainsAny(raw, "<&")
	}
	// After "<!--" and "<script", a script's first end tag does not end it.
	_, comment, _ := bytes.Cut(raw, []byte("<!--"))
	return !bytes.Contains(bytes.ToLower(comment), []byte("<script"))
}

// endOfRaw returns the place of the first end tag with the given name, or the end of text.
func endOfRaw(text, name []byte) int {
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte("</"))
		at += i + 2
		end := at + len(name)
		if i < 0 || end >= len(text) {
			return len(text)
		}
		if c := text[end]; parse.EqualFold(text[at:end], name) && (c == '>' || c == '/' || parse.IsWhitespace(c)) {
			return at - 2
		}
	}
}

func (s *scan) endTag(start int, name []byte) bool {
	for _, c := range name {
		if c <= ' ' || c == '/' { // it has attributes
			return false
		}
	}
	for i := range s.searches {
		s.searches[i].endTag(start, name)
	}
	switch string(name) {
	case "a":
		s.closeAnchor(start)
	case "svg", "math":
		s.foreign = max(0, s.foreign-1)
	case "template":
		s.templates = max(0, s.templates-1)
	case "table":
		s.tables = max(0, s.tables-1)
	}
	return true
}

func (s *scan) openAnchor(start int) {
	s.closeAnchor(start)
	links := len(s.Links)
	s.add(&s.tag)
	s.inAnchor = true
	if len(s.Links) > links {
		s.anchor, s.anchorStart = links, s.in.Offset()
	}
}

func (s *scan) closeAnchor(end int) {
	if s.anchor >= 0 {
		s.Links[s.anchor].content = s.text[s.anchorStart:end]
	}
	s.inAnchor, s.anchor = false, -1
}
