package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// A Notice is something that a crawl's operator should hear of.
type Notice struct {
	Key      string    `json:"key"` // the same event always has the same key
	Text     string    `json:"text"`
	Created  time.Time `json:"created"`
	SentTo   []string  `json:"sent_to,omitempty"` // the places that have taken it
	Notified time.Time `json:"notified,omitzero"` // when the last of them did
}

// Notices returns a crawl's notices, by key.
func Notices(docs Docs, crawl uuid.UUID) Set[Notice] { return NewSet[Notice](docs, crawl, "notices") }

// Notify files a notice for the sweeper to deliver, unless one with this key is there already.
func Notify(ctx context.Context, docs Docs, crawl uuid.UUID, key, text string) error {
	_, err := Notices(docs, crawl).Update(ctx, key, func(n *Notice, exists bool) error {
		if exists {
			return Unchanged
		}
		*n = Notice{Key: key, Text: text, Created: Now()}
		return nil
	})
	return err
}
