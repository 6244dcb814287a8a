package spool

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"trawl/internal/rowjson"
	"trawl/internal/table"
)

// An Entry stands for a row in a sort. It is the row's identity and then seven 64-bit numbers: four that put
// the best of equal identities first, a digest of the values, and the row's extent. No identity is a prefix of another.
type Entry string

const (
	entryTail = 7 * 8
	// maxIdentity is how much of an identity is kept as it is. The rest becomes a hash.
	maxIdentity = 128
)

func appendEntry(identity []byte, row table.Row, values []byte, at extent) []byte {
	for _, n := range [...]uint64{
		^ordered(int64(row.Iteration)), ^ordered(row.FetchedAt.UnixMilli()), xxh3.HashString(row.PageURL), uint64(row.Index),
		xxh3.Hash(values), uint64(at.offset), uint64(at.size),
	} {
		identity = binary.BigEndian.AppendUint64(identity, n)
	}
	return identity
}

// ordered returns a number whose bytes sort as n does.
func ordered(n int64) uint64 { return uint64(n) ^ 1<<63 }

// Identity returns a text that is equal for rows of one identity, and that orders the others.
func (e Entry) Identity() string { return string(e[:len(e)-entryTail]) }

// SameValues reports whether two entries' rows hold exactly the same values.
func (e Entry) SameValues(other Entry) bool { return e.fromEnd(3) == other.fromEnd(3) }

func (e Entry) extent() extent { return extent{int64(e.fromEnd(2)), int64(e.fromEnd(1))} }

func (e Entry) fromEnd(n int) uint64 { return binary.BigEndian.Uint64([]byte(e[len(e)-8*n:][:8])) }

// An identifier holds the positions of a schema's key columns.
type identifier []int

func newIdentifier(s table.Schema) (id identifier) {
	for _, name := range s.Key {
		id = append(id, s.Column(name))
	}
	return id
}

// append appends a row's identity to an empty buffer.
func (id identifier) append(buf []byte, row table.Row) []byte {
	buf, keyed := append(buf, 'k'), false
	for _, column := range id {
		switch v := row.Values[column].(type) {
		case nil, table.Null:
			buf = append(buf, 0)
		case table.Int:
			buf, keyed = binary.BigEndian.AppendUint64(append(buf, 1), ordered(int64(v))), true
		case table.Decimal: // 1.50 and 1.5 are one key
			buf, keyed = append(append(append(buf, 1), v.Decimal.String()...), 0), true
		default: // JSON holds no zero byte
			buf, keyed = append(rowjson.AppendValue(append(buf, 1), table.KindString, v), 0), true
		}
	}
	if !keyed {
		buf = append(append(append(buf[:0], 'p'), row.PageURL...), 0)
		buf = binary.BigEndian.AppendUint64(buf, uint64(row.Index))
	}
	if len(buf) > maxIdentity {
		sum := sha256.Sum256(buf)
		buf = append(buf[:maxIdentity], sum[:16]...)
	}
	return buf
}
