// Package cassandra keeps trawl's store in Apache Cassandra 5. docs/data-model.md explains its tables.
package cassandra

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"trawl/internal/store"
)

// A Store is a [store.Store] in one keyspace.
type Store struct {
	*conn
	trie     trie
	queues   changeQueues
	segments openSegments
}

var _ store.Store = (*Store)(nil)

// Open connects to a keyspace that [Migrate] has prepared. For any other it returns
// [store.ErrNotMigrated] or [store.ErrTooNew].
func Open(ctx context.Context, cfg Config) (*Store, error) {
	probe, err := cfg.probe(ctx)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	version, err := probe.version(ctx)
	if err != nil {
		return nil, err
	}
	if version < len(migrations) {
		return nil, fmt.Errorf("keyspace %s is %w: run trawl migrate", cfg.Namespace, store.ErrNotMigrated)
	}
	c, err := cfg.connect()
	if err != nil {
		return nil, err
	}
	return newStore(c), nil
}

func newStore(c *conn) *Store {
	return &Store{
		conn:     c,
		trie:     trie{trieFanOut, bucketCapacity},
		queues:   changeQueues{waiting: map[bucket][]change{}},
		segments: openSegments{capacity: segmentRows, byCrawl: map[uuid.UUID]openSegment{}},
	}
}

// Drop implements [store.Store]. It can be repeated, and leaves alone a table that another crawl owns.
func (s *Store) Drop(ctx context.Context, c store.CrawlRef) error {
	return errors.Join(s.dropTables(ctx, c), s.dropRuns(ctx, c.ID), s.dropBacklog(ctx, c.ID), s.dropDocs(ctx, c.ID))
}

// quote makes any name an identifier, a keyword too.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal is for statements that take no bound values.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[gocql.RequestError](err)
	return ok && refusal.Code() == code
}
