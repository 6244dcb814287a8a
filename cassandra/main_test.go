package cassandra

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"

	"trawl/internal/clustertest"
	"trawl/internal/store"
)

// must and check keep the unexpected errors of a test out of its way.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newConfig names a keyspace that does not exist yet, and drops it when the test ends.
func newConfig(t testing.TB) Config {
	t.Helper()
	cfg := Config{Hosts: clustertest.Cassandra(t), Namespace: clustertest.Namespace(t)}
	t.Cleanup(func() {
		c := must(cfg.dial(cfg.cluster()))
		defer c.Close()
		check(t, c.exec(context.WithoutCancel(t.Context()), cql("DROP KEYSPACE IF EXISTS "+quote(cfg.Namespace))))
	})
	return cfg
}

func migrated(t testing.TB) Config {
	t.Helper()
	cfg := newConfig(t)
	check(t, Migrate(t.Context(), cfg))
	return cfg
}

// open stands for one process: stores share nothing but the keyspace.
func open(t testing.TB, cfg Config) *Store {
	t.Helper()
	s, err := Open(t.Context(), cfg)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func newCrawl() store.CrawlRef {
	id := uuid.New()
	return store.CrawlRef{ID: id, Name: fmt.Sprintf("c%x", id[:4])}
}

func newRun() store.Run { return store.Run{Crawl: uuid.New(), Iteration: 1} }

func idsOf(run store.Run, from, to int) (ids []store.ID) {
	for i := from; i < to; i++ {
		ids = append(ids, run.ID(fmt.Sprint(i)))
	}
	return ids
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one that says %q", err, part)
		}
	}
}
