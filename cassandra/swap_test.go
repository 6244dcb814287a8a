package cassandra

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"trawl/internal/store"
)

// A lossyDialer's connections break in the middle of a batch, once for each fault that is set.
type lossyDialer struct{ next atomic.Pointer[fault] }

type fault struct {
	delivered bool   // the server gets the batch, and only its answer is lost
	meanwhile func() // runs before the client hears of the break
}

func (d *lossyDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, network, address)
	return &lossyConn{Conn: c, dialer: d}, err
}

type lossyConn struct {
	net.Conn
	dialer  *lossyDialer
	pending atomic.Pointer[fault]
}

func (c *lossyConn) Write(frame []byte) (int, error) {
	const opcodeAt, opBatch = 4, 0x0D
	if frame[opcodeAt] == opBatch {
		if f := c.dialer.next.Swap(nil); f != nil && f.delivered {
			c.pending.Store(f)
		} else if f != nil {
			f.meanwhile()
			return 0, errors.Join(io.ErrClosedPipe, c.Close())
		}
	}
	return c.Conn.Write(frame)
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if f := c.pending.Swap(nil); f != nil {
		f.meanwhile()
		return 0, errors.Join(io.ErrUnexpectedEOF, c.Close())
	}
	return n, err
}

func TestAnUnansweredWriteAppliesOnce(t *testing.T) {
	t.Parallel()
	cfg := migrated(t)
	dialer := new(lossyDialer)
	cluster := cfg.cluster()
	cluster.Keyspace, cluster.Dialer = cfg.Namespace, dialer
	lossy, rival := newStore(must(cfg.dial(cluster))), open(t, cfg)
	defer lossy.Close()

	// Each adds one to a count, and returns the count.
	counters := map[string]func(*Store, store.Run) (int, error){
		"record": func(s *Store, run store.Run) (int, error) {
			changed, err := s.Change(t.Context(), run, idsOf(run, 0, 1), attempt)
			if err != nil {
				return 0, err
			}
			return changed[0].Attempts, nil
		},
		"document": func(s *Store, run store.Run) (int, error) {
			return store.NewSet[int](s, run.Crawl, "counts").Update(t.Context(), "n", func(n *int, _ bool) error { *n++; return nil })
		},
	}
	for _, tc := range []struct {
		name          string
		delivered     bool
		before, since int // the rival's writes
		want          int
		err           error
	}{
		{name: "lost", want: 1},
		{name: "lost and overtaken", before: 1, since: 2, want: 4},
		{name: "applied", delivered: true, want: 1},
		{name: "applied and overwritten", delivered: true, before: 1, since: 3, want: 2},
		{name: "applied and forgotten", delivered: true, since: historyLength, err: errUnknownOutcome},
	} {
		for kind, add := range counters {
			t.Run(kind+" "+tc.name, func(t *testing.T) {
				run := newRun()
				rivalAdds := func(n int) {
					for range n {
						must(add(rival, run))
					}
				}
				rivalAdds(tc.before)
				dialer.next.Store(&fault{tc.delivered, func() { rivalAdds(tc.since) }})
				got, err := add(lossy, run)
				if dialer.next.Load() != nil {
					t.Fatal("the fault never happened")
				}
				if !errors.Is(err, tc.err) || err == nil && got != tc.want {
					t.Errorf("got %d, %v; want %d, %v", got, err, tc.want, tc.err)
				}
				if total, want := must(add(rival, run))-1, tc.before+tc.since+1; total != want {
					t.Errorf("the count is %d after %d writes", total, want)
				}
			})
		}
	}
}
