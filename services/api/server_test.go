package api_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/control"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// A server is a whole trawl on an embedded store.
type server struct {
	url    string // with no final slash
	data   string
	client *api.Client
}

// serve starts a server. With no roles it runs them all.
func serve(t *testing.T, c wiring.Services) server {
	t.Helper()
	s, listening := server{data: t.TempDir()}, make(chan string, 1)
	log := slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "dashboard" || a.Key == "metrics" {
			listening <- strings.TrimSuffix(strings.TrimSuffix(a.Value.String(), "metrics"), "/")
		}
		return a
	}}))
	if c.Listen = "127.0.0.1:0"; c.Roles == nil {
		c.Roles = slices.Concat(wiring.Workers, []string{wiring.API})
	}
	system := must(wiring.Open(t.Context(), wiring.Config{Data: s.data, Log: log, Version: "test"}))(t)
	done := make(chan error, 1)
	go func() {
		done <- system.Run(t.Context(), c, func(ctx context.Context) error { <-ctx.Done(); return nil })
		close(listening)
	}()
	t.Cleanup(func() {
		for _, err := range []error{<-done, system.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
	})
	s.url, s.client = <-listening, system.Client
	return s
}

// must is used as must(f())(t).
func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// ask sends a request with headers given as name and value, and returns the response with its body.
func (s server) ask(t *testing.T, method, path, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	req := must(http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body)))(t)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	resp := must(http.DefaultClient.Do(req))(t)
	defer resp.Body.Close()
	return resp, string(must(io.ReadAll(resp.Body))(t))
}

const (
	scriptTitle = `<script>document.title = "run"</script><img src=x>`
	largeID     = "9007199254740993" // a float64 cannot hold it
)

// A shop has two products. Once redesigned, it keeps their prices under another class.
type shop struct {
	*httptest.Server
	redesigned atomic.Bool
	requests   atomic.Int64
}

func newShop(t *testing.T) *shop {
	s := new(shop)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		w.Header().Set("Content-Type", "text/html")
		const product = `<title>%s</title><b>%s</b><p class="%s">%s</p>`
		class := map[bool]string{false: "price", true: "cost"}[s.redesigned.Load()]
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, `<a href="/p/1">Lamp</a> <a href="/p/2">Stool</a>`)
		case "/p/1":
			fmt.Fprintf(w, product, "Lamp", "1", class, "12.50")
		case "/p/2":
			fmt.Fprintf(w, product, scriptTitle, largeID, class, "0.10000000000000000001")
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *shop) spec() string {
	return `name: shop
seeds: [` + s.URL + `/]
politeness: {rate: unlimited}
families: {notes: {}, labels: {}}
anchors: pages
records:
  product:
    match: /p/
    on_drift: block
    fields:
      name:  {css: title}
      id:    {css: b, type: int}
      price: {css: .price, type: decimal, required: true}
`
}

// finish waits for the latest iteration of shop to run out of work.
func finish(t *testing.T, c *api.Client) (last control.Status) {
	t.Helper()
	for status, err := range api.Watch.Do(t.Context(), c, control.Selection{Crawl: "shop"}) {
		last = must(status, err)(t)
	}
	return last
}

func crawl(t *testing.T, c *api.Client) control.Status {
	t.Helper()
	must(api.Start.Do(t.Context(), c, control.StartRequest{Crawl: "shop"}))(t)
	return finish(t, c)
}
