// Package sitemap streams the URLs out of sitemaps (XML, index or text,
// gzipped or not) and out of RSS and Atom feeds.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"trawl/internal/coding"
	"trawl/internal/weburl"
)

const (
	// MaxSize bounds a document after unzipping, at five times the 50 MB that
	// the sitemap protocol allows.
	MaxSize = 250 << 20
	// maxToken bounds one line, tag or run of text. Feeds carry whole articles,
	// some with images inline.
	maxToken = 16 << 20
)

// ErrFormat reports a document of another kind, such as an error page.
var ErrFormat = errors.New("not a sitemap, RSS or Atom feed")

// Link is one URL that a document lists.
type Link struct {
	URL     weburl.URL
	Sitemap bool // a further sitemap, not a page
}

// Read yields the links of the document at base, in order. The body's HTTP
// content codings must be undone already. The format is told from the content,
// and contentType serves only for its charset. An entry with no http or https
// URL is passed over. An error comes last, after the links that could be read.
func Read(body io.Reader, contentType string, base weburl.URL) iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		if err := read(body, contentType, base, func(l Link) bool { return yield(l, nil) }); err != nil {
			yield(Link{}, fmt.Errorf("reading a sitemap or feed: %w", err))
		}
	}
}

func read(body io.Reader, contentType string, base weburl.URL, yield func(Link) bool) error {
	unzipped, err := coding.Gunzip(body, MaxSize)
	if err != nil {
		return err
	}
	defer unzipped.Close()
	text := bufio.NewReader(coding.TextReader(contentType, unzipped))
	// An error here comes again from the next read.
	head, _ := text.Peek(text.Size())
	if isMarkup(head) {
		return readXML(text, base, yield)
	}
	return readText(text, yield)
}

// isMarkup also accepts what a server's script printed ahead of the XML.
func isMarkup(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) || bytes.Contains(head, []byte("<?xml"))
}

func readText(text io.Reader, yield func(Link) bool) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxToken)
	lines.Split(coding.ScanLines)
	blank, listed := true, false
	for lines.Scan() {
		if lines.Err() != nil {
			break // this line may be cut short
		}
		line := bytes.TrimSpace(lines.Bytes())
		blank = blank && len(line) == 0
		if u, err := weburl.Parse(string(line)); err == nil {
			if listed = true; !yield(Link{URL: u}) {
				return nil
			}
		}
	}
	if lines.Err() == nil && !blank && !listed {
		return ErrFormat
	}
	return lines.Err()
}
