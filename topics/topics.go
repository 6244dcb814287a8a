// Package topics defines trawl's five topics and the bus that carries them.
//
// Topics are only delivery: a message may be lost, doubled or late, and the store decides what it means.
package topics

import (
	"context"
	"iter"
)

// A Topic is a topic's name, without the namespace.
type Topic string

// The topics, in the order that a URL passes them.
const (
	Seeds        Topic = "seeds"
	Frontier     Topic = "url-frontier"
	RawPage      Topic = "raw-page"
	ParsedRecord Topic = "parsed-record"
	DeadLetter   Topic = "dead-letter"
)

// All lists the topics.
var All = []Topic{Seeds, Frontier, RawPage, ParsedRecord, DeadLetter}

var groups = map[Topic]string{
	Seeds: "scheduler", Frontier: "fetcher", RawPage: "parser", ParsedRecord: "sink", DeadLetter: "sweeper",
}

// Group returns the role that consumes the topic, which is also its consumer group's name without the namespace.
func (t Topic) Group() string { return groups[t] }

// MaxMessage is the most that a key and value may hold together: just under a broker's default limit.
const MaxMessage = 900 << 10

// A Message is a record on a topic. Messages with one key go to one partition, in order.
type Message struct {
	Key, Value []byte
}

// A Bus carries messages between services.
type Bus interface {
	// Publish returns when the bus has the messages, which it may keep. It blocks while the bus is full.
	Publish(ctx context.Context, t Topic, msgs ...Message) error
	// Subscribe returns a new member of the topic's group. It joins when it is run.
	Subscribe(t Topic) Subscription
	// Offsets returns how far the topic's group has come in each partition.
	Offsets(ctx context.Context, t Topic) ([]Offset, error)
	// Tail yields messages as they come, apart from any group. With fromStart, it begins with those that the bus still has.
	Tail(ctx context.Context, t Topic, fromStart bool) iter.Seq2[Message, error]
	Close() error
}

// A Handler deals with a batch of messages. The batch is committed once it returns nil.
type Handler func(ctx context.Context, batch []Message) error

// A Subscription is one member of a consumer group.
type Subscription interface {
	// Run hands over batches as soon as there is a message, up to parallel at once, and commits only those with no
	// unfinished batch before them. It returns a handler's first error, or nil when ctx ends. Either way it lets
	// the running handlers return, commits what is finished and leaves the group.
	Run(ctx context.Context, parallel int, handle Handler) error
	// Owns reports whether a message published now with this key would come to this member. It is cheap.
	Owns(key string) bool
}

// An Offset is a group's place in a partition.
type Offset struct {
	Partition int
	Committed int64 // the next message to be handled
	End       int64 // the next message to be written
}

// Lag returns the number of messages that a group has yet to finish.
func Lag(offsets []Offset) (lag int64) {
	for _, o := range offsets {
		lag += max(0, o.End-o.Committed)
	}
	return lag
}
