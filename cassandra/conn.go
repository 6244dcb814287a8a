package cassandra

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
)

const (
	maxInFlight   = 128     // requests from one process; a node serves 128 at a time by default
	maxBatchBytes = 1 << 20 // far below the 16 MiB of a mutation
	maxBatchRows  = 500     // the protocol counts a batch's statements in 16 bits, and the server holds them all at once
	maxKeysPerIn  = 32      // partitions that one read names; its coordinator waits for the slowest
	pageRows      = 1000
	maxAttempts   = 8 // about three seconds of pauses: enough to pass a dead node, and then the caller decides
)

// A conn runs statements, a bounded number at a time, and repeats those that fail for a passing reason.
// So every statement must be safe to repeat.
type conn struct {
	session  *gocql.Session
	keyspace string
	slots    chan struct{}
	life     context.Context // for work that several callers share
	end      context.CancelFunc
}

func newConn(session *gocql.Session, keyspace string) *conn {
	life, end := context.WithCancel(context.Background())
	return &conn{session, keyspace, make(chan struct{}, maxInFlight), life, end}
}

// Close ends the connections.
func (c *conn) Close() error {
	c.end()
	c.session.Close()
	return nil
}

// A statement is CQL with its bound values.
type statement struct {
	text string
	args []any
	size int // of the values that may be large
}

func cql(text string, args ...any) statement {
	st := statement{text: text, args: args}
	for _, arg := range args {
		st.size += sizeOf(arg)
	}
	return st
}

func sizeOf(arg any) (size int) {
	switch v := arg.(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
		return size
	}
	return 16
}

func (c *conn) query(ctx context.Context, st statement) *gocql.Query {
	return c.session.Query(st.text, st.args...).WithContext(ctx)
}

func (c *conn) batch(ctx context.Context, statements []statement) *gocql.Batch {
	b := c.session.NewBatch(gocql.UnloggedBatch).WithContext(ctx)
	for _, st := range statements {
		b.Query(st.text, st.args...)
	}
	return b
}

// try sends a request until it is answered, or refused for good.
func (c *conn) try(ctx context.Context, request func() error) error {
	for attempt := 1; ; attempt++ {
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		err := request()
		<-c.slots
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case attempt == maxAttempts || !passing(err):
			return fmt.Errorf("cassandra: %w", err)
		}
		pause(ctx, 25*time.Millisecond<<attempt)
	}
}

// passing reports whether a request may succeed if it is sent again.
func passing(err error) bool {
	if refusal, ok := errors.AsType[gocql.RequestError](err); ok {
		return refusal.Code()>>12 == 1 // the protocol's 0x1000 class: unavailable, overloaded, timed out and the like
	}
	_, unsendable := errors.AsType[gocql.MarshalError](err)
	return !unsendable && !errors.Is(err, gocql.ErrSessionClosed)
}

// pause waits for a random time below limit, so that rivals part ways.
func pause(ctx context.Context, limit time.Duration) {
	select {
	case <-time.After(rand.N(limit)):
	case <-ctx.Done():
	}
}

func (c *conn) exec(ctx context.Context, st statement) error {
	return c.try(ctx, func() error { return c.query(ctx, st).Exec() })
}

// Beyond these, a node's default settings warn of a batch that spans partitions.
const (
	maxSharers     = 10
	maxSharedBytes = 5 << 10
)

// weigh returns at least the size that the server finds in these statements.
func weigh(statements []statement) (size int) {
	const perValue = 32
	for _, st := range statements {
		size += st.size + perValue*len(st.args)
	}
	return size
}

// write runs statements that are grouped by partition key. The server makes one mutation, and so one
// atomic write and one sync, of a batch whose statements share a key, even across tables.
func write[K comparable](ctx context.Context, c *conn, partitions map[K][]statement) error {
	var batches [][]statement
	var shared []statement // small partitions ride together, since a request costs the server more than a small write
	sharers, sharedSize := 0, 0
	for _, statements := range partitions {
		if size := weigh(statements); size <= maxSharedBytes {
			if sharers == maxSharers || sharedSize+size > maxSharedBytes {
				batches, shared, sharers, sharedSize = append(batches, shared), nil, 0, 0
			}
			shared, sharers, sharedSize = append(shared, statements...), sharers+1, sharedSize+size
			continue
		}
		start, size := 0, 0
		for i, st := range statements {
			if i > start && (size+st.size > maxBatchBytes || i-start == maxBatchRows) {
				batches, start, size = append(batches, statements[start:i]), i, 0
			}
			size += st.size
		}
		batches = append(batches, statements[start:])
	}
	if shared != nil {
		batches = append(batches, shared)
	}
	return each(ctx, batches, func(ctx context.Context, batch []statement) error {
		if len(batch) == 1 {
			return c.exec(ctx, batch[0])
		}
		return c.try(ctx, func() error { return c.session.ExecuteBatch(c.batch(ctx, batch)) })
	})
}

// each calls do for the items concurrently, and returns the first error.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// A scanFunc reads the next row of a page, and reports whether there was one.
type scanFunc[T any] func(*gocql.Iter, *T) bool

func scanOne[T any](it *gocql.Iter, v *T) bool { return it.Scan(v) }

// A pager reads a query's rows a page at a time, and holds nothing on the connection in between.
type pager[T any] struct {
	statement
	scan  scanFunc[T]
	rows  int // on a page
	state []byte
	done  bool
}

func (p *pager[T]) next(ctx context.Context, c *conn) (page []T, err error) {
	var state []byte
	err = c.try(ctx, func() error {
		// The columns of SELECT * change when a table is extended, so the prepared statement's are not to be trusted.
		it := c.query(ctx, p.statement).NoSkipMetadata().PageSize(p.rows).PageState(p.state).Iter()
		state, page = it.PageState(), make([]T, it.NumRows())
		for i := range page {
			if !p.scan(it, &page[i]) {
				break
			}
		}
		return it.Close()
	})
	if err != nil {
		return nil, err
	}
	p.state, p.done = state, len(state) == 0
	return page, nil
}

func (p pager[T]) all(ctx context.Context, c *conn) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for p := p; !p.done; {
			page, err := p.next(ctx, c)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// selectRows yields a query's rows. An error ends the sequence.
func selectRows[T any](ctx context.Context, c *conn, st statement, scan scanFunc[T]) iter.Seq2[T, error] {
	return pager[T]{statement: st, scan: scan, rows: pageRows}.all(ctx, c)
}

// selectRow returns a query's first row, if it has one.
func selectRow[T any](ctx context.Context, c *conn, st statement, scan scanFunc[T]) (row T, found bool, err error) {
	for row, err := range selectRows(ctx, c, st, scan) {
		return row, err == nil, err
	}
	return row, false, nil
}

func collect[T any](rows iter.Seq2[T, error]) (all []T, err error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

func chunked[T any](items []T, size int) [][]T { return slices.Collect(slices.Chunk(items, size)) }
