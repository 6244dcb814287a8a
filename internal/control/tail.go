package control

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"trawl/schemas"
	"trawl/topics"
)

// A TailQuery asks for a topic's messages.
type TailQuery struct {
	Topic     string `json:"topic"` // with or without the namespace
	FromStart bool   `json:"from_start,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

// Tail yields a topic's messages as JSON, as they come.
func (c *Control) Tail(ctx context.Context, q TailQuery) iter.Seq2[json.RawMessage, error] {
	return stream(func(yield func(json.RawMessage) bool) error {
		topic := topics.Topic(q.Topic[strings.LastIndexByte(q.Topic, '.')+1:])
		if !slices.Contains(topics.All, topic) {
			return Errorf(Invalid, "there is no topic %q; use one of %v", q.Topic, topics.All)
		}
		return relay(c.Bus.Tail(ctx, topic, q.FromStart), q.Limit, yield, func(m topics.Message) json.RawMessage { return schemas.JSON(topic, m) })
	})
}
