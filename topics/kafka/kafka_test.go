package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"trawl/internal/bustest"
	"trawl/internal/clustertest"
	"trawl/internal/store"
	"trawl/topics"
)

func config(t *testing.T) Config {
	return Config{Brokers: clustertest.Kafka(t), Namespace: clustertest.Namespace(t), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, c Config) *Bus {
	t.Helper()
	bus, err := Open(t.Context(), c)
	check(t, err)
	t.Cleanup(func() { bus.Close() })
	return bus
}

func migrated(t *testing.T, c Config) *Bus {
	t.Helper()
	bus := open(t, c)
	check(t, bus.Migrate(t.Context(), 4, 0))
	t.Cleanup(func() { check(t, bus.DeleteTopics(context.WithoutCancel(t.Context()))) })
	return bus
}

func TestConformance(t *testing.T) {
	t.Parallel()
	bustest.Run(t, func(t *testing.T) topics.Bus {
		t.Parallel()
		return migrated(t, config(t))
	})
}

func wantError(t *testing.T, err error, advice string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want %q in it", err, advice)
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	check(t, l.Close())
	nobody := []string{l.Addr().String()}
	for advice, c := range map[string]Config{
		"that the broker is running": {Brokers: nobody},
		"give one as host:port":      {},
		"use plain, scram":           {Brokers: nobody, SASL: SASL{Mechanism: "md5", User: "me"}},
	} {
		_, err := Open(t.Context(), c)
		wantError(t, err, advice)
	}
}

func TestOnlyMigrateMakesTheFirstTopics(t *testing.T) {
	bus := open(t, config(t))
	_, offsetsErr := bus.Offsets(t.Context(), topics.Seeds)
	for _, err := range []error{
		offsetsErr, bus.Publish(t.Context(), topics.Seeds, topics.Message{}), bus.Subscribe(topics.Seeds).Run(t.Context(), 1, nil),
	} {
		if !errors.Is(err, store.ErrNotMigrated) {
			t.Errorf("got %v", err)
		}
	}
	wantError(t, bus.Migrate(t.Context(), 1, 99), "needs as many Kafka brokers")
}

// One throwaway broker serves both purposes, because it is slow to start.
func TestSecuredBrokerAndItsRestart(t *testing.T) {
	t.Parallel()
	broker := clustertest.SecuredKafka(t)
	pem, err := os.ReadFile(broker.CAFile)
	check(t, err)
	c := config(t)
	c.Brokers, c.TLS, c.SASL = broker.Addresses, &tls.Config{RootCAs: x509.NewCertPool()}, SASL{User: broker.User, Password: broker.Password}
	c.TLS.RootCAs.AppendCertsFromPEM(pem)

	for _, mechanism := range []string{"PLAIN", "scram-sha-256", "scram-sha-512"} {
		c.SASL.Mechanism = mechanism
		check(t, open(t, c).Close())
	}
	for advice, spoil := range map[string]func(*Config){
		"check the user, the password": func(c *Config) { c.SASL.Password = "mistyped" },
		"give the certificate":         func(c *Config) { c.TLS = new(tls.Config) },
		"whether it needs TLS":         func(c *Config) { c.TLS = nil },
		"whether it needs a password":  func(c *Config) { c.SASL = SASL{} },
	} {
		spoilt := c
		spoil(&spoilt)
		_, err := Open(t.Context(), spoilt)
		wantError(t, err, advice)
	}

	bus := migrated(t, c)
	var got bustest.Inbox
	bustest.Join(t, bus, topics.RawPage, 2, got.Take)
	bustest.Publish(t, bus, topics.RawPage, 0, 500)
	broker.Restart()
	bustest.Publish(t, bus, topics.RawPage, 500, 1000)
	got.AwaitAll(t, 0, 1000)
	bustest.Drained(t, bus, topics.RawPage)
}

// BenchmarkRoundTrip measures the way of one message from Publish to an idle handler.
func BenchmarkRoundTrip(b *testing.B) { benchmark(b, 1) }

// BenchmarkBacklog passes frontier-sized messages in batches of 2,000.
func BenchmarkBacklog(b *testing.B) { benchmark(b, 2000) }

func benchmark(b *testing.B, batch int) {
	bus, err := Open(b.Context(), Config{Brokers: clustertest.Kafka(b), Namespace: clustertest.Namespace(b)})
	check(b, err)
	defer bus.Close()
	check(b, bus.Migrate(b.Context(), 0, 0))
	defer func() { check(b, bus.DeleteTopics(b.Context())) }()
	ctx, cancel := context.WithCancel(b.Context())
	handled, done := make(chan int, batch), make(chan error)
	go func() {
		done <- bus.Subscribe(topics.Frontier).Run(ctx, 2, func(_ context.Context, msgs []topics.Message) error {
			handled <- len(msgs)
			return nil
		})
	}()
	msgs := slices.Repeat([]topics.Message{{Key: []byte("site"), Value: make([]byte, 120)}}, batch)
	pass := func() {
		check(b, bus.Publish(ctx, topics.Frontier, msgs...))
		for n := 0; n < batch; {
			n += <-handled
		}
	}
	pass()
	for b.Loop() {
		pass()
	}
	cancel()
	check(b, <-done)
}
