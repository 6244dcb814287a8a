package records

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"trawl/schemas"
	"trawl/topics"
	"trawl/topics/kafka"
)

// A Cluster says how to reach Kafka: its Brokers, trawl's Namespace, and any TLS or SASL.
type Cluster = kafka.Config

// Replay calls handle with the pages that Kafka holds now, of every crawl in a namespace, and then returns.
// It suits a program that runs now and then. It treats messages as [Follow] does.
func Replay(ctx context.Context, cluster Cluster, handle func(Page) error) error {
	bus, err := kafka.Open(ctx, cluster)
	if err != nil {
		return err
	}
	defer bus.Close()
	return bus.Replay(ctx, topics.ParsedRecord, decoding(cluster, handle))
}

// Follow calls handle with the pages of every crawl in a namespace, one at a time, until ctx ends or handle fails.
//
// Programs that name the same consumer group share the pages, and after a restart go on from about where they were.
// With no group, Follow starts each time from the oldest page that Kafka still has, which suits a [Table].
//
// A message that is not a parsed record is logged and passed over. One from a newer trawl is an error, so it is not lost.
func Follow(ctx context.Context, cluster Cluster, group string, handle func(Page) error) error {
	bus, err := kafka.Open(ctx, cluster)
	if err != nil {
		return err
	}
	defer bus.Close()
	each := decoding(cluster, handle)
	if group == "" {
		for m, err := range bus.Tail(ctx, topics.ParsedRecord, true) {
			if err == nil {
				err = each(m)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return bus.SubscribeAs(topics.ParsedRecord, group).Run(ctx, 1, func(_ context.Context, batch []topics.Message) error {
		for _, m := range batch {
			if err := each(m); err != nil {
				return err
			}
		}
		return nil
	})
}

// OfCrawl returns a handler that passes on only the pages of the named crawl.
func OfCrawl(name string, handle func(Page) error) func(Page) error {
	return func(p Page) error {
		if p.Crawl != name {
			return nil
		}
		return handle(p)
	}
}

func decoding(cluster Cluster, handle func(Page) error) func(topics.Message) error {
	return func(m topics.Message) error {
		page, err := Decode(m.Value)
		switch {
		case err == nil:
			return handle(page)
		case errors.Is(err, schemas.ErrUnknownSchema):
			return err
		}
		cmp.Or(cluster.Log, slog.Default()).Warn("passing over a message", "error", err)
		return nil
	}
}
