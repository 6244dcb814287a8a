package wiring

import (
	"context"
	"errors"
	"log/slog"

	"trawl/internal/store"
)

// unlessBroken leaves out each service's word on a broken store. That ends the process, which then says why, once.
type unlessBroken struct{ slog.Handler }

func (h unlessBroken) Handle(ctx context.Context, r slog.Record) error {
	for a := range r.Attrs {
		if err, ok := a.Value.Any().(error); ok && errors.Is(err, store.ErrBroken) {
			return nil
		}
	}
	return h.Handler.Handle(ctx, r)
}
