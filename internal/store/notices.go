package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// A Notice is something that a crawl's operator should hear of.
type Notice struct {
	Key      string     `json:"key"` // the same event always has the same key
	Text     string     `json:"text"`
	Stuck    StuckCover `json:"stuck,omitzero"`
	Created  time.Time  `json:"created"`
	SentTo   []string   `json:"sent_to,omitempty"` // the places that have taken it
	Notified time.Time  `json:"notified,omitzero"` // when the last of them did
}

// A StuckCover says which stuck records a notice speaks for: those of the iteration, up to a time.
type StuckCover struct {
	Iteration int       `json:"iteration"`
	Fence     int64     `json:"fence"`
	Until     time.Time `json:"until"`
	Count     int64     `json:"count"` // all that were stuck then
}

// Notices returns a crawl's notices, by key.
func Notices(docs Docs, crawl uuid.UUID) Set[Notice] { return NewSet[Notice](docs, crawl, "notices") }

// Notify files a notice of plain text.
func Notify(ctx context.Context, docs Docs, crawl uuid.UUID, key, text string) error {
	return File(ctx, docs, crawl, Notice{Key: key, Text: text})
}

// File leaves a notice for the sweeper to deliver, unless one with its key is there already.
func File(ctx context.Context, docs Docs, crawl uuid.UUID, n Notice) error {
	n.Created = Now()
	_, err := Notices(docs, crawl).Update(ctx, n.Key, func(stored *Notice, exists bool) error {
		if exists {
			return Unchanged
		}
		*stored = n
		return nil
	})
	return err
}
