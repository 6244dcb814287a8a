package weburl

import (
	"bytes"
	"fmt"
	"regexp"

	"golang.org/x/text/encoding"
)

// EncodeQuery spells the query of href in the encoding of its page, as a browser does, since that is how the page's
// server will read it. The rest of a URL is always in UTF-8, and so is the query on a page in UTF-16.
func EncodeQuery(href []byte, page encoding.Encoding) []byte {
	query := bytes.IndexAny(href, "?#") // a fragment is dropped later, however it is spelled
	if query < 0 {
		return href
	}
	encoder := encoding.HTMLEscapeUnsupported(page.NewEncoder())
	if mark, _ := encoder.String("?"); mark != "?" {
		return href
	}
	return append(href[:query:query], nonASCII.ReplaceAllFunc(href[query:], func(text []byte) (escaped []byte) {
		encoded, _ := encoder.Bytes(text) // what the encoding lacks becomes &#NUMBER;
		for _, c := range encoded {
			if byteClass[c] == unreserved {
				escaped = append(escaped, c)
			} else {
				escaped = fmt.Appendf(escaped, "%%%02X", c)
			}
		}
		return escaped
	})...)
}

var nonASCII = regexp.MustCompile(`[^\x00-\x7f]+`)
