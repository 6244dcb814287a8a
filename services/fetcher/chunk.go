package fetcher

import (
	"encoding/binary"
	"slices"
	"time"

	"trawl/internal/store"
)

// chunkSize is small because a lane's progress is stored in whole chunks, and a new owner checks the first again.
const chunkSize = 64

// A version is one generation of a record. It is fetched at most once.
type version struct {
	id         store.ID
	generation int
}

// An entry is a parked URL. The URL itself is in its record.
type entry struct {
	version
	issued time.Time
}

// An entry is stored as its id, its generation and its time in milliseconds.
const (
	idSize    = len(store.ID{})
	entrySize = idSize + 4 + 8
)

func encodeChunk(entries []entry) []byte {
	data := make([]byte, 0, len(entries)*entrySize)
	for _, e := range entries {
		data = append(data, e.id[:]...)
		data = binary.BigEndian.AppendUint32(data, uint32(e.generation))
		data = binary.BigEndian.AppendUint64(data, uint64(e.issued.UnixMilli()))
	}
	return data
}

// decodeChunk drops a damaged end, which the sweeper makes good like any lost message.
func decodeChunk(data []byte) []entry {
	entries := make([]entry, 0, len(data)/entrySize)
	for ; len(data) >= entrySize; data = data[entrySize:] {
		entries = append(entries, entry{
			version{store.ID(data), int(binary.BigEndian.Uint32(data[idSize:]))},
			time.UnixMilli(int64(binary.BigEndian.Uint64(data[idSize+4:]))).UTC(),
		})
	}
	return entries
}

func oldest(entries []entry) time.Time {
	return slices.MinFunc(entries, func(a, b entry) int { return a.issued.Compare(b.issued) }).issued
}

// extend returns the lane with entries added to its end.
func extend(l store.Lane, entries []entry) store.Lane {
	if first := oldest(entries); l.Head == l.Tail || first.Before(l.Oldest) {
		l.Oldest = first
	}
	l.Tail += int64(len(entries)+chunkSize-1) / chunkSize
	l.Parked += int64(len(entries))
	l.Updated = store.Now()
	return l
}

// chunksFor returns the chunks that extend adds to l.
func chunksFor(l store.Lane, entries []entry) (chunks []store.Chunk) {
	for part := range slices.Chunk(entries, chunkSize) {
		chunks = append(chunks, store.Chunk{Lane: l.LaneKey, Seq: l.Tail + int64(len(chunks)), Data: encodeChunk(part)})
	}
	return chunks
}
