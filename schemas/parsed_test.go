package schemas

import (
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"trawl/internal/clustertest"
	"trawl/internal/rowtest"
	"trawl/internal/table"
	"trawl/topics"
)

func TestAnyRowsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rowtest.Rows(t)
		if len(rows.Schema.Columns) > 0 && rapid.Bool().Draw(t, "keyed") {
			rows.Schema.Key, rows.Schema.Columns[0].Index = []string{"c0"}, true
		}
		r := must(DecodeParsedRecord(must(ParsedRecord{Tables: []table.Rows{rows}}.Message())))
		if !reflect.DeepEqual(r.Tables[0], rows) {
			t.Fatalf("got %+v, want %+v", r.Tables[0], rows)
		}
	})
}

func TestPartsAddUpToTheWhole(t *testing.T) {
	filler := strings.Repeat("x", topics.MaxMessage)
	rapid.Check(t, func(t *rapid.T) {
		whole := parsedRecord
		whole.Tables = nil
		for _, name := range []string{"a", "b"} {
			rows := table.Rows{Schema: rowtest.Schema(name, "text string")}
			for _, size := range rapid.SliceOfN(rapid.IntRange(0, topics.MaxMessage-1000), 0, 4).Draw(t, "sizes") {
				rows.Values = append(rows.Values, table.Values{table.String(filler[:size])})
			}
			whole.Tables = append(whole.Tables, rows)
		}
		msgs := must(whole.Messages())
		if !reflect.DeepEqual(msgs, must(whole.Messages())) {
			t.Fatal("the same result was cut in two ways")
		}
		if sum := join(t, msgs); !reflect.DeepEqual(sum.Tables, whole.Tables) {
			t.Fatal("the parts differ from the whole")
		}
	})
}

func join(t rapid.TB, msgs []topics.Message) (sum ParsedRecord) {
	for i, m := range msgs {
		part := must(DecodeParsedRecord(m))
		if part.Part != i || part.Parts != len(msgs) || part.Outcome != parsedRecord.Outcome {
			t.Fatalf("message %d is part %d of %d, %s", i, part.Part, part.Parts, part.Outcome)
		}
		for _, rows := range part.Tables {
			if n := len(sum.Tables); n == 0 || sum.Tables[n-1].Schema.Name != rows.Schema.Name {
				sum.Tables = append(sum.Tables, table.Rows{Schema: rows.Schema})
			}
			last := &sum.Tables[len(sum.Tables)-1]
			if rows.First != len(last.Values) {
				t.Fatalf("part %d starts at row %d, want %d", i, rows.First, len(last.Values))
			}
			last.Values = append(last.Values, rows.Values...)
		}
	}
	return sum
}

func TestMoreRowsThanABlockHolds(t *testing.T) {
	r := parsedRecord
	r.Tables = []table.Rows{{Schema: rowtest.Schema("n", "n int"), Values: slices.Repeat([]table.Values{{table.Int(1)}}, 200_000)}}
	msgs := must(r.Messages())
	if got := len(join(t, msgs).Tables[0].Values); got != 200_000 || len(msgs) != 2 {
		t.Errorf("got %d rows in %d parts", got, len(msgs))
	}
}

func TestARowOverTheLimitIsNamed(t *testing.T) {
	rows := table.Rows{Schema: rowtest.Schema("book", "text string"), Values: []table.Values{{nil}, {table.String(make([]byte, topics.MaxMessage))}}}
	if _, err := (ParsedRecord{Tables: []table.Rows{rows}}).Messages(); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "book: row 2") {
		t.Errorf("got %v", err)
	}
}

func TestPythonReadsMessagesAsDocumented(t *testing.T) {
	_, recipe, _ := strings.Cut(string(must(os.ReadFile("../docs/topics.md"))), "```python\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	args := []string{"-X", "utf8", "-c", recipe + `
import sys
for message in (decode(bytes.fromhex(arg)) for arg in sys.argv[1:]):
    assert (message["iteration"], message["generation"]) == (3, 6)
    for row in rows(message) if "tables" in message else []:
        print(row)
`}
	for _, s := range samples {
		args = append(args, hex.EncodeToString(must(s.value.Message()).Value))
	}
	out, err := exec.CommandContext(t.Context(), clustertest.Python(t), args...).CombinedOutput()
	const want = `('product', 0, {'name': '茶 & <b>', 'id': 9223372036854775807, 'weight': 0.25, 'price': '-19.90', 'sold': False, ` +
		`'added': datetime.datetime(2026, 3, 1, 8, 0, 0, 250000, tzinfo=datetime.timezone.utc), 'extra': '{"a": [1, null]}', ` +
		`'sizes': [38, 40], 'nothing': None, 'absent': None, 'null_fields': ['nothing']})` + "\n"
	if err != nil || string(out) != want {
		t.Errorf("Python: %v\n%s", err, out)
	}
}
