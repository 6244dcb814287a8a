package cassandra

import (
	"testing"

	"trawl/internal/store"
	"trawl/internal/storetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, migrated(t)) })
}
