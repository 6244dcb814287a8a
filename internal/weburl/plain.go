package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// resolvePlain resolves the references that need only be joined to their base,
// which are nearly all: the parser takes tens of times as long to change
// nothing in them. It declines any other.
func (u URL) resolvePlain(ref string) (_ URL, ok bool) {
	ref, _, _ = strings.Cut(ref, "#")
	if ref == "" || !hasPlainBytes(ref) {
		return URL{}, false
	}
	var head string
	switch {
	case isAbsolute(ref):
		whole := URL{ref}
		return whole, isPlainAuthority(whole.Authority()) && whole.Path() != "" && !mayHaveDotSegment(whole.Path())
	case u.IsZero() || ref[0] == '?' || strings.HasPrefix(ref, "//") || strings.Contains(ref, ":"):
		return URL{}, false
	case ref[0] == '/':
		head = u.Origin()
	default:
		head = u.folder()
		for ; strings.HasPrefix(ref, "../"); ref = ref[len("../"):] {
			if len(head) > len(u.Origin())+1 {
				head = URL{head[:len(head)-1]}.folder()
			}
		}
		ref = strings.TrimPrefix(ref, "./")
	}
	if mayHaveDotSegment(ref) {
		return URL{}, false
	}
	return URL{head + ref}, true
}

// folder returns u up to the last slash of its path.
func (u URL) folder() string {
	return u.s[:len(u.Origin())+strings.LastIndexByte(u.Path(), '/')+1]
}

// hasPlainBytes reports whether the parser would leave every byte of s as it is.
func hasPlainBytes(s string) bool {
	for _, c := range []byte(s) {
		if byteClass[c] == 0 && c != '%' || c == '\'' {
			return false
		}
	}
	return true
}

func mayHaveDotSegment(path string) bool {
	return strings.HasPrefix(path, ".") || strings.Contains(path, "/.") || strings.Contains(path, "%2e") || strings.Contains(path, "%2E")
}

func isPlainAuthority(authority string) bool {
	host, port, hasPort := strings.Cut(authority, ":")
	if hasPort {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' || n == 80 || n == 443 {
			return false
		}
	}
	if strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
		return false
	}
	// A last label that starts with a digit may be a number, in one of many spellings.
	if last := host[strings.LastIndexByte(host, '.')+1:]; last != "" && last[0] >= 'a' {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}
