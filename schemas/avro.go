package schemas

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/linkedin/goavro/v2"

	"trawl/internal/store"
	"trawl/topics"
)

// A schema is named <topic>.v<version>.avsc. One that has been released is never changed or removed.
//
//go:embed *.avsc
var avsc embed.FS

// ErrTooLarge is the error for a message, or a single row, that no topic would take.
var ErrTooLarge = errors.New("too large for a message")

// ErrUnknownSchema is the error for a message whose fingerprint is that of no schema of its topic.
var ErrUnknownSchema = errors.New("unknown schema")

// A writer is one version of one topic's schema.
type writer struct {
	topic topics.Topic
	codec *goavro.Codec
}

var writers = loadWriters() // by fingerprint

// The versions that are written.
var (
	frontierWriter = loadWriter("url-frontier.v1.avsc")
	rawWriter      = loadWriter("raw-page.v1.avsc")
	parsedWriter   = loadWriter("parsed-record.v1.avsc")
	deadWriter     = loadWriter("dead-letter.v1.avsc")
)

func init() {
	// goavro allocates what a block's header asks for, so five corrupt bytes could claim 32 GiB.
	// It writes a longer array as several blocks.
	goavro.MaxBlockCount = 1 << 16
	goavro.MaxBlockSize = topics.MaxMessage
}

func loadWriters() map[uint64]writer {
	all := map[uint64]writer{}
	for _, name := range must(fs.Glob(avsc, "*.avsc")) {
		w := loadWriter(name)
		all[w.codec.Rabin] = w
	}
	return all
}

func loadWriter(name string) writer {
	topic, _, _ := strings.Cut(name, ".")
	return writer{topics.Topic(topic), must(goavro.NewCodec(string(must(avsc.ReadFile(name)))))}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A datum is a record as goavro holds it.
type datum = map[string]any

// get returns a field, or the zero value if the writer's schema had no such field.
func get[T any](d datum, name string) T {
	v, _ := d[name].(T)
	return v
}

func getInt(d datum, name string) int { return int(get[int64](d, name)) }

func getState(d datum, name string) store.State {
	symbol := get[string](d, name)
	for s := range store.Stuck + 1 {
		if s.String() == symbol {
			return s
		}
	}
	return store.Absent
}

// text makes s fit for an Avro string, which other libraries refuse unless it is UTF-8.
func text(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// encode adds ref to d and writes it in single-object encoding. bulk is the size of its large fields.
func (w writer) encode(key string, ref Ref, d datum, bulk int) (topics.Message, error) {
	d["crawl_id"], d["iteration"] = ref.Run.Crawl[:], ref.Run.Iteration
	d["id"], d["generation"], d["url"] = ref.ID[:], ref.Generation, text(ref.URL)
	value, err := w.codec.SingleFromNative(make([]byte, 0, 128+len(ref.URL)+bulk), d)
	if err == nil && len(key)+len(value) > topics.MaxMessage {
		err = ErrTooLarge
	}
	if err != nil {
		return topics.Message{}, fmt.Errorf("encode %s message: %w", w.topic, err)
	}
	return topics.Message{Key: []byte(key), Value: value}, nil
}

// decode reads a message of topic t by the schema that wrote it. The bytes in the result are those of m.
func decode(t topics.Topic, m topics.Message) (Ref, datum, error) {
	fingerprint, body, err := goavro.FingerprintFromSOE(m.Value)
	if err != nil {
		return Ref{}, nil, fmt.Errorf("not a %s message: it is not in Avro's single-object encoding", t)
	}
	w := writers[fingerprint]
	if w.topic != t {
		return Ref{}, nil, fmt.Errorf("%w %016x for a %s message: if a newer trawl wrote it, upgrade this one", ErrUnknownSchema, fingerprint, t)
	}
	native, rest, err := w.codec.NativeFromBinary(body)
	if err == nil && len(rest) > 0 {
		err = errTrailing
	}
	if err != nil {
		return Ref{}, nil, fmt.Errorf("corrupt %s message: %w", t, err)
	}
	d, _ := native.(datum)
	ref := Ref{Run: store.Run{Iteration: getInt(d, "iteration")}, Generation: getInt(d, "generation"), URL: get[string](d, "url")}
	copy(ref.Run.Crawl[:], get[[]byte](d, "crawl_id"))
	copy(ref.ID[:], get[[]byte](d, "id"))
	return ref, d, nil
}

var errTrailing = errors.New("bytes after its end")
