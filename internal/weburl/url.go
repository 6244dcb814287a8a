// Package weburl holds http and https URLs: it resolves them as a browser
// does, and gives the forms in which they are sent, compared and ordered.
package weburl

import (
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// URL is an absolute http or https URL with no fragment and no user name or
// password. It is immutable and comparable. The zero URL stands for none, and
// all its parts are empty.
type URL struct{ s string }

// Stored returns the URL whose String is s. It checks nothing, so s must have
// come from String or Canonical, never from a user or a page.
func Stored(s string) URL { return URL{s} }

// IsZero reports whether u is the zero URL.
func (u URL) IsZero() bool { return u.s == "" }

// String returns the form that is sent.
func (u URL) String() string { return u.s }

// MarshalText implements encoding.TextMarshaler.
func (u URL) MarshalText() ([]byte, error) { return []byte(u.s), nil }

// UnmarshalText implements encoding.TextUnmarshaler. No text is the zero URL.
func (u *URL) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*u = URL{}
		return nil
	}
	*u, err = Parse(string(text))
	return err
}

// bounds returns where the host and the path start.
func (u URL) bounds() (host, path int) {
	colon := strings.IndexByte(u.s, ':')
	if colon < 0 {
		return 0, 0
	}
	host = min(colon+len("://"), len(u.s))
	slash := strings.IndexByte(u.s[host:], '/')
	if slash < 0 {
		return host, len(u.s)
	}
	return host, host + slash
}

// Scheme returns "http" or "https".
func (u URL) Scheme() string {
	scheme, _, _ := strings.Cut(u.s, ":")
	return scheme
}

// Authority returns the host, and the port unless it is the scheme's default,
// as in a Host header.
func (u URL) Authority() string {
	host, path := u.bounds()
	return u.s[host:path]
}

func (u URL) hostPort() (host, port string) {
	a := u.Authority()
	if i := strings.LastIndexByte(a, ':'); i > strings.LastIndexByte(a, ']') {
		return a[:i], a[i+1:]
	}
	if u.Scheme() == "https" {
		return a, "443"
	}
	return a, "80"
}

// Host returns the lower-case ASCII host name or IP address, with no port and
// no brackets.
func (u URL) Host() string {
	host, _ := u.hostPort()
	return strings.Trim(host, "[]")
}

// Origin returns the scheme and authority, as in "https://example.com:8443".
func (u URL) Origin() string {
	_, path := u.bounds()
	return u.s[:path]
}

// RequestURI returns the path and the query.
func (u URL) RequestURI() string {
	_, path := u.bounds()
	return u.s[path:]
}

// Path returns the path, still percent-encoded.
func (u URL) Path() string {
	path, _, _ := strings.Cut(u.RequestURI(), "?")
	return path
}

// Query returns what follows the question mark, still percent-encoded.
func (u URL) Query() string {
	_, query, _ := strings.Cut(u.s, "?")
	return query
}

// Site returns the registrable domain, or the IP address. Only ICANN's section
// of the public suffix list counts, so that the subdomains of one hosting
// service are one site.
func (u URL) Site() string {
	host := u.Host()
	if isIP(host) {
		return host
	}
	host = strings.TrimRight(host, ".")
	suffix, icann := publicsuffix.PublicSuffix(host)
	for !icann {
		_, parent, ok := strings.Cut(suffix, ".")
		if !ok {
			break
		}
		suffix, icann = publicsuffix.PublicSuffix(parent)
	}
	name := strings.TrimSuffix(host[:len(host)-len(suffix)], ".")
	return host[strings.LastIndexByte(name, '.')+1:]
}

func isIP(host string) bool {
	// The first test spares names the allocation of a parse error.
	if host == "" || host[len(host)-1] > '9' && !strings.Contains(host, ":") {
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}
