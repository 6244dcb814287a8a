package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	// redacted needs no escaping in a URL, a header, JSON or HTML.
	redacted = "REDACTED"
	// minSecret is the shortest value that is redacted. A shorter one, such as a
	// country code, is no secret, and would match ordinary text.
	minSecret = 6
	// minToken is the same for a part of a value: longer than the names around it.
	minToken = 16
)

// secrets are the spellings in which a server might echo a secret, longest first.
type secrets []string

func (s *secrets) add(secret string) {
	if len(secret) < minSecret {
		return
	}
	// Of "Bearer TOKEN" or "a=1; session=TOKEN", a server echoes only the token.
	for _, part := range strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune(" ;=", r) }) {
		if len(part) >= minToken && part != secret {
			s.add(part)
		}
	}
	quoted, _ := json.Marshal(secret) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	inQuery := url.QueryEscape(secret)
	*s = append(*s,
		secret, html.EscapeString(secret),
		inQuery, lowerEscapes(inQuery), url.QueryEscape(inQuery), url.PathEscape(secret),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`))
	slices.SortFunc(*s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	*s = slices.Compact(*s)
}

func lowerEscapes(s string) string {
	parts := strings.Split(s, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToLower(parts[i][:2]) + parts[i][2:]
	}
	return strings.Join(parts, "%")
}

func (s secrets) redact(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

func (s secrets) redactHeader(header http.Header) {
	for _, values := range header {
		for i, v := range values {
			values[i] = s.redact(v)
		}
	}
}

// redactor reads src with the secrets replaced.
type redactor struct {
	src     io.Reader
	secrets secrets
	found   bool

	buf   []byte
	ready []byte // redacted, and not yet read
	held  []byte // may be the start of a secret
	err   error
}

func (r *redactor) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.fill()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *redactor) fill() {
	const chunk = 8 << 10
	longest := len(r.secrets[0])
	if r.buf == nil {
		r.buf = make([]byte, longest+chunk)
	}
	n := copy(r.buf, r.held)
	read, err := r.src.Read(r.buf[n:])
	text := r.buf[:n+read]
	r.err = err

	// A secret that starts before decided lies wholly in text.
	decided := len(text)
	if err == nil {
		decided = max(len(text)-longest+1, 0)
	}
	var out []byte
	for {
		at, length := r.secrets.first(text)
		if at < 0 || at >= decided {
			break
		}
		r.found = true
		out = append(append(out, text[:at]...), redacted...)
		text, decided = text[at+length:], max(decided-at-length, 0)
	}
	r.ready, r.held = text[:decided], text[decided:]
	if out != nil {
		r.ready = append(out, r.ready...)
	}
}

// first returns the place and length of the first secret in text, or -1.
func (s secrets) first(text []byte) (at, length int) {
	at = -1
	for _, secret := range s {
		if at >= 0 {
			text = text[:min(at+len(secret), len(text))]
		}
		if i := bytes.Index(text, []byte(secret)); i >= 0 && (at < 0 || i < at) {
			at, length = i, len(secret)
		}
	}
	return at, length
}
