package web

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/spec"
)

func hello(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for _, addr := range []string{
		"127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1",
		"::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::",
	} {
		s, n := serve(t, Settings{}, hello)
		n.hosts = map[string]string{"a.test": addr}
		for _, host := range []string{"a.test", addr} {
			err := wantFailure(t, s, own("http://"+net.JoinHostPort(host, "81")+"/"), Permanent, "not public")
			if !errors.Is(err, ErrPrivateAddress) || len(n.dialed) > 0 {
				t.Errorf("%s: %v, having dialled %q", addr, err, n.dialed)
			}
		}
	}
}

func TestOnlyPublicAddressesAreTriedInTurn(t *testing.T) {
	s, n := serve(t, Settings{}, hello)
	n.hosts = map[string]string{"a.test": "64:ff9b::1.2.3.4 10.0.0.1 ::ffff:1.1.1.1"}
	get(t, s, to("http://a.test/"))
	if want := []string{"1.1.1.1:80", "[64:ff9b::102:304]:80"}; !slices.Equal(n.dialed, want) {
		t.Errorf("dialled %q, want %q", n.dialed, want)
	}
}

func TestPooledConnectionGrantsNothing(t *testing.T) {
	s, n := serve(t, Settings{}, hello)
	n.hosts = map[string]string{"a.test": "10.0.0.1"}
	r := to("http://a.test/")
	r.AllowPrivate = true
	get(t, s, r)
	_ = wantFailure(t, s, to("http://a.test/"), Permanent, "not public")
}

func TestDNSIsCachedAndCheckedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := serve(t, Settings{}, raw("HTTP/1.0 200 OK\r\n\r\n"))
		get(t, s, to("http://a.test/"))
		n.hosts = map[string]string{"a.test": "10.0.0.1", "gone.test": ""}
		get(t, s, to("http://a.test/"))
		if len(n.lookups) != 1 || len(n.dialed) != 2 {
			t.Errorf("looked up %q to dial %q", n.lookups, n.dialed)
		}
		time.Sleep(dnsLifetime)
		_ = wantFailure(t, s, to("http://a.test/"), Permanent, "not public")
		_ = wantFailure(t, s, to("http://gone.test/"), Transient, "cannot find host gone.test")
	})
}

func through(proxy string) Settings { return Settings{Identity: spec.Identity{Proxy: proxy}} }

func TestHTTPProxy(t *testing.T) {
	s, n := serve(t, through("http://me:${KEY}@10.0.0.9:3128"), func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, r.RequestURI, " ", password == apiKey, " ", r.Header.Get("Authorization"))
	})
	n.hosts = map[string]string{"private.test": publicAddr + " 10.0.0.1", "unknown.test": "", "db.internal": "", "db": ""}
	for _, url := range []string{"http://a.test/b?c", "http://unknown.test//b"} {
		if _, got := get(t, s, to(url)); got != url+" true Basic "+redacted {
			t.Errorf("got %q", got)
		}
	}
	for _, host := range []string{"private.test", "10.0.0.9:3128", "db.internal", "db"} {
		_ = wantFailure(t, s, to("http://"+host+"/"), Permanent, "not public")
	}
	if !slices.Equal(n.dialed, []string{"10.0.0.9:3128"}) {
		t.Errorf("dialled %q", n.dialed)
	}
}

func TestProxyFailuresAreToldApart(t *testing.T) {
	for _, proxy := range []string{"proxy.test:3128", "1.1.1.1:3128", "socks5://1.1.1.1:1080"} {
		s, _ := serve(t, through(proxy), raw("HTTP/1.1 407 No\r\n\r\n"))
		for _, url := range []string{"http://a.test/", "https://a.test/"} {
			if err := wantFailure(t, s, to(url), Transient, "proxy"); !errors.Is(err, ErrProxy) {
				t.Errorf("%s through %s: %v", url, proxy, err)
			}
		}
	}
}

func TestSOCKSProxy(t *testing.T) {
	n := newNetwork()
	go func() {
		conn, _ := n.Accept()
		defer conn.Close()
		buf := make([]byte, 512)
		_, _ = conn.Read(buf)
		_, _ = io.WriteString(conn, "\x05\x00") // no authentication
		size, _ := conn.Read(buf)
		_, _ = io.WriteString(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00") // connected
		req, _ := http.ReadRequest(bufio.NewReader(conn))
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s %s", buf[5:size-2], req.RequestURI)
	}()
	s := newSession(t, Config{Resolver: n, Dialer: n}, through("socks5://proxy.test:1080"))
	if _, got := get(t, s, to("http://a.test/b")); got != "a.test /b" {
		t.Errorf("got %q", got)
	}
}

func TestWhichAddressesHoldCredentials(t *testing.T) {
	for text, want := range map[string]bool{
		"169.254.0.1": true, "::ffff:169.254.0.1": true, "fe80::1%eth0": true, "127.0.0.1": false, "10.0.0.1": false, "fd00::1": false,
	} {
		if got := holdsCredentials(netip.MustParseAddr(text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
