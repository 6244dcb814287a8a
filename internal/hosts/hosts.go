// Package hosts keeps what the fetchers know of each host: for the host's next owner, and for people to see.
package hosts

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/google/uuid"

	"trawl/internal/pace"
	"trawl/internal/store"
)

// A Host is the stored state of one host, over all crawls. Rates are in requests a second, and zero is no limit.
type Host struct {
	Name string `json:"name"` // as weburl.URL.Authority gives it
	pace.Memory
	Pace     float64   `json:"pace,omitempty"`
	Ceiling  float64   `json:"ceiling,omitempty"`
	Requests int64     `json:"requests"`
	Refusals int64     `json:"refusals"`
	Answered time.Time `json:"answered,omitzero"` // when it last gave an answer that was no refusal
	Updated  time.Time `json:"updated"`

	// Pages has an entry for each crawl, for scope.max_pages_per_host.
	Pages map[uuid.UUID]Pages `json:"pages,omitempty"`
}

// Pages counts the pages that one iteration has asked of a host.
type Pages struct {
	Iteration int   `json:"iteration"`
	Count     int64 `json:"count"`
}

// Limit returns the rate that the host was found to allow over all identities, or zero if it never refused.
func (h Host) Limit() (rate float64) {
	for _, r := range h.Learned {
		rate += r
	}
	return rate
}

// shards is part of the stored format. Ten million hosts put ten thousand in each set.
const shards = 1024

// Shard returns the set that holds name, in a family of sets that has a document for each host or site.
func Shard[T any](docs store.Docs, family, name string) store.Set[T] {
	return store.NewSet[T](docs, uuid.Nil, fmt.Sprintf("%s/%03x", family, crc32.ChecksumIEEE([]byte(name))%shards))
}

const family = "hosts"

// Get returns a host, or [store.ErrNotFound].
func Get(ctx context.Context, docs store.Docs, name string) (Host, error) {
	return Shard[Host](docs, family, name).Get(ctx, name)
}

// Put stores a host. Only the owner of its site may.
func Put(ctx context.Context, docs store.Docs, h Host) error {
	return Shard[Host](docs, family, h.Name).Put(ctx, h.Name, h)
}
