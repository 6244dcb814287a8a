package store

import (
	"context"
	"iter"
	"time"
)

// Backlog keeps the URLs that wait for their host, in lanes: first-in, first-out logs of chunks.
//
// A lane has one writer, its site's owner, and the last write wins. A backlog may lose what was written just
// before a crash, since the records are the truth, but it never keeps a lane's Tail without the chunks below it.
type Backlog interface {
	// Park stores the chunks and then the lanes. It removes a lane whose Head has reached its Tail,
	// and frees chunks below a lane's Head, in whole segments if that suits the back end.
	Park(ctx context.Context, lanes []Lane, chunks []Chunk) error
	// Chunk returns the data of a chunk, or nil if there is none.
	Chunk(ctx context.Context, lane LaneKey, seq int64) ([]byte, error)
	// Lane returns a lane, or ErrNotFound.
	Lane(ctx context.Context, key LaneKey) (Lane, error)
	// Lanes yields every lane, in any order.
	Lanes(ctx context.Context) iter.Seq2[Lane, error]
}

// A LaneKey names the lane of one origin in one run.
type LaneKey struct {
	Run    Run
	Origin string // as weburl.URL.Origin gives it
}

// A Lane lists the chunks numbered from Head up to, but not including, Tail.
// A new lane starts at a number above any that its key has had, so that it never meets freed chunks.
type Lane struct {
	LaneKey
	Start      int64 // the number of its first chunk
	Head, Tail int64
	Parked     int64     // URLs in those chunks
	Oldest     time.Time // no unfinished URL in the lane was issued before this, give or take delivery order
	Updated    time.Time
}

// A Chunk holds a few parked URLs, in a form that only the fetcher reads.
type Chunk struct {
	Lane LaneKey
	Seq  int64
	Data []byte
}
