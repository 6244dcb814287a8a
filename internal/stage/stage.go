// Package stage is what the services share as consumers of a topic: decoding, dead letters, retries and metrics.
package stage

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/schemas"
	"trawl/topics"
)

// Env is what every service works with. It does not say which mode that is.
type Env struct {
	Store store.Store
	Bus   topics.Bus
	Plans *plan.Plans
	Log   *slog.Logger
}

var (
	handled = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "trawl_stage_messages_total", Help: "Messages that a stage has finished.",
	}, []string{"stage"})
	failures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "trawl_stage_errors_total", Help: "Steps that failed and were tried again.",
	}, []string{"stage"})
	latency = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "trawl_stage_batch_seconds", Help: "Time that a stage takes over a batch.",
	}, []string{"stage"})
)

// drainTime is how long a batch may go on after its service is told to stop.
const drainTime = 5 * time.Second

// A Consumer handles the decoded messages of one topic.
type Consumer[T any] struct {
	Topic    topics.Topic
	Parallel int
	Decode   func(topics.Message) (T, error)
	// Handle must be safe to repeat: it is called again until it succeeds.
	Handle func(context.Context, []T) error
}

// Run consumes until ctx ends. A message that cannot be decoded becomes a dead letter.
func (c Consumer[T]) Run(ctx context.Context, env Env, sub topics.Subscription) error {
	role := c.Topic.Group()
	failures.WithLabelValues(role) // a rate misses the first rise of a series that did not start at zero
	err := sub.Run(ctx, max(1, c.Parallel), func(ctx context.Context, batch []topics.Message) error {
		ctx, cancel := Draining(ctx)
		defer cancel()
		start := time.Now()
		good, bad := c.decode(env.Log, batch)
		err := env.Retry(ctx, role, func() error {
			if err := env.Bury(ctx, bad...); err != nil {
				return err
			}
			bad = nil
			return c.Handle(ctx, good)
		})
		if err == nil {
			handled.WithLabelValues(role).Add(float64(len(batch)))
			latency.WithLabelValues(role).Observe(time.Since(start).Seconds())
		}
		return err
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // a batch that was cut short is delivered again
	}
	return err
}

func (c Consumer[T]) decode(log *slog.Logger, batch []topics.Message) (good []T, bad []schemas.DeadLetter) {
	good = make([]T, 0, len(batch))
	for _, m := range batch {
		v, err := c.Decode(m)
		switch {
		case err == nil:
			good = append(good, v)
		case c.Topic == topics.DeadLetter: // it is where it belongs already
			log.Warn("unreadable dead letter", "error", err)
		default:
			bad = append(bad, Unusable(c.Topic, m.Value, err.Error()))
		}
	}
	return good, bad
}

// Unusable returns the dead letter for a message that names no record.
func Unusable(t topics.Topic, value []byte, reason string) schemas.DeadLetter {
	const keep = 64 << 10 // enough to recognise, and the letter always fits
	return schemas.DeadLetter{
		Topic: string(t), Payload: value[:min(len(value), keep)], Reason: reason[:min(len(reason), keep)], Permanent: true,
	}
}

// Bury publishes dead letters.
func (e Env) Bury(ctx context.Context, letters ...schemas.DeadLetter) error {
	return Publish(ctx, e.Bus, topics.DeadLetter, letters)
}

// Publish encodes messages and publishes them.
func Publish[T interface {
	Message() (topics.Message, error)
}](ctx context.Context, bus topics.Bus, t topics.Topic, values []T) error {
	if len(values) == 0 {
		return nil
	}
	msgs := make([]topics.Message, len(values))
	for i, v := range values {
		var err error
		if msgs[i], err = v.Message(); err != nil {
			return err
		}
	}
	return bus.Publish(ctx, t, msgs...)
}

// Draining returns a context that outlives ctx by a few seconds, so that work in hand can finish.
func Draining(ctx context.Context) (context.Context, context.CancelFunc) {
	drain, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(drain, drainTime)
		cancel()
	})
	return drain, func() { stop(); cancel() }
}

// Retry calls step until it succeeds, ctx ends or the store is broken. Servers come back, and waiting for them loses nothing.
func (e Env) Retry(ctx context.Context, role string, step func() error) error {
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 5*time.Second) {
		err := step()
		if err == nil || errors.Is(err, store.ErrBroken) {
			return err
		}
		if ctx.Err() == nil {
			failures.WithLabelValues(role).Inc()
			e.Log.Warn("step failed; trying again", "role", role, "error", err, "in", wait)
		}
		if !Sleep(ctx, wait) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// Sleep waits for d, and reports whether ctx lasted that long.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
