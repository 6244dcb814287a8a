package scope

import (
	"strings"

	"trawl/internal/weburl"
)

// AddSeed adds the host of a URL from seeds_file.
func (s *Scope) AddSeed(u weburl.URL) {
	s.AddFeed(u)
	s.hosts.mark(withoutWWW(u), crawled)
}

// AddFeed adds the host of a URL from feeds_file. Unlike a seed, it does not bring the host's pages into scope.
func (s *Scope) AddFeed(u weburl.URL) {
	if u.Scheme() == "http" {
		s.hosts.mark(u.Authority(), named|plain)
	} else {
		s.hosts.mark(u.Authority(), named)
	}
}

// Names reports whether the spec itself names u's host and port, which is what allows a private address.
// A domain that is written with no port stands for all of its ports, but not for its subdomains.
func (s *Scope) Names(u weburl.URL) bool {
	return s.hosts[u.Authority()]&named != 0 || s.domains[u.Authority()] || s.domains[bareHost(u)]
}

// Own reports whether the spec's secrets, headers and cookies may go to u:
// its origin is one that the spec names, or the https form of one.
func (s *Scope) Own(u weburl.URL) bool {
	if u.Scheme() == "http" {
		return s.hosts[u.Authority()]&plain != 0
	}
	return s.hosts[u.Authority()]&named != 0 || s.domains[u.Authority()]
}

// hosts says what the spec makes of each authority.
type hosts map[string]role

type role uint8

const (
	named   role = 1 << iota // exactly so
	plain                    // named with http
	crawled                  // its pages are in scope; kept under the name without www.
)

func (h hosts) mark(authority string, r role) {
	if old := h[authority]; old|r != old {
		h[strings.Clone(authority)] = old | r // or the key would pin a whole list in memory
	}
}

func (h hosts) crawls(u weburl.URL) bool { return h[withoutWWW(u)]&crawled != 0 }

func withoutWWW(u weburl.URL) string { return strings.TrimPrefix(u.Authority(), "www.") }

// twins reports whether two URLs have the same host and port, but for www. and the scheme.
func twins(a, b weburl.URL) bool { return withoutWWW(a) == withoutWWW(b) }

// bareHost returns u's authority without its port.
func bareHost(u weburl.URL) string {
	a := u.Authority()
	if i := strings.LastIndexByte(a, ':'); i > strings.LastIndexByte(a, ']') {
		return a[:i]
	}
	return a
}

// domains holds scope.domains, each with or without a port.
type domains map[string]bool

func newDomains(list []string) domains {
	d := make(domains, len(list))
	for _, name := range list {
		d[name] = true
	}
	return d
}

// cover reports whether u is on one of the domains or their subdomains.
func (d domains) cover(u weburl.URL) bool {
	for _, name := range [...]string{bareHost(u), u.Authority()} {
		for more := true; more; _, name, more = strings.Cut(name, ".") {
			if d[name] {
				return true
			}
		}
	}
	return false
}
