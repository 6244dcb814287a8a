package embedded

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"trawl/internal/store"
)

// recentRecords is more than are between a fetcher and the sink at once, and takes about 3 MB.
const recentRecords = 8 << 10

// recent holds the records that were last read or written, as they are stored. A record is read six times on its way
// through the stages, and each read in Pebble searches every layer. Its lock is held across a read and the write
// that depends on it.
type recent struct {
	sync.Mutex
	stored *simplelru.LRU[recordRef, []byte]
}

type recordRef struct {
	run store.Run
	id  store.ID
}

func newRecent() *recent {
	stored, _ := simplelru.NewLRU[recordRef, []byte](recentRecords, nil) // fails only for a size below 1
	return &recent{stored: stored}
}
