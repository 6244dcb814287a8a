// Package web is the crawler's HTTP client. It makes one request at a time,
// follows no redirect, and returns the body as it came off the wire. It keeps
// requests away from private addresses, and secrets away from everything else.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	maxIdleConns        = 4096 // two each for 2,000 hosts at once
	maxIdleConnsPerHost = 64
	idleConnTimeout     = 30 * time.Second
	maxHeaderBytes      = 256 << 10 // what Chrome accepts
	tlsSessions         = 1024
)

// Config configures a Client. The zero Config uses the system's network.
type Config struct {
	Version  string // of trawl, for the User-Agent
	TempDir  string // where large bodies wait; the system's by default
	Resolver Resolver
	Dialer   Dialer
	RootCAs  *x509.CertPool
}

// Client holds what a process's sessions share: connections and DNS answers.
// It is safe for concurrent use.
type Client struct {
	config  Config
	dns     *lru.Cache[string, dnsEntry]
	lookups singleflight.Group

	mu         sync.Mutex
	transports map[route]*http.Transport
}

// route is how connections are made. Each has a pool of its own, so a request
// that may not reach a private address cannot reuse a connection to one.
type route struct {
	proxy        string
	allowPrivate bool
}

// New returns a Client.
func New(config Config) *Client {
	config.Version = cmp.Or(config.Version, "dev")
	if config.Resolver == nil {
		config.Resolver = net.DefaultResolver
	}
	if config.Dialer == nil {
		config.Dialer = &net.Dialer{}
	}
	dns, _ := lru.New[string, dnsEntry](dnsEntries) // fails only for a size below 1
	return &Client{config: config, dns: dns, transports: map[route]*http.Transport{}}
}

// Close closes the connections that are idle.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.transports {
		t.CloseIdleConnections()
	}
}

func (c *Client) transport(proxy *url.URL, allowPrivate bool) *http.Transport {
	r := route{allowPrivate: allowPrivate}
	if proxy != nil {
		r.proxy = proxy.String()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if t, ok := c.transports[r]; ok {
		return t
	}
	t := &http.Transport{
		Proxy:                  http.ProxyURL(proxy),
		OnProxyConnectResponse: checkTunnel,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			// With a proxy only the proxy is dialled, and the operator named it.
			return c.Dial(ctx, address, allowPrivate || proxy != nil)
		},
		TLSClientConfig: &tls.Config{
			RootCAs:            c.config.RootCAs,
			MinVersion:         tls.VersionTLS12,
			ClientSessionCache: tls.NewLRUClientSessionCache(tlsSessions),
		},
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		// Without pings, every request to a host would keep timing out on one dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: idleConnTimeout},
		DisableCompression:     true,
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConnsPerHost,
		IdleConnTimeout:        idleConnTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	c.transports[r] = t
	return t
}

var errProxyAuth = &Error{Transient, ErrProxy.Error() + ": it refused the credentials (407)", ErrProxy}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusProxyAuthRequired {
		return errProxyAuth
	}
	return nil
}
