package cassandra

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gocql/gocql"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var lwtSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name:    "trawl_lwt_seconds",
	Help:    "Time of Cassandra's conditional writes, by table and outcome: applied, contended (another writer was first) or unknown.",
	Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
}, []string{"table", "outcome"})

var errUnknownOutcome = errors.New("cassandra: a conditional write went unanswered, and it is too late to tell whether it applied")

// A history lists a row's latest versions, newest first. Versions are random, so each names one write.
// Zero stands for the time before the row existed.
type history []int64

// historyLength is how many other writes may pass before a writer that got no answer has asked again.
const historyLength = 32

func (h history) version() int64 {
	if len(h) == 0 {
		return 0
	}
	return h[0]
}

func (h history) then(version int64) history {
	if len(h) == 0 {
		return history{version, 0}
	}
	return append(history{version}, h[:min(len(h), historyLength-1)]...)
}

// A swap is a conditional batch that takes a row's version from one value to another. Zero is no row.
type swap struct {
	table      string
	from, to   int64
	statements []statement // on one partition, with the condition `version = orNull(from)`
	history    statement   // selects the row's history
}

func orNull(version int64) any {
	if version == 0 {
		return nil
	}
	return version
}

// swap reports whether the swap applied. One that goes unanswered is sent again, which makes Paxos settle the
// first; if the condition then fails, the history tells whether the write that got in first was our own.
func (c *conn) swap(ctx context.Context, sw swap) (bool, error) {
	applied, repeated, err := c.conditional(ctx, sw.table, sw.statements...)
	if applied || !repeated || err != nil {
		return applied, err
	}
	var h history
	err = c.try(ctx, func() error {
		it := c.query(ctx, sw.history).Consistency(gocql.Consistency(gocql.LocalSerial)).Iter()
		it.Scan(&h)
		return it.Close()
	})
	if err != nil {
		return false, err
	}
	return sw.appliedIn(h)
}

func (sw swap) appliedIn(h history) (bool, error) {
	switch i := slices.Index(h, sw.from); {
	case i > 0:
		return h[i-1] == sw.to, nil
	case sw.to == h.version(), sw.to != 0 && slices.Contains(h, sw.to):
		return true, nil
	}
	return false, errUnknownOutcome
}

// conditional runs a conditional batch until it has an answer, and also reports whether that took several attempts.
func (c *conn) conditional(ctx context.Context, table string, statements ...statement) (applied, repeated bool, err error) {
	attempts := 0
	err = c.try(ctx, func() error {
		attempts++
		start, outcome := time.Now(), "unknown"
		var it *gocql.Iter
		var err error
		if applied, it, err = c.session.MapExecuteBatchCAS(c.batch(ctx, statements), map[string]any{}); err == nil {
			err, outcome = it.Close(), "contended"
		}
		if applied {
			outcome = "applied"
		}
		lwtSeconds.WithLabelValues(table, outcome).Observe(time.Since(start).Seconds())
		return err
	})
	return applied, attempts > 1, err
}
