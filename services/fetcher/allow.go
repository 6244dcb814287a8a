package fetcher

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"trawl/internal/weburl"
)

// An allowList holds tests for the private hosts that the operator has opened to every crawl.
type allowList []func(weburl.URL) bool

func parseAllowList(hosts []string) (list allowList, _ error) {
	for _, text := range hosts {
		test, ok := parseAllowed(strings.TrimSpace(text))
		if !ok {
			return nil, fmt.Errorf("cannot allow host %q: give a host, a host:port or a range such as 10.0.0.0/8", text)
		}
		list = append(list, test)
	}
	return list, nil
}

func parseAllowed(text string) (func(weburl.URL) bool, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		text = netip.PrefixFrom(addr, addr.BitLen()).String()
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		// Only an address in the URL counts: anyone can point a name at the range.
		return func(u weburl.URL) bool {
			addr, err := netip.ParseAddr(u.Host())
			return err == nil && prefix.Contains(addr.Unmap())
		}, true
	}
	// Parsed under both schemes, a port is either spelled out or that scheme's default.
	plain, err := weburl.Parse("http://" + text)
	secure, _ := weburl.Parse("https://" + text)
	if err != nil || strings.ContainsAny(text, "/?#@*") {
		return nil, false
	}
	if strings.LastIndexByte(text, ':') <= strings.LastIndexByte(text, ']') {
		return func(u weburl.URL) bool { return u.Host() == plain.Host() }, true
	}
	return func(u weburl.URL) bool { return u.Origin() == plain.Origin() || u.Origin() == secure.Origin() }, true
}

func (a allowList) allows(u weburl.URL) bool {
	return slices.ContainsFunc(a, func(test func(weburl.URL) bool) bool { return test(u) })
}
