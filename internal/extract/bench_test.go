package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func benchmark(b *testing.B, name, yaml string, p Page) {
	e := extractor(b, "politeness: {rate: unlimited}\n"+yaml)
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(p.Body)))
		for b.Loop() {
			if _, err := e.Extract(p); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkHTML(b *testing.B) {
	body := []byte(`<!doctype html><html lang="en"><title>A manual</title><h1>The <code>first</code> part</h1>`)
	for i := range 200 {
		body = fmt.Appendf(body, `<div class="entry"><a href="../part/%d.html#top">Part</a><p>Some words on <code>this part</code>, and on the next one.</p></div>`, i%50)
	}
	p := pageOf(htmlType, string(body))
	benchmark(b, "page", "", p)
	benchmark(b, "fields", "records: {r: {fields: {title: title, h1: h1}}}", p)
	benchmark(b, "each", "records: {r: {each: .entry, fields: {name: a, text: p}}}", p)
	b.Run("bare-tree", func(b *testing.B) {
		for b.Loop() {
			_, _ = html.Parse(bytes.NewReader(p.Body))
		}
	})
}

// BenchmarkJSON reads matches of 20 KB, most of whose fields are undeclared.
func BenchmarkJSON(b *testing.B) {
	player := []byte(`{"hero": 108, "kills": 9`)
	for i := range 90 {
		player = fmt.Appendf(player, `, "statistic_%d": %d`, i, i*i*7)
	}
	match := `{"id": 1, "seq": 2, "players": [` + strings.Repeat(string(player)+"},", 9) + string(player) + "}]}"
	benchmark(b, "1", matchesSpec, matchesPage(match))
	benchmark(b, "100", matchesSpec, matchesPage(strings.Repeat(match+",", 99)+match))
	b.Run("bare-encoding-json", func(b *testing.B) {
		for body := []byte(match); b.Loop(); {
			_ = json.Unmarshal(body, new(any))
		}
	})
}
