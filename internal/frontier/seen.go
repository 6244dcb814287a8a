package frontier

import (
	"sync"

	"trawl/internal/store"
)

// rank orders kinds by how much is read from the page. A URL that is met as several kinds takes the highest.
var rank = [...]uint8{
	store.Asset: 0, store.Entry: 1, store.Page: 2, store.Seed: 3, store.Sitemap: 4, store.Feed: 4, store.Sequence: 4,
}

// A claim is the part of a link that can change what its page gives. Keeping the best of
// every claim on a URL makes a crawl's result independent of the order of its links.
type claim struct {
	depth   int32 // zero where depth is not limited
	rank    uint8
	carries bool
}

func (b *Batch) claim(l Link) claim { return b.claimOf(l.Depth, l.Kind, l.Carried) }

func (b *Batch) claimOf(depth int, kind store.Kind, carried map[string]string) claim {
	if b.plan.Spec.Scope.Depth == nil {
		depth = 0
	}
	return claim{int32(depth), rank[kind], len(carried) > 0} //nolint:gosec // no chain of links is 2³¹ long
}

func (c claim) covers(o claim) bool {
	return c.depth <= o.depth && c.rank >= o.rank && (c.carries || !o.carries)
}

// seenGeneration bounds the cache at twice this many URLs, or about 20 MB.
const seenGeneration = 1 << 16

// A seenCache remembers claims that the store has answered. Forgetting one costs only a read.
// It keeps two generations, not a linked list, because it is asked about every link of every page.
type seenCache struct {
	mu           sync.Mutex
	recent, past map[seenKey]claim
}

type seenKey struct {
	run store.Run
	url string
}

func (s *seenCache) covers(run store.Run, canonical string, c claim) bool {
	key := seenKey{run, canonical}
	s.mu.Lock()
	defer s.mu.Unlock()
	has, ok := s.recent[key]
	if !ok {
		if has, ok = s.past[key]; ok {
			s.put(key, has)
		}
	}
	return ok && has.covers(c)
}

func (s *seenCache) add(run store.Run, canonical string, c claim) {
	key := seenKey{run, canonical}
	s.mu.Lock()
	defer s.mu.Unlock()
	if has, ok := s.recent[key]; ok {
		c = claim{min(c.depth, has.depth), max(c.rank, has.rank), c.carries || has.carries}
	}
	s.put(key, c)
}

func (s *seenCache) put(key seenKey, c claim) {
	if s.recent == nil || len(s.recent) >= seenGeneration {
		s.recent, s.past = map[seenKey]claim{}, s.recent
	}
	s.recent[key] = c
}
