package embedded

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/google/uuid"

	"trawl/internal/store"
)

// A kind is the first byte of a key, and the crawl's UUID follows it. The letters are stored.
type kind byte

// The kinds, with the rest of each key. A bar marks where [split] cuts it.
const (
	blobKind    kind = 'a' // key → its body's number and size
	cellKind    kind = 'c' // family, row, column | time, newest first
	docKind     kind = 'd' // set, name
	garbageKind kind = 'g' // → bytes of deleted bodies that may still be on disk
	chunkKind   kind = 'k' // iteration, origin, number
	laneKind    kind = 'l' // iteration, origin
	startsKind  kind = 'n' // → how often the store has been opened; belongs to no crawl
	openKind    kind = 'o' // iteration, id → nothing; there while the record is open
	recordKind  kind = 'r' // iteration, id
	tallyKind   kind = 's' // iteration
	rowKind     kind = 't' // record type, iteration in hex, page | generation, highest first, and place on the page
	bodyKind    kind = 'z' // number → a blob's data; must stay the last
)

var crawlKinds = []kind{blobKind, cellKind, docKind, garbageKind, chunkKind, laneKind, openKind, recordKind, tallyKind, rowKind, bodyKind}

// A key is built by appending fields, so that keys sort as their fields do.
type key []byte

const crawlKeyLen = 1 + len(uuid.UUID{})

func (k kind) of(crawl uuid.UUID) key {
	return append(append(make(key, 0, 128), byte(k)), crawl[:]...)
}

func (k kind) in(run store.Run) key { return k.of(run.Crawl).number(int64(run.Iteration)) }

// A zero byte inside text is escaped, which leaves these pairs free to end it. They sort before any text.
const (
	lastTextEnd = "\x00\x01"
	textEnd     = "\x00\x02"
	escapedZero = "\x00\xff"
)

func (k key) textStart(s string) key { return append(k, strings.ReplaceAll(s, "\x00", escapedZero)...) }
func (k key) text(s string) key      { return append(k.textStart(s), textEnd...) }
func (k key) lastText(s string) key  { return append(k.textStart(s), lastTextEnd...) }
func (k key) id(id store.ID) key     { return append(k, id[:]...) }
func (k key) number(n int64) key     { return binary.BigEndian.AppendUint64(k, uint64(n)^1<<63) }
func (k key) descending(n int64) key { return k.number(^n) }

// end returns the first key after all those that start with k. A kind is never 0xff, so there is one.
func (k key) end() key {
	end := bytes.Clone(k)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// fields reads a key's fields back.
type fields []byte

func (f *fields) text() string {
	for i := 0; i+1 < len(*f); i++ {
		if (*f)[i] == 0 && (*f)[i+1] != escapedZero[1] {
			s := strings.ReplaceAll(string((*f)[:i]), escapedZero, "\x00")
			*f = (*f)[i+len(textEnd):]
			return s
		}
	}
	return ""
}

func (f *fields) number() int64 {
	if len(*f) < 8 {
		return 0
	}
	n := int64(binary.BigEndian.Uint64(*f) ^ 1<<63)
	*f = (*f)[8:]
	return n
}

func (f *fields) descending() int64 { return ^f.number() }

// split returns the length of the part of a key that Bloom filters hold: a cell without its time, or a page
// without its rows. No such part starts another, so plain byte order is also the order of part, then rest.
func split(k []byte) int {
	if len(k) > crawlKeyLen && (kind(k[0]) == cellKind || kind(k[0]) == rowKind) {
		if i := bytes.Index(k[crawlKeyLen:], []byte(lastTextEnd)); i >= 0 {
			return crawlKeyLen + i + len(lastTextEnd)
		}
	}
	return len(k)
}
