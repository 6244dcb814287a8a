package weburl

import (
	"bytes"
	"net/netip"
	"strconv"
	"strings"
)

// resolvePlain resolves the references that need only be joined to their base,
// which are nearly all: the parser takes tens of times as long to change
// nothing in them. It declines any other.
func (u URL) resolvePlain(ref []byte) (_ URL, ok bool) {
	if fragment := bytes.IndexByte(ref, '#'); fragment >= 0 {
		ref = ref[:fragment]
	}
	var head string
	switch {
	case len(ref) == 0:
		return URL{}, false
	case isAbsolute(ref):
		whole := URL{string(ref)}
		return whole, isPlain(ref) && isPlainAuthority(whole.Authority()) && whole.Path() != ""
	case u.IsZero() || ref[0] == '?' || bytes.HasPrefix(ref, []byte("//")) || bytes.IndexByte(ref, ':') >= 0:
		return URL{}, false
	case ref[0] == '/':
		head = u.Origin()
	default:
		head = u.folder()
		for _, root := u.bounds(); bytes.HasPrefix(ref, []byte("../")); ref = ref[len("../"):] {
			head = head[:max(root, strings.LastIndexByte(head[:len(head)-1], '/'))+1]
		}
		ref = bytes.TrimPrefix(ref, []byte("./"))
	}
	if !isPlain(ref) {
		return URL{}, false
	}
	joined := append(make([]byte, 0, 256), head...) // on the stack
	return URL{string(append(joined, ref...))}, true
}

// folder returns u up to the last slash of its path.
func (u URL) folder() string {
	page, _, _ := strings.Cut(u.s, "?")
	return page[:strings.LastIndexByte(page, '/')+1]
}

// isPlain reports whether the parser would leave every byte of ref as it is, and find no dot segment in it.
func isPlain(ref []byte) bool {
	last := byte('/')
	for i, c := range ref {
		switch {
		case c == '%':
			if len(ref) > i+2 && ref[i+1] == '2' && ref[i+2]|0x20 == 'e' {
				return false
			}
		case byteClass[c] == 0, c == '\'', c == '.' && last == '/':
			return false
		}
		last = c
	}
	return true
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
