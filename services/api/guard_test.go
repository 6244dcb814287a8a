package api_test

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"trawl/internal/control"
	"trawl/internal/wiring"
	"trawl/services/api"
)

type exchange struct {
	method, path, body string
	headers            []string
	status             int
	holds              string
}

func (s server) expect(t *testing.T, all []exchange) {
	t.Helper()
	for _, e := range all {
		resp, body := s.ask(t, e.method, e.path, e.body, e.headers...) //nolint:bodyclose // ask has
		if resp.StatusCode != e.status || !strings.Contains(body, e.holds) {
			t.Errorf("%s %s %q: got %d %.300s, want %d with %q", e.method, e.path, e.headers, resp.StatusCode, body, e.status, e.holds)
		}
		if resp.Header.Get("X-Content-Type-Options") != "nosniff" || !strings.HasPrefix(resp.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s %s lacks the headers that confine it: %v", e.method, e.path, resp.Header)
		}
	}
}

func TestOtherPagesAreRefused(t *testing.T) {
	s := serve(t, wiring.Services{})
	elsewhere := []string{"Host", "other.example"}
	s.expect(t, []exchange{
		{"GET", "/", "", nil, 200, "<title>trawl"},
		{"GET", "/", "", []string{"Sec-Fetch-Site", "cross-site"}, 200, "<title>trawl"}, // a link to the dashboard
		{"GET", "/v1/crawls", "", []string{"Host", "localhost:9000"}, 200, "[]"},        // a forwarded port
		{"GET", "/v1/crawls", "", []string{"Host", "[::1]:9000"}, 200, "[]"},
		{"GET", "/v1/crawls", "", []string{"Origin", s.url}, 200, "[]"},
		{"GET", "/v1/crawls", "", elsewhere, 403, "TRAWL_TOKEN"},
		{"GET", "/v1/crawls", "", []string{"Host", "localhost.other.example"}, 403, ""},
		{"GET", "/", "", elsewhere, 403, ""},
		{"GET", "/metrics", "", elsewhere, 403, ""},
		{"GET", "/v1/crawls", "", []string{"Sec-Fetch-Site", "same-site"}, 403, "another site"},
		{"POST", "/v1/crawls", "{}", []string{"Origin", "http://other.example"}, 403, "another site"},
		{"POST", "/v1/crawls", "{}", []string{"Origin", "null"}, 403, "another site"},
	})
}

func TestTokenGuardsEveryOperation(t *testing.T) {
	s := serve(t, wiring.Services{Token: "sesame"})
	all := []exchange{
		{"GET", "/v1/crawls", "", []string{"Authorization", "Bearer sesame", "Host", "proxy.example"}, 200, "[]"},
		{"GET", "/v1/crawls", "", []string{"Authorization", "Bearer sesam"}, 401, ""},
		{"GET", "/v1/crawls", "", []string{"Authorization", "Basic sesame"}, 401, ""},
		{"GET", "/v1/crawls?token=sesame", "", nil, 401, ""},
		{"GET", "/", "", nil, 200, ""},
		{"GET", "/metrics", "", nil, 200, ""},
		{"GET", "/readyz", "", nil, 200, "ok"},
	}
	for _, pattern := range patterns(t) {
		method, path, _ := strings.Cut(pattern, " ")
		all = append(all, exchange{method, path, "", nil, 401, "Bearer"})
	}
	s.expect(t, all)
}

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for ip, loopback := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		addr := &net.TCPAddr{IP: net.ParseIP(ip), Port: 8700}
		if err := (api.Network{}).Check(addr); (err == nil) != loopback {
			t.Errorf("%s: %v", addr, err)
		}
		for _, n := range []api.Network{{Token: "sesame"}, {MonitorOnly: true}} {
			if err := n.Check(addr); err != nil {
				t.Errorf("%s with %+v: %v", addr, n, err)
			}
		}
	}
}

func TestWorkersServeOnlyMonitoring(t *testing.T) {
	s := serve(t, wiring.Services{Roles: wiring.Workers})
	must(api.Apply.Do(t.Context(), s.client, control.Application{Spec: newShop(t).spec()}))(t)
	crawl(t, s.client)
	all := []exchange{{"GET", "/healthz", "", nil, 200, "ok"}, {"GET", "/readyz", "", nil, 200, "ok"}, {"GET", "/v1/crawls", "", nil, 404, ""}, {"GET", "/", "", nil, 404, ""}}
	for _, series := range []string{
		`trawl_records{crawl="shop",state="processed"} 3`, `trawl_parked_urls{crawl="shop"} 0`, `trawl_crawl_running{crawl="shop"} 0`,
		`trawl_lag_messages{group="parser"}`, `trawl_backend_up{backend="store"} 1`, `trawl_stage_messages_total{stage="sink"}`,
	} {
		all = append(all, exchange{"GET", "/metrics", "", nil, 200, series})
	}
	s.expect(t, all)
}

func TestSpecsReachNoSecretOrFile(t *testing.T) {
	s := serve(t, wiring.Services{OfferEnv: []string{"OFFERED"}})
	const head = `name: a\nseeds: [http://a.example/]\n`
	apply := func(rest string, status int, holds string) exchange {
		return exchange{http.MethodPost, "/v1/crawls", `{"dry_run": true, "spec": "` + head + rest + `"}`, nil, status, holds}
	}
	s.expect(t, []exchange{
		apply(`request: {headers: {X-Key: '${OFFERED}'}}`, 200, "created"),
		apply(`request: {headers: {X-Key: '${OTHER}'}}`, 403, "--offer-env OTHER"),
		apply(`notify: [{webhook: '${OTHER}'}]`, 403, "--offer-env OTHER"),
		apply(`identities: [{name: a, proxy: '${OTHER}'}]`, 403, "--offer-env OTHER"),
		apply(`seeds_file: seeds.txt`, 400, "reads no files"),
	})

	operator := must(wiring.Open(t.Context(), wiring.Config{Data: s.data, Log: slog.New(slog.DiscardHandler)}))(t)
	defer operator.Close()
	must(api.Apply.Do(t.Context(), operator.Client, control.Application{Spec: "name: a\nseeds: [http://a.example/]\nnotify: [{webhook: '${OTHER}'}]"}))(t)
}

func TestBadRequestsSayWhy(t *testing.T) {
	serve(t, wiring.Services{}).expect(t, []exchange{
		{"GET", "/v1/crawls/none", "", nil, 404, `"problem":"not_found"`},
		{"GET", "/v1/crawls/none/urls?limit=many", "", nil, 400, "limit"},
		{"GET", "/v1/crawls/none/urls?colour=red", "", nil, 400, "colour"},
		{"GET", "/v1/crawls/none/export?since=soon", "", nil, 400, "since"},
		{"POST", "/v1/crawls", `{"spek": ""}`, nil, 400, "spek"},
		{"POST", "/v1/crawls", `{"spec": "name: a\nseedz: []"}`, nil, 400, "seeds"},
	})
}

func TestOversizedRequestIsRefusedUnread(t *testing.T) {
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(serve(t, wiring.Services{}).url, "http://")))(t)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/crawls HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", 64<<20+1)
	holds(t, string(must(io.ReadAll(conn))(t)), "at most 64 MiB")
}
