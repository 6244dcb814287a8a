package schemas

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"trawl/internal/rowjson"
	"trawl/internal/rowtest"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/topics"
)

var (
	ref      = Ref{store.Run{Crawl: uuid.UUID{1, 2}, Iteration: 3}, store.ID{4, 5}, 6, "https://www.shop.example.co.uk/p/1"}
	frontier = FrontierURL{ref, rowtest.Fetched}
	rawPage  = RawPage{ref, &Inline{200, http.Header{
		"Content-Type": {"text/html"}, "Date": {"Sun, 01 Mar 2026 08:00:00 GMT"}, "Etag": {`"5f3a"`}, "Server": {"caf\xe9\x1b"}, "Link": {"<b>", "<a>"},
	}, bytes.Repeat([]byte{0xfe}, 6000)}}
	parsedRecord = ParsedRecord{
		Ref: ref, Crawl: "shop", Revision: 7, FetchedAt: rowtest.Fetched, Parts: 1, Outcome: store.Stuck, Reason: "blocked", Cursor: "12",
		Tables: []table.Rows{rowtest.Sample(), {Schema: rowtest.Schema("string", "n int")}},
	}
	deadLetter = DeadLetter{ref, store.Queued, 2, 503, "busy", true, "seeds", []byte("\x00\xff")}
)

type encoder interface {
	Message() (topics.Message, error)
}

func decoder[T encoder](decode func(topics.Message) (T, error)) func(topics.Message) (encoder, error) {
	return func(m topics.Message) (encoder, error) { return decode(m) }
}

var samples = []struct {
	topic       topics.Topic
	value       encoder
	key         string
	fingerprint uint64
	decode      func(topics.Message) (encoder, error)
}{
	{topics.Frontier, frontier, "example.co.uk", 0x0856aa7022654ff7, decoder(DecodeFrontierURL)},
	{topics.RawPage, rawPage, ref.ID.String(), 0xa9d6fe0b2fb1a481, decoder(DecodeRawPage)},
	{topics.RawPage, RawPage{Ref: ref}, ref.ID.String(), 0xa9d6fe0b2fb1a481, decoder(DecodeRawPage)},
	{topics.ParsedRecord, parsedRecord, ref.ID.String(), 0x9ec4afb7ba9c6bbb, decoder(DecodeParsedRecord)},
	{topics.DeadLetter, deadLetter, ref.ID.String(), 0x048ce592454b7b42, decoder(DecodeDeadLetter)},
}

func TestRoundTrip(t *testing.T) {
	for _, s := range samples {
		m := must(s.value.Message())
		if got, err := s.decode(m); err != nil || !reflect.DeepEqual(got, s.value) || string(m.Key) != s.key {
			t.Errorf("%s: got key %s, %+v, %v", s.topic, m.Key, got, err)
		}
		if writers[s.fingerprint].topic != s.topic {
			t.Errorf("%s: a released schema has changed; add a version instead", s.topic)
		}
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	for i, s := range samples {
		value := must(s.value.Message()).Value
		for end := range value {
			if _, err := s.decode(topics.Message{Value: value[:end]}); err == nil {
				t.Fatalf("%s: the first %d of %d bytes were taken", s.topic, end, len(value))
			}
		}
		if _, err := s.decode(topics.Message{Value: append(value, 0)}); err == nil {
			t.Errorf("%s: a trailing byte was taken", s.topic)
		}
		if _, err := s.decode(must(samples[(i+2)%len(samples)].value.Message())); !errors.Is(err, ErrUnknownSchema) {
			t.Errorf("%s: another topic's message gave %v", s.topic, err)
		}
	}
}

func TestAHugeBlockCountIsRefused(t *testing.T) {
	value := must(ParsedRecord{}.Message()).Value
	value = append(value[:len(value)-1], 0xfe, 0xff, 0xff, 0xff, 0x0f)
	if _, err := DecodeParsedRecord(topics.Message{Value: value}); err == nil || !strings.Contains(err.Error(), "MaxBlockCount") {
		t.Errorf("got %v", err)
	}
}

func TestOversizedExtrasGiveWay(t *testing.T) {
	huge := strings.Repeat("\xff-", topics.MaxMessage)
	page := must(DecodeRawPage(must(RawPage{ref, &Inline{Header: http.Header{"Link": {huge}}}}.Message())))
	if page.Inline != nil || page.Ref != ref {
		t.Errorf("got a copy of a page that cannot fit")
	}
	letter := must(DecodeDeadLetter(must(DeadLetter{Reason: huge}.Message())))
	if !strings.HasPrefix(letter.Reason, "\ufffd-") {
		t.Errorf("the reason begins %.10q", letter.Reason)
	}
}

func TestJSON(t *testing.T) {
	for _, c := range []struct {
		topic topics.Topic
		m     topics.Message
		want  string
	}{
		{topics.Seeds, topics.Message{Key: []byte("shop"), Value: []byte("https://a.example/?a&b")}, `{"key":"shop","value":"https://a.example/?a&b"}`},
		{topics.Frontier, must(frontier.Message()), `"generation":6,"issued":"2026-03-01T08:00:00.25Z"`},
		{topics.RawPage, must(rawPage.Message()), `"compressed_bytes":6000`},
		{topics.ParsedRecord, must(parsedRecord.Message()), `"price":-19.90,`},
		{topics.DeadLetter, must(deadLetter.Message()), `"state":"queued","attempt":2,"status":503`},
		{topics.RawPage, topics.Message{Value: []byte("junk")}, `{"value":"junk","error":"not a raw-page message`},
	} {
		if got := string(JSON(c.topic, c.m)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s in it", c.topic, got, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range samples {
		f.Add(must(s.value.Message()).Value)
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		before := slices.Clone(value)
		for _, topic := range topics.All {
			if out := JSON(topic, topics.Message{Value: value}); !json.Valid(out) || bytes.ContainsFunc(out, rowjson.Unsafe) {
				t.Errorf("%s: rendered as %q", topic, out)
			}
		}
		if !bytes.Equal(before, value) {
			t.Error("decoding changed the message")
		}
	})
}

func BenchmarkCodecs(b *testing.B) {
	for _, s := range samples {
		b.Run("encode/"+string(s.topic), func(b *testing.B) {
			for b.Loop() {
				must(s.value.Message())
			}
		})
		b.Run("decode/"+string(s.topic), func(b *testing.B) {
			m := must(s.value.Message())
			for b.Loop() {
				must(s.decode(m))
			}
		})
	}
}
