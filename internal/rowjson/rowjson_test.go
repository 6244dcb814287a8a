package rowjson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"trawl/internal/rowtest"
	"trawl/internal/table"
)

func sample() (table.Schema, table.Row) {
	rows := rowtest.Sample()
	return rows.Schema, table.Row{PageURL: "https://shop.example/?a&b", Iteration: 2, FetchedAt: rowtest.Fetched, Values: rows.Values[0]}
}

func TestRow(t *testing.T) {
	schema, row := sample()
	const want = `{"_type":"product","name":"茶 & <b>","id":9223372036854775807,"weight":0.25,"price":-19.90,"sold":false,` +
		`"added":"2026-03-01T08:00:00.25Z","extra":{"a":[1,null]},"sizes":[38,40],"nothing":null,` +
		`"page_url":"https://shop.example/?a&b","iteration":2,"fetched_at":"2026-03-01T08:00:00.25Z"}`
	if got := string(New(schema, true).Append(nil, row)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnyRowIsJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rowtest.Rows(t)
		enc := New(rows.Schema, rapid.Bool().Draw(t, "named"))
		for _, values := range rows.Values {
			for _, line := range [][]byte{enc.Append(nil, table.Row{Values: values}), enc.AppendValues(nil, values)} {
				if !json.Valid(line) {
					t.Fatalf("not JSON: %s", line)
				}
			}
		}
	})
}

func TestEscapes(t *testing.T) {
	const text = "\x1b[2J\x7f\u009b\u202e\u2066\u2028\xff\n\"é\ufffd"
	if got, want := string(AppendString(nil, text)), `"\u001b[2J\u007f\u009b\u202e\u2066\u2028\ufffd\n\"é`+"\ufffd\""; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := Printable("a\n\x1b\u202e", "\n"), "a\n"+`\u001b\u202e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\x1b\u202e\xff\"\\")
	f.Add("{\"k\":\n \"\u009b\xc3\"}")
	f.Fuzz(func(t *testing.T, s string) {
		var back string
		if err := json.Unmarshal(AppendString(nil, s), &back); err != nil || utf8.ValidString(s) && back != s {
			t.Errorf("read back %q, %v", back, err)
		}
		for _, out := range [][]byte{AppendString(nil, s), AppendJSON(nil, []byte(s))} {
			if !json.Valid(out) || !utf8.Valid(out) || strings.ContainsFunc(string(out), Unsafe) {
				t.Errorf("wrote %q", out)
			}
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	schema, row := sample()
	enc := New(schema, false)
	var buf []byte
	for b.Loop() {
		buf = enc.Append(buf[:0], row)
	}
}
