package web

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

const (
	// Go's resolver does not give a record's own lifetime.
	dnsLifetime = 5 * time.Minute
	dnsEntries  = 1 << 15
	dnsTimeout  = 20 * time.Second

	// A server that has not accepted by connectTimeout is down or overloaded.
	// While there is another address to try, patience is shorter.
	connectTimeout  = 15 * time.Second
	fallbackTimeout = 4 * time.Second
)

// Resolver looks up a host's addresses. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Dialer opens connections. *net.Dialer is one.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

type dnsEntry struct {
	addrs   []netip.Addr
	expires time.Time
}

var guardian = ssrf.New()

// Dial connects to a host:port over TCP. Unless allowPrivate, it refuses every
// address that is not public, with ErrPrivateAddress. The address that is
// checked is the one dialled, so a second DNS answer cannot change it.
func (c *Client) Dial(ctx context.Context, address string, allowPrivate bool) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := c.lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(addrs, holdsCredentials) {
		reason := fmt.Sprintf("%v: %s is not public, and no spec may open a link-local or metadata address", ErrPrivateAddress, host)
		return nil, &Error{Permanent, reason, ErrPrivateAddress}
	}
	if !allowPrivate {
		if addrs = slices.DeleteFunc(slices.Clone(addrs), isPrivate); len(addrs) == 0 {
			return nil, refuse(host)
		}
	}
	last := len(addrs) - 1
	for _, addr := range addrs[:last] {
		if conn, err := c.connect(ctx, addr, port, fallbackTimeout); err == nil {
			return conn, nil
		}
	}
	return c.connect(ctx, addrs[last], port, connectTimeout)
}

func (c *Client) connect(ctx context.Context, addr netip.Addr, port string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return c.config.Dialer.DialContext(ctx, "tcp", net.JoinHostPort(addr.String(), port))
}

// checkProxied stands in for Dial's check when a proxy will connect for us. The
// proxy may pick any of the addresses, so all must be public. A name that only
// the proxy can resolve passes, unless it is plainly a local one.
func (c *Client) checkProxied(ctx context.Context, host string) error {
	addrs, err := c.lookup(ctx, host)
	if slices.ContainsFunc(addrs, isPrivate) || err != nil && isLocalName(host) {
		return refuse(host)
	}
	return nil
}

func isLocalName(host string) bool {
	host = strings.TrimRight(host, ".")
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa"}, host[dot+1:])
}

func isPrivate(addr netip.Addr) bool {
	if ssrf.IPv6NAT64Prefix.Contains(addr) { // how an IPv6-only network reaches IPv4
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return guardian.SafeAddr(addr.Unmap()) != nil
}

// holdsCredentials reports whether a cloud may hand out the machine's keys at addr. Naming it in a spec
// is not enough, since a spec can come through the API from someone who must not have them.
func holdsCredentials(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return addr.IsLinkLocalUnicast() || slices.Contains([]string{"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200"}, addr.String())
}

func refuse(host string) *Error {
	return &Error{Permanent, fmt.Sprintf("%v: %s is not public; name it in the spec to crawl it", ErrPrivateAddress, host), ErrPrivateAddress}
}

// lookup returns at least one address of host, in a slice that is shared.
func (c *Client) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}, nil
	}
	if e, ok := c.dns.Get(host); ok && time.Now().Before(e.expires) {
		return e.addrs, nil
	}
	// The lookup outlives this caller, because others may be waiting for it.
	done := c.lookups.DoChan(host, func() (any, error) { return c.resolve(context.WithoutCancel(ctx), host) })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-done:
		addrs, _ := r.Val.([]netip.Addr)
		return addrs, r.Err
	}
}

func (c *Client) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	found, err := c.config.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, &net.DNSError{Name: host, Err: "no address", IsNotFound: true}
	}
	addrs := make([]netip.Addr, len(found))
	for i, addr := range found {
		addrs[i] = addr.Unmap()
	}
	// IPv4 goes first: a missing IPv4 route fails at once, while a broken IPv6
	// one usually hangs.
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return cmp.Compare(a.BitLen(), b.BitLen()) })
	c.dns.Add(host, dnsEntry{addrs, time.Now().Add(dnsLifetime)})
	return addrs, nil
}
