package control

import (
	"context"
	"errors"
	"io"

	"trawl/internal/store"
)

func (c *Control) exportWARC(context.Context, io.Writer, store.Crawl, []int, ExportRequest) error {
	return errors.ErrUnsupported
}
