package weburl

import (
	"fmt"
	"slices"
	"strings"
)

// hostEnd ends the host in a key. It sorts before any byte of a host, so a
// domain's own pages come before its subdomains'.
const hostEnd = " "

// Key returns u's Webtable row key, as in "com.example.www https:443/a?b".
// An IP address is not reversed. URLs share a key exactly when they share a
// canonical form, and the key of a path's prefix is a prefix of the path's key.
func (u URL) Key() string {
	host, port := u.hostPort()
	return reverseHost(host) + hostEnd + u.Scheme() + ":" + port + NormalizeEscapes(u.RequestURI())
}

// FromKey returns the canonical URL whose Key is key.
func FromKey(key string) (URL, error) {
	host, rest, _ := strings.Cut(key, hostEnd)
	scheme, rest, _ := strings.Cut(rest, ":")
	port, uri, ok := strings.Cut(rest, "/")
	if !ok || host == "" || scheme != "http" && scheme != "https" {
		return URL{}, fmt.Errorf("%q is not a row key", key)
	}
	u := URL{scheme + "://" + reverseHost(host)}
	if _, usual := u.hostPort(); port != usual {
		u.s += ":" + port
	}
	return URL{u.s + "/" + uri}, nil
}

// DomainPrefixes returns, in key order, the prefixes of the keys of a domain
// and of its subdomains. It returns none for a text that names no host.
func DomainPrefixes(domain string) []string {
	if isIP(domain) && strings.Contains(domain, ":") {
		domain = "[" + domain + "]"
	}
	u, err := ParseTyped(domain)
	if err != nil {
		return nil
	}
	host, _ := u.hostPort()
	if isIP(u.Host()) {
		return []string{host + hostEnd}
	}
	host = reverseHost(host)
	return []string{host + hostEnd, host + "."}
}

func reverseHost(host string) string {
	if isIP(host) {
		return host
	}
	labels := strings.Split(host, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}
