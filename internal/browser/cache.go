package browser

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// These hold the scripts and style sheets of dozens of sites.
	cacheBytes   = 64 << 20
	cacheEntries = 4096
	// cacheLife lets a long iteration see a site's new release.
	cacheLife = 15 * time.Minute
)

// A cache keeps what many pages load, and has it loaded once when they ask together.
type cache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, cached]
	bytes   int
	loading map[string]chan struct{}
}

type cached struct {
	*Resource
	size    int
	expires time.Time
}

func newCache() *cache {
	c := &cache{loading: map[string]chan struct{}{}}
	c.entries, _ = simplelru.NewLRU(cacheEntries, func(_ string, e cached) { c.bytes -= e.size }) // fails only for a size below 1
	return c
}

// get shares no failure between callers, since it may be only that the first one's page has ended.
func (c *cache) get(ctx context.Context, key string, load func() (*Resource, error)) (*Resource, error) {
	c.mu.Lock()
	for c.loading[key] != nil {
		done := c.loading[key]
		c.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		c.mu.Lock()
	}
	if e, ok := c.entries.Get(key); ok && time.Now().Before(e.expires) {
		c.mu.Unlock()
		return e.Resource, nil
	}
	done := make(chan struct{})
	c.loading[key] = done
	c.mu.Unlock()

	r, err := load()

	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.loading, key)
	close(done)
	c.entries.Remove(key)
	if err == nil && !strings.Contains(r.Header.Get("Cache-Control"), "no-store") {
		e := cached{r, len(key) + len(r.Body), time.Now().Add(cacheLife)}
		c.entries.Add(key, e)
		for c.bytes += e.size; c.bytes > cacheBytes; {
			c.entries.RemoveOldest()
		}
	}
	return r, err
}
