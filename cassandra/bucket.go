package cassandra

import (
	"context"
	"encoding/binary"
	"iter"
	"math/rand/v2"

	"github.com/gocql/gocql"

	"trawl/internal/store"
)

// Both numbers are part of the stored format.
const (
	trieFanOut     = 4      // a batch costs a Paxos round for each bucket that it meets; see BenchmarkRecordLayouts
	bucketCapacity = 50_000 // about 10 MB of usual records
)

// A trie spreads a run's records over buckets, one partition each. A record lives in the first bucket on its
// id's path that had room when it was made. Records never move and a full bucket stays full, so a reader goes
// down the path until it finds the record or a bucket with room.
//
// Buckets are numbered as in a heap. Number 0 is not a bucket, only the parent of the top ones.
type trie struct{ fanOut, capacity int64 }

// below returns the bucket that follows parent on the path of id.
func (t trie) below(parent int64, id store.ID) int64 {
	digits := binary.BigEndian.Uint64(id[8:]) ^ binary.BigEndian.Uint64(id[:8])
	for b := parent; b > 0; b = (b - 1) / t.fanOut {
		digits /= uint64(t.fanOut)
	}
	return parent*t.fanOut + 1 + int64(digits%uint64(t.fanOut))
}

func (t trie) children(parent int64) []int64 {
	children := make([]int64, t.fanOut)
	for i := range children {
		children[i] = parent*t.fanOut + 1 + int64(i)
	}
	return children
}

func (t trie) full(h header) bool { return h.size() >= t.capacity }

// A bucket names one partition of the records table.
type bucket struct {
	store.Run
	number int64
}

// cql binds the bucket's key to the statement's first three markers.
func (b bucket) cql(text string, args ...any) statement {
	return cql(text, append([]any{b.Crawl[:], b.Iteration, b.number}, args...)...)
}

const inBucket = " FROM records WHERE crawl = ? AND iteration = ? AND bucket = ?"

// headerID sorts before every record's id.
var headerID = []byte{0}

// A header describes its bucket, and changes in the same batch as its records.
type header struct {
	history history
	changes int64
	counts  [store.Stuck + 1]int64 // by state
}

func (h header) size() (n int64) {
	for _, count := range h.counts {
		n += count
	}
	return n
}

// A storedRow is a record or a header.
type storedRow struct {
	id, record []byte
	header
}

const selectStored = "SELECT id, record, history, changes, counts" + inBucket

func scanStored(it *gocql.Iter, row *storedRow) bool {
	var counts []int64
	ok := it.Scan(&row.id, &row.record, &row.history, &row.changes, &counts)
	copy(row.counts[:], counts)
	return ok
}

func (row storedRow) decode() (store.Record, error) {
	return store.DecodeRecord(store.ID(row.id), row.record)
}

// readBucket returns the header and those of the records that the bucket holds, all as of one moment.
// It takes fewer ids than pageRows.
func (s *Store) readBucket(ctx context.Context, b bucket, ids []store.ID) (h header, held map[store.ID]storedRow, err error) {
	keys := [][]byte{headerID}
	for i := range ids {
		keys = append(keys, ids[i][:])
	}
	held = make(map[store.ID]storedRow, len(ids))
	for row, err := range selectRows(ctx, s.conn, b.cql(selectStored+" AND id IN ?", keys), scanStored) {
		switch {
		case err != nil:
			return h, nil, err
		case len(row.id) == len(headerID):
			h = row.header
		default:
			held[store.ID(row.id)] = row
		}
	}
	return h, held, nil
}

// writeBucket stores records and their new header, unless the bucket has changed since the header was read.
func (s *Store) writeBucket(ctx context.Context, b bucket, h header, rows []statement) (bool, error) {
	from, to := h.history.version(), rand.Int64()|1
	update := cql("UPDATE records SET version = ?, history = ?, changes = ?, counts = ? WHERE crawl = ? AND iteration = ? AND bucket = ? AND id = ? IF version = ?",
		to, h.history.then(to), h.changes+1, h.counts[:], b.Crawl[:], b.Iteration, b.number, headerID, orNull(from))
	return s.swap(ctx, swap{
		table: "records", from: from, to: to,
		statements: append(rows, update),
		history:    b.cql("SELECT history"+inBucket+" AND id = ?", headerID),
	})
}

func (b bucket) insert(id store.ID, state store.State, record []byte) statement {
	return b.cql("INSERT INTO records (crawl, iteration, bucket, id, state, record) VALUES (?, ?, ?, ?, ?, ?)", id[:], int8(state), record)
}

// A bucketInfo is a bucket with its header.
type bucketInfo struct {
	bucket
	header
}

// buckets yields a run's buckets, each before its children.
func (s *Store) buckets(ctx context.Context, run store.Run) iter.Seq2[bucketInfo, error] {
	scan := func(it *gocql.Iter, b *bucketInfo) bool {
		var counts []int64
		ok := it.Scan(&b.number, &b.changes, &counts)
		b.Run = run
		copy(b.counts[:], counts)
		return ok
	}
	return func(yield func(bucketInfo, error) bool) {
		for todo := s.trie.children(0); len(todo) > 0; {
			n := min(len(todo), maxKeysPerIn)
			read := cql("SELECT bucket, changes, counts FROM records WHERE crawl = ? AND iteration = ? AND bucket IN ? AND id = ?",
				run.Crawl[:], run.Iteration, todo[:n], headerID)
			todo = todo[n:]
			for b, err := range selectRows(ctx, s.conn, read, scan) {
				if !yield(b, err) || err != nil {
					return
				}
				if s.trie.full(b.header) {
					todo = append(todo, s.trie.children(b.number)...)
				}
			}
		}
	}
}
