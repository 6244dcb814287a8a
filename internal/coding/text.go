package coding

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	prescanLength = 1024     // where the HTML standard has a page declare its encoding
	lateMetaReach = 64 << 10 // browsers also obey a meta element later in the head
	utf8BOM       = "\xef\xbb\xbf"
)

var (
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)
	charsetMeta    = regexp.MustCompile(`(?i)<meta\s[^>]*charset[^>]*>`)
)

// Text returns body as UTF-8 with no byte order mark. The mark beats the
// header's charset, which beats the document's own declaration; an undeclared
// body is UTF-8 if it is JSON or valid as such, and otherwise windows-1252. A
// body that is already UTF-8, or whose type is not text, is not copied.
func Text(contentType string, body []byte) []byte {
	text, _ := TextFrom(contentType, body)
	return text
}

// TextFrom is Text, and also returns the encoding that it undid, or nil.
func TextFrom(contentType string, body []byte) ([]byte, encoding.Encoding) {
	media, label := splitType(contentType)
	if !isText(media) {
		return body, nil
	}
	enc, name := declared(media, label, body)
	if enc == nil && strings.HasSuffix(media, "json") {
		enc, name = unicode.UTF8, "utf-8" // RFC 8259, 8.1
	}
	if (enc == nil || name == "utf-8") && utf8.Valid(body) {
		return bytes.TrimPrefix(body, []byte(utf8BOM)), nil
	}
	if enc == nil && isHTML(media) {
		enc, _ = fromMeta(charsetMeta.Find(body[:min(len(body), lateMetaReach)]))
	}
	if enc == nil {
		enc = charmap.Windows1252
	}
	// These decoders replace what they cannot read, and never fail.
	text, _ := enc.NewDecoder().Bytes(body)
	return bytes.TrimPrefix(text, []byte(utf8BOM)), enc
}

// TextReader is Text for a stream that is known to be XML or plain text. It
// cannot look ahead, so an undeclared stream is UTF-8.
func TextReader(contentType string, body io.Reader) io.Reader {
	src := bufio.NewReader(body)
	head, err := src.Peek(prescanLength)
	_, label := splitType(contentType)
	enc, _ := declared("text/xml", label, head)
	if enc == nil {
		enc = unicode.UTF8
	}
	rest := io.Reader(src)
	if err != nil {
		rest = io.MultiReader(bytes.NewReader(head), failing{err})
	}
	return transform.NewReader(rest, unicode.BOMOverride(enc.NewDecoder()))
}

// failing repeats the error that a Peek took from its reader.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// splitType is more lenient than mime.ParseMediaType, as browsers are: a stray
// or repeated parameter does not cost the charset.
func splitType(contentType string) (media, label string) {
	contentType = strings.ToLower(contentType)
	media, _, _ = strings.Cut(contentType, ";")
	_, label, _ = strings.Cut(contentType, "charset=")
	if end := strings.IndexAny(label, ";,"); end >= 0 {
		label = label[:end]
	}
	return strings.TrimSpace(media), strings.Trim(label, `"' `)
}

func isHTML(media string) bool { return media == "" || strings.Contains(media, "html") }

func isText(media string) bool {
	return isHTML(media) || strings.HasPrefix(media, "text/") ||
		strings.HasSuffix(media, "xml") || strings.HasSuffix(media, "json") || strings.HasSuffix(media, "script")
}

// declared returns the encoding that the body or its label declares, or nil.
func declared(media, label string, body []byte) (encoding.Encoding, string) {
	if enc, name, hasBOM := charset.DetermineEncoding(bomOf(body), ""); hasBOM {
		return enc, name
	}
	if enc, name := charset.Lookup(label); enc != nil {
		return enc, name
	}
	head := body[:min(len(body), prescanLength)]
	if isHTML(media) {
		if enc, name := fromMeta(head); enc != nil {
			return enc, name
		}
	}
	// A declaration that could be read as ASCII is not UTF-16, whatever it says.
	if m := xmlDeclaration.FindSubmatch(head); m != nil {
		if enc, name := charset.Lookup(string(m[1])); !strings.HasPrefix(name, "utf-16") {
			return enc, name
		}
	}
	return nil, ""
}

// bomOf returns the bytes of body that may be a byte order mark.
func bomOf(body []byte) []byte {
	if len(body) == 0 || body[0] < utf8.RuneSelf {
		return nil
	}
	return body[:min(len(body), len(utf8BOM))]
}

// fromMeta returns the encoding that a meta element in head declares, or nil.
func fromMeta(head []byte) (encoding.Encoding, string) {
	enc, name, _ := charset.DetermineEncoding(head, "")
	// These two values are the library's guesses; it wraps a declared encoding.
	if enc == encoding.Nop || enc == encoding.Encoding(charmap.Windows1252) {
		return nil, ""
	}
	return enc, name
}

// ScanLines is a bufio.SplitFunc for lines that end in LF, CRLF or a lone CR.
func ScanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}
