package records_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"trawl/internal/clustertest"
	"trawl/internal/rowtest"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/records"
	"trawl/schemas"
	"trawl/topics"
	"trawl/topics/kafka"
)

type product struct {
	Price json.Number `json:"price"`
	URL   string      `json:"page_url"`
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func message(t *testing.T, url string, v records.Version, first int, prices ...string) topics.Message {
	rows := table.Rows{Schema: rowtest.Schema("product", "price decimal"), First: first}
	for _, price := range prices {
		rows.Values = append(rows.Values, table.Values{rowtest.Decimal(price)})
	}
	other := table.Rows{Schema: rowtest.Schema("other", "price bool"), Values: []table.Values{{table.Bool(true)}}}
	m, err := schemas.ParsedRecord{
		Ref: schemas.Ref{Run: store.Run{Iteration: v.Iteration}, Generation: v.Generation, URL: url}, Tables: []table.Rows{rows, other},
	}.Message()
	check(t, err)
	return m
}

func TestOrderAndRepeatsDoNotMatter(t *testing.T) {
	old, reparsed, next := records.Version{Iteration: 1}, records.Version{Iteration: 1, Generation: 1}, records.Version{Iteration: 2}
	msgs := []topics.Message{
		message(t, "a", old, 0, "1", "2", "3"), message(t, "a", reparsed, 0, "4.50"), message(t, "a", reparsed, 1, "5"),
		message(t, "b", reparsed, 0, "6"), message(t, "b", next, 0, "7"),
		message(t, "c", old, 0, "8"), message(t, "c", reparsed, 0),
	}
	rapid.Check(t, func(t *rapid.T) {
		products := records.NewTable[product]("product")
		for _, m := range rapid.Permutation(slices.Concat(msgs, rapid.SliceOf(rapid.SampledFrom(msgs)).Draw(t, "repeats"))).Draw(t, "order") {
			page, err := records.Decode(m.Value)
			check(t, err)
			check(t, products.Add(page))
		}
		if got, want := products.Rows(), []product{{"4.50", "a"}, {"5", "a"}, {"7", "b"}}; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

const export = `{"price":19.90,"page_url":"https://shop.example/茶","iteration":1,"fetched_at":"2026-03-01T08:00:00Z"}
{"_type":"review","page_url":"https://shop.example/茶","iteration":1,"fetched_at":"2026-03-01T08:00:00Z"}
{"price":5,"page_url":"https://shop.example/茶","iteration":1,"fetched_at":"2026-03-01T08:00:00Z"}
`

func ExampleReadExport() {
	products := records.NewTable[product]("product")
	err := records.ReadExport(strings.NewReader(export), "product", products.Add)
	fmt.Println(products.Rows(), err)
	// Output: [{19.90 https://shop.example/茶} {5 https://shop.example/茶}] <nil>
}

func TestAnExportAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(export)
	check(t, err)
	products := records.NewTable[product]("product")
	for _, text := range []string{"\uFEFF" + export, strings.ReplaceAll(export, "\n", "\r\n\r\n"), strings.TrimSpace(export), utf16} {
		check(t, records.ReadExport(strings.NewReader(text), "product", products.Add))
		if got := products.Rows(); len(got) != 2 {
			t.Errorf("%q gave %v", text, got)
		}
	}
	for text, want := range map[string]string{export[:len(export)-9]: "row 3 is not", "name,price\n": "row 1 is not", "{}": "no page_url"} {
		if err := records.ReadExport(strings.NewReader(text), "product", products.Add); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestFollow(t *testing.T) {
	cluster := kafka.Config{Brokers: clustertest.Kafka(t), Namespace: clustertest.Namespace(t)}
	bus, err := kafka.Open(t.Context(), cluster)
	check(t, err)
	defer bus.Close()
	check(t, bus.Migrate(t.Context(), 1, 0))
	defer func() { check(t, bus.DeleteTopics(t.Context())) }()
	publish := func(url string) {
		check(t, bus.Publish(t.Context(), topics.ParsedRecord, topics.Message{Value: []byte("junk")}, message(t, url, records.Version{}, 0)))
	}
	follow := func(group, until string) (urls string, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err = records.Follow(ctx, cluster, group, func(p records.Page) error {
			if urls += p.URL; p.URL == until {
				cancel()
			}
			return nil
		})
		return urls, err
	}
	replay := func(want string) {
		t.Helper()
		var got string
		note := func(p records.Page) error { got += p.URL; return nil }
		err := records.Replay(t.Context(), cluster, note)
		check(t, records.Replay(t.Context(), cluster, records.OfCrawl("another", note)))
		if err != nil || got != want {
			t.Errorf("Replay got %q, %v; want %q", got, err, want)
		}
	}
	replay("")
	mine := cluster.Namespace + ".mine"
	for _, step := range []struct{ url, group, want string }{{"a", mine, "a"}, {"b", mine, "b"}, {"c", "", "abc"}} {
		publish(step.url)
		if got, err := follow(step.group, step.url); err != nil || got != step.want {
			t.Errorf("group %q got %q, %v; want %q", step.group, got, err, step.want)
		}
	}
	check(t, bus.Migrate(t.Context(), 3, 0)) // partitions that stay empty
	replay("abc")
	check(t, bus.Publish(t.Context(), topics.ParsedRecord, topics.Message{Value: []byte("\xc3\x01 a newer schema")}))
	if _, err := follow(mine, ""); !errors.Is(err, schemas.ErrUnknownSchema) {
		t.Errorf("got %v", err)
	}
}
