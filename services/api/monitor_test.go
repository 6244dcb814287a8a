package api_test

import (
	"log/slog"
	"net"
	"net/http"
	"testing"

	"trawl/internal/control"
	"trawl/internal/embedded"
	"trawl/internal/membus"
	"trawl/internal/stage"
	"trawl/services/api"
)

func TestAServerWithoutItsStoreLivesButIsNotReady(t *testing.T) {
	store := must(embedded.Open(embedded.Config{Dir: t.TempDir()}))(t)
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	env := stage.Env{Store: store, Bus: membus.New(), Log: slog.New(slog.DiscardHandler)}
	config := api.Config{Control: &control.Control{Env: env}, Listener: listener, Network: &api.Network{}, Log: env.Log}
	done := make(chan error)
	go func() { done <- api.New(config).Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	server{url: "http://" + listener.Addr().String()}.expect(t, []exchange{
		{"GET", "/healthz", "", nil, http.StatusOK, "ok"},
		{"GET", "/readyz", "", nil, http.StatusServiceUnavailable, "the store does not answer"},
		{"GET", "/metrics", "", nil, http.StatusOK, `trawl_backend_up{backend="store"} 0`},
		{"GET", "/metrics", "", nil, http.StatusOK, `trawl_backend_up{backend="bus"} 1`},
	})
}
