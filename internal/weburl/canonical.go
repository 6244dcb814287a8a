package weburl

import (
	"net/url"
	"strconv"
	"strings"
)

// Canonical returns the form that is hashed: u with its escapes normalised.
// It is itself a URL, and its own canonical form. Stored record ids depend on
// it, so a change here is a change of the stores' format.
func (u URL) Canonical() string {
	uri := u.RequestURI()
	if normal := NormalizeEscapes(uri); normal != uri {
		return u.Origin() + normal
	}
	return u.s
}

// The classes of RFC 3986, section 2. Any other byte must be escaped.
const (
	unreserved = iota + 1
	reserved
)

var byteClass = func() (class [256]uint8) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~" {
		class[c] = unreserved
	}
	for _, c := range ":/?#[]@!$&'()*+,;=" {
		class[c] = reserved
	}
	return class
}()

// NormalizeEscapes gives all equivalent spellings of a path or query one form
// (RFC 3986, 6.2.2): unreserved characters bare, reserved ones as they came,
// and every other byte, a stray percent sign too, as an upper-case escape.
func NormalizeEscapes(s string) string {
	const hex = "0123456789ABCDEF"
	i := 0
	for i < len(s) && byteClass[s[i]] != 0 {
		i++
	}
	if i == len(s) {
		return s
	}
	out := append(make([]byte, 0, len(s)+8), s[:i]...)
	for ; i < len(s); i++ {
		c := s[i]
		bare := byteClass[c] != 0
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
				bare = byteClass[c] == unreserved
			}
		}
		if bare {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(out)
}

// StripParams returns u without the query parameters whose names match one of
// the globs, in which * stands for any text. The rest keep their order and spelling.
func (u URL) StripParams(globs []string) URL {
	if len(globs) == 0 {
		return u
	}
	return u.DropParams(func(name string) bool {
		for _, glob := range globs {
			if MatchGlob(glob, name) {
				return true
			}
		}
		return false
	})
}

// DropParams returns u without the query parameters for whose decoded names
// drop is true.
func (u URL) DropParams(drop func(name string) bool) URL {
	page, query, _ := strings.Cut(u.s, "?")
	if query == "" {
		return u
	}
	kept := make([]string, 0, 16)
	dropped := false
	for param := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(param, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		if drop(name) {
			dropped = true
		} else if param != "" {
			kept = append(kept, param)
		}
	}
	switch {
	case !dropped:
		return u
	case len(kept) == 0:
		return URL{page}
	}
	return URL{page + "?" + strings.Join(kept, "&")}
}

// MatchGlob reports whether all of s matches glob, in which * stands for any
// text. It never backtracks: the earliest match of each piece is always right.
func MatchGlob(glob, s string) bool {
	piece, glob, wild := strings.Cut(glob, "*")
	s, ok := strings.CutPrefix(s, piece)
	if !wild {
		return ok && s == ""
	}
	for ok {
		if piece, glob, wild = strings.Cut(glob, "*"); !wild {
			return strings.HasSuffix(s, piece)
		}
		_, s, ok = strings.Cut(s, piece)
	}
	return false
}
