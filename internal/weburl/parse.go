package weburl

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxInput bounds the parser's work on inline data and the like. It is far
// above MaxLength, so that a merely long URL is recorded with its reason.
const maxInput = 64 << 10

// Why a text is not a URL. None of these quotes the text, which may hold a secret.
var (
	ErrInvalid     = errors.New("not a valid URL")
	ErrScheme      = errors.New("not an http or https URL")
	ErrCredentials = errors.New("a URL must not hold a user name or password; put them in an identity's headers, under identities")
	errTooLong     = fmt.Errorf("%w: longer than %d bytes", ErrInvalid, maxInput)
)

var parser = whatwg.NewParser(
	whatwg.WithPreParseHostFunc(maskHost),
	whatwg.WithPostParseHostFunc(unmaskHost),
	whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')), // newer than the library
)

// Parse reads an absolute URL by the WHATWG URL Standard. It drops the
// fragment, and any user name and password.
func Parse(s string) (URL, error) { return URL{}.Resolve(s) }

// Resolve returns the URL that ref stands for on a page whose base is u.
func (u URL) Resolve(ref string) (URL, error) {
	if len(ref) > maxInput {
		return URL{}, errTooLong
	}
	if plain, ok := u.resolvePlain([]byte(ref)); ok {
		return plain, nil
	}
	return u.resolveFully(ref)
}

func (u URL) resolveFully(ref string) (URL, error) {
	if u.IsZero() || isAbsolute(ref) {
		return fromParsed(parse(nil, ref))
	}
	base, err := parse(nil, u.s)
	if err != nil {
		return URL{}, err
	}
	return fromParsed(parse(base, ref))
}

// isAbsolute reports whether ref plainly needs no base.
func isAbsolute[T string | []byte](ref T) bool {
	return len(ref) > 7 && (string(ref[:7]) == "http://" || string(ref[:8]) == "https://")
}

func parse(base *whatwg.Url, ref string) (*whatwg.Url, error) {
	p, err := parser.BasicParser(ref, base, nil, whatwg.NoState)
	switch {
	case err != nil:
		return nil, ErrInvalid
	case p.Scheme() != "http" && p.Scheme() != "https":
		return nil, ErrScheme
	}
	return p, nil
}

func fromParsed(p *whatwg.Url, err error) (URL, error) {
	if err != nil {
		return URL{}, err
	}
	if hasCredentials(p) {
		p.SetUsername("")
		p.SetPassword("")
	}
	return URL{p.Href(true)}, nil
}

func hasCredentials(p *whatwg.Url) bool { return p.Username() != "" || p.Password() != "" }

var (
	schemePrefix   = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+-]*:`)
	hostPortPrefix = regexp.MustCompile(`^[^:/]+:\d+($|[/?#])`)
	// A scheme whose colon is missing would otherwise be taken for the host.
	mistypedPrefix = regexp.MustCompile(`^(?i)https?[;./]/`)
)

// ParseTyped reads a URL as a person types it: with no scheme it is https, or
// http for a loopback host. Unlike Parse, it refuses a user name or password,
// and punctuation in a host's name.
func ParseTyped(s string) (URL, error) {
	s = strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if isAbsolute(s) || schemePrefix.MatchString(s) && !hostPortPrefix.MatchString(s) {
		return parseStrictly(s)
	}
	s = strings.TrimPrefix(s, "//")
	if s == "" || strings.ContainsAny(s[:1], `/\.`) || mistypedPrefix.MatchString(s) {
		return URL{}, ErrInvalid
	}
	u, err := parseStrictly("https://" + s)
	if err == nil && isLoopback(u.Host()) {
		return Parse("http://" + s)
	}
	return u, err
}

func parseStrictly(s string) (URL, error) {
	if len(s) > maxInput {
		return URL{}, errTooLong
	}
	if plain, ok := (URL{}).resolvePlain([]byte(s)); ok {
		return plain, nil
	}
	p, err := parse(nil, s)
	switch {
	case err != nil:
		return URL{}, err
	case hasCredentials(p):
		return URL{}, ErrCredentials
	case strings.ContainsAny(p.Hostname(), "!\"$&'()*+,;=`{}~"): // the Standard allows these, but no DNS name has them
		return URL{}, ErrInvalid
	}
	return fromParsed(p, nil)
}

func isLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().IsLoopback()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
