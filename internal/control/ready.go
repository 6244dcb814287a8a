package control

import (
	"context"

	"trawl/internal/store"
	"trawl/topics"
)

// Unready names the part that does not answer, the store or the bus, with its error. The error is nil if both do.
func (c *Control) Unready(ctx context.Context) (part string, err error) {
	if _, err := c.Store.Doc(ctx, store.SetKey{Name: "probe"}, "probe"); err != nil {
		return "store", err
	}
	_, err = c.Bus.Offsets(ctx, topics.Frontier)
	return "bus", err
}
