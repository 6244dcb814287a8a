package sweeper

import (
	"context"

	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/store"
)

// Collect frees what the specs of this sweeper's crawls no longer keep. Run calls it now and then.
func (s *Sweeper) Collect(ctx context.Context) error {
	return s.eachCrawl(ctx, func(c store.Crawl) error {
		sp, err := plan.Spec(c, spec.Overrides{})
		if err != nil {
			return err
		}
		freed, err := s.Pages.Collect(ctx, c, sp, store.Now())
		if freed.Cells > 0 || freed.Bodies > 0 || freed.Iterations > 0 {
			s.Log.Debug("collected", "crawl", c.Name, "iterations", freed.Iterations, "versions", freed.Cells, "bytes", freed.Bytes)
		}
		return err
	})
}
