package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"trawl/internal/weburl"
)

// publicAddr is where the fake network's hosts live. Nothing is ever sent to it.
const publicAddr = "93.184.216.34"

// network is a Resolver and a Dialer that lead every address to one server,
// through memory.
type network struct {
	conns chan net.Conn
	hosts map[string]string // addresses by name; any other name has publicAddr

	mu              sync.Mutex
	lookups, dialed []string
}

func (n *network) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups = append(n.lookups, host)
	list, ok := n.hosts[host]
	if !ok {
		list = publicAddr
	}
	for addr := range strings.FieldsSeq(list) {
		addrs = append(addrs, netip.MustParseAddr(addr))
	}
	return addrs, nil
}

func (n *network) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialed = append(n.dialed, address)
	n.mu.Unlock()
	if strings.HasPrefix(address, "1.1.1.1:") {
		return nil, errors.New("connection refused")
	}
	client, server := net.Pipe()
	n.conns <- server
	return client, nil
}

func (n *network) Accept() (net.Conn, error) {
	if conn, ok := <-n.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (n *network) Close() error   { close(n.conns); return nil }
func (n *network) Addr() net.Addr { return &net.TCPAddr{} }

func newNetwork() *network { return &network{conns: make(chan net.Conn)} }

// serve returns a session whose every request reaches handler.
func serve(t *testing.T, settings Settings, handler http.HandlerFunc) (*Session, *network) {
	t.Helper()
	n := newNetwork()
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(n) }()
	t.Cleanup(func() { _ = server.Close() })
	return newSession(t, Config{Resolver: n, Dialer: n}, settings), n
}

const (
	apiKey = "k3y/with+odd=chars"
	token  = "t0ken-0123456789abcdef"
)

func lookup(name string) (string, bool) {
	value, ok := map[string]string{"KEY": apiKey, "TOKEN": token + "\n", "BROKEN": "two\r\nlines", "LANG": "fr"}[name]
	return value, ok
}

func newSession(t testing.TB, config Config, settings Settings) *Session {
	t.Helper()
	config.Version, settings.Lookup = "1.2", lookup
	client := New(config)
	t.Cleanup(client.Close)
	s, err := client.Session(settings)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// raw answers with exactly these bytes, and closes the connection.
func raw(response string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, response)
		_ = conn.Close()
	}
}

func to(url string) Request  { return Request{URL: weburl.Stored(url)} }
func own(url string) Request { return Request{URL: weburl.Stored(url), Own: true} }

func get(t *testing.T, s *Session, r Request) (*Response, string) {
	t.Helper()
	resp, err := s.Get(t.Context(), r)
	if err != nil {
		t.Fatalf("%s: %v", r.URL, err)
	}
	t.Cleanup(func() { _ = resp.Body.Close() })
	body, err := io.ReadAll(resp.Body.Reader())
	if err != nil || int64(len(body)) != resp.Body.Len() {
		t.Fatalf("%s: read %d bytes of %d: %v", r.URL, len(body), resp.Body.Len(), err)
	}
	return resp, string(body)
}

func wantFailure(t *testing.T, s *Session, r Request, kind Kind, reason string) *Error {
	t.Helper()
	_, err := s.Get(t.Context(), r)
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Kind != kind || !strings.Contains(e.Reason, reason) {
		t.Fatalf("%s: got %#v, want kind %d and %q", r.URL, err, kind, reason)
	}
	return e
}

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return b.String()
}
