package frontier

import (
	"hash/maphash"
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

// seenGeneration bounds the cache at twice this many URLs, or about 7 MB.
const seenGeneration = 100_000

// A seenCache remembers claims that the store has answered. Forgetting one costs only a read.
// It is asked about every link of every page, so it keeps two generations and no pointers, not a linked list.
type seenCache struct {
	mu           sync.Mutex
	recent, past map[seenKey]claim
}

// A seenKey has as many bits as a record's id, for a tenth of the cost. Its seeds are secret, so no site can make two collide.
type seenKey [2]uint64

var seenSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func runKey(run store.Run) seenKey {
	return seenKey{maphash.Comparable(seenSeeds[0], run), maphash.Comparable(seenSeeds[1], run)}
}

// with returns the key of a URL in the run whose key is k.
func (k seenKey) with(canonical string) seenKey {
	return seenKey{k[0] ^ maphash.String(seenSeeds[0], canonical), k[1] ^ maphash.String(seenSeeds[1], canonical)}
}

func (s *seenCache) covers(key seenKey, c claim) bool {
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

func (s *seenCache) add(key seenKey, c claim) {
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
