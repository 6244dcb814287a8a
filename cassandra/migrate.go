package cassandra

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"trawl/internal/store"
)

//go:embed migrations/001_store.cql
var migration1 string

// migrations[i] takes a keyspace from version i to version i+1. A released one never changes.
var migrations = []string{migration1}

// Migrate creates the keyspace if need be and brings its shared tables up to date. Any number of processes may call it at once.
func Migrate(ctx context.Context, cfg Config) error {
	probe, err := cfg.probe(ctx)
	if err != nil {
		return err
	}
	defer probe.Close()
	if version, err := probe.version(ctx); err != nil || version == len(migrations) {
		return err
	}
	// The lock's own table cannot be made under the lock. A fixed id lets two nodes that create it at once agree.
	for _, text := range []string{
		fmt.Sprintf("CREATE KEYSPACE IF NOT EXISTS %s WITH replication = {'class': 'NetworkTopologyStrategy', %s: %d}",
			quote(cfg.Namespace), literal(cfg.DataCenter), cfg.Replication),
		fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (name text PRIMARY KEY, version int, holder uuid) WITH ID = %s",
			probe.qualified("meta"), literal(uuid.NewSHA1(uuid.Nil, []byte("trawl meta "+cfg.Namespace)).String())),
	} {
		if err := probe.runDDL(ctx, []string{text}); err != nil {
			return err
		}
		// If a rival was first, the statement changed nothing and the driver did not wait for the other nodes.
		// A node that is down never agrees, and catches up when it returns.
		_ = probe.session.AwaitSchemaAgreement(ctx)
	}
	c, err := cfg.connect()
	if err != nil {
		return err
	}
	defer c.Close()
	return c.withSchemaLock(ctx, c.migrate)
}

func (c *conn) migrate(ctx context.Context) error {
	version, err := c.version(ctx)
	for ; err == nil && version < len(migrations); version++ {
		if err := c.runDDL(ctx, splitCQL(migrations[version])); err != nil {
			return fmt.Errorf("migration %d: %w", version+1, err)
		}
		err = c.exec(ctx, cql("INSERT INTO meta (name, version) VALUES ('schema', ?)", version+1))
	}
	return err
}

var cqlComment = regexp.MustCompile(`(?m)^--.*$`)

func splitCQL(script string) []string {
	statements := strings.Split(cqlComment.ReplaceAllString(script, ""), ";")
	return slices.DeleteFunc(statements, func(text string) bool { return strings.TrimSpace(text) == "" })
}

// version returns how many migrations the keyspace has had, or [store.ErrTooNew].
func (c *conn) version(ctx context.Context) (int, error) {
	version, _, err := selectRow(ctx, c, cql("SELECT version FROM "+c.qualified("meta")+" WHERE name = 'schema'"), scanOne[int])
	switch {
	case hasCode(err, gocql.ErrCodeInvalid): // no such keyspace or table
		return 0, nil
	case version > len(migrations):
		return 0, fmt.Errorf("keyspace %s was %w (format %d; this one knows %d): upgrade trawl, or use another namespace",
			c.keyspace, store.ErrTooNew, version, len(migrations))
	}
	return version, err
}

// runDDL relies on the driver, which waits after each statement until the nodes agree.
func (c *conn) runDDL(ctx context.Context, statements []string) error {
	for _, text := range statements {
		if err := c.exec(ctx, cql(text)); err != nil {
			return fmt.Errorf("%w, in: %s", err, strings.TrimSpace(text))
		}
	}
	return nil
}

// lockTTL is how long a holder that died keeps others waiting.
const lockTTL = 30 * time.Second

var errLockLost = errors.New("cassandra: lost the lock on the schema before finishing: try again")

// withSchemaLock runs change while no other process changes the keyspace's tables, since concurrent DDL can lose data.
func (c *conn) withSchemaLock(ctx context.Context, change func(context.Context) error) error {
	holder := uuid.New()
	claim := func(ctx context.Context, from any) (bool, error) {
		held, _, err := c.conditional(ctx, "meta", cql("UPDATE meta USING TTL ? SET holder = ? WHERE name = 'lock' IF holder IN (?, ?)",
			int(lockTTL.Seconds()), holder[:], holder[:], from))
		return held, err
	}
	for {
		held, err := claim(ctx, nil)
		if err != nil {
			return err
		}
		if held {
			break
		}
		pause(ctx, 500*time.Millisecond)
	}
	defer func() {
		// If this fails, the lock expires.
		ctx, cancel := context.WithTimeout(c.life, 5*time.Second)
		defer cancel()
		_, _, _ = c.conditional(ctx, "meta", cql("DELETE holder FROM meta WHERE name = 'lock' IF holder = ?", holder[:]))
	}()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			pause(ctx, lockTTL/3)
			if held, _ := claim(ctx, holder[:]); !held {
				cancel(errLockLost)
			}
		}
	}()
	err := change(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
