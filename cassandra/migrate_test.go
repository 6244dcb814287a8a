package cassandra

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"trawl/internal/store"
)

func TestMigrate(t *testing.T) {
	t.Parallel()
	cfg := newConfig(t)
	_, err := Open(t.Context(), cfg)
	if wantError(t, err, "run trawl migrate"); !errors.Is(err, store.ErrNotMigrated) {
		t.Errorf("before Migrate: %v", err)
	}

	check(t, each(t.Context(), []Config{cfg, cfg, cfg}, Migrate))
	s := open(t, cfg)

	check(t, s.exec(t.Context(), cql("UPDATE meta SET version = 999 WHERE name = 'schema'")))
	_, err = Open(t.Context(), cfg)
	for _, err := range []error{err, Migrate(t.Context(), cfg)} {
		if wantError(t, err, "upgrade trawl"); !errors.Is(err, store.ErrTooNew) {
			t.Errorf("on a newer keyspace: %v", err)
		}
	}

	var holders, turns atomic.Int32
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			err := s.withSchemaLock(t.Context(), func(ctx context.Context) error {
				if holders.Add(1) > 1 {
					t.Error("two hold the lock")
				}
				defer holders.Add(-1)
				turns.Add(1)
				_, err := s.tableComments(ctx)
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); turns.Load() != 3 {
		t.Errorf("%d of 3 got the lock", turns.Load())
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	closed := listener.Addr().String()
	check(t, listener.Close())
	_, err := Open(t.Context(), Config{Hosts: []string{closed}, Namespace: "trawl"})
	wantError(t, err, "cannot connect to Cassandra at "+closed, "check that it is running")

	_, err = Open(t.Context(), Config{Hosts: []string{closed}, Namespace: `a"; DROP`})
	wantError(t, err, "letters, digits and underscores")

	cfg := newConfig(t)
	cfg.DataCenter = "moon"
	wantError(t, Migrate(t.Context(), cfg), `data centre "moon"`, "datacenter1")
	cfg.DataCenter, cfg.Replication = "", 9
	wantError(t, Migrate(t.Context(), cfg), "replication must be")
}
