package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/theory/jsonpath"
	"pgregory.net/rapid"
)

func documents(depth int) *rapid.Generator[any] {
	scalars := rapid.SampledFrom([]any{nil, true, false, 0, 1, json.Number("2.50"), "", "x", "\"\x01é\\"})
	if depth == 0 {
		return scalars
	}
	inner := documents(depth - 1)
	names := rapid.SampledFrom([]string{"a", "b", "c", "d e", "'\n", "0"})
	return rapid.OneOf(rapid.MapOfN(names, inner, 0, 4).AsAny(), rapid.SliceOfN(inner, 0, 4).AsAny(), scalars)
}

var queries = rapid.Custom(func(t *rapid.T) string {
	steps := rapid.SampledFrom([]string{
		".a", ".b", "['d e']", "['0']", "['a','c']", "[*]", "[*]", "[0]", "[-1]", "[1:]", "[::-1]", "[:3:2]", "[::0]", "..a", "..*", "..[0]",
		"[?@.a]", "[?@ > 0]", "[?@.b == $.a]", "..[?@ == 'x']",
		"[?!@.a || @.b.c == 1]", "[?length(@.a) > 0]", "[?count(@.*) > 1 && @.a]", "[?@.a[?@.b]]", "[?@..a]", "[?@['a','b']]",
		"[?!match(@.a, 'x')]", "[?!(@['d e'] == @.c)]", `[?@["'\n"]]`, "[?value(@.a.*) == value($.*.b)]", "[?@['0'] || @[0]]",
	})
	return "$" + strings.Join(rapid.SliceOfN(steps, 0, 3).Draw(t, "steps"), "")
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decode(text []byte) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(0, decoder.Decode(&v))
	return v
}

func TestSelectAgreesWithTheLibrary(t *testing.T) {
	generator := documents(3)
	for seed := range 4000 {
		text, query := must(json.Marshal(generator.Example(seed))), queries.Example(seed*7+1)
		var got, want []string
		for _, v := range jsonpath.MustParse(query).Select(decode(text)) {
			want = append(want, string(must(json.Marshal(v))))
		}
		must(Compile(query)).Select(new(must(Parse(text)).Root()), func(n Node) bool {
			got = append(got, n.JSON())
			return true
		})
		if path := must(Compile(query)); path.IsSingular() {
			if one := path.One(new(must(Parse(text)).Root())); one.IsZero() != (len(got) == 0) || len(got) > 0 && one.JSON() != got[0] {
				t.Fatalf("%s in %s: One differs from %q", query, text, got)
			}
		}
		slices.Sort(got) // the library's maps have no order
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("%s in %s: got %q, want %q", query, text, got, want)
		}
	}
}

func TestAFilterCopiesOnlyWhatItReads(t *testing.T) {
	doc, found := must(Parse([]byte(`[{"team": 0, "moves": [{}, {}]}, {"team": 1, "moves": [{}]}]`))), 0
	must(Compile("$[?@.team == 1]")).Select(new(doc.Root()), func(Node) bool { found++; return true })
	if found != 1 || len(doc.generic) != 0 {
		t.Errorf("found %d, and copied %d containers", found, len(doc.generic))
	}
}

// checkStrays declares every stray of a document, which must leave none.
func checkStrays(t *testing.T, doc *Doc, query string) {
	t.Helper()
	var shape Shape
	shape.Declare(nil, 0, must(Compile(query)))
	for _, stray := range (Search{Shapes: []*Shape{&shape}, Limit: 1 << 20}).Strays(doc.Root()) {
		path, err := Compile(stray.Path)
		if err != nil {
			t.Fatalf("%s: %v", stray.Path, err)
		}
		shape.Declare(nil, 0, path)
	}
	if left := (Search{Shapes: []*Shape{&shape}, Limit: 1}).Strays(doc.Root()); len(left) > 0 {
		t.Fatalf("%s in %s: %s is still a stray", query, doc.Root().JSON(), left[0].Path)
	}
}

func TestDeclaringStraysLeavesNone(t *testing.T) {
	generator := documents(3)
	for seed := range 2000 {
		checkStrays(t, must(Parse(must(json.Marshal(generator.Example(seed))))), queries.Example(seed*7+1))
	}
}

func FuzzStrays(f *testing.F) {
	f.Add(`{"a":[{"b":1,"12":{"c d":null}}],"\u0000":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		if doc := ParseEmbedded([]byte(strings.ToValidUTF8(text, ""))); doc != nil {
			checkStrays(t, doc, "$.a[*].b")
		}
	})
}

func TestStrays(t *testing.T) {
	for _, c := range []struct{ doc, query, want string }{
		{`{"a":1,"b":{"c":{"d":1}}}`, "$.a", "[$.b]"},
		{`{"a":[{"b":1,"c":1},{"c":1,"d e":1}]}`, "$.a[-1].b", `[$.a[*].c $.a[*]["d e"]]`},
		{`{"a":{"x":{"b":1,"c":1},"y":{"c":1}}}`, "$.a.*.b", "[$.a.*.c]"},
		{`{"a":{"n":1,"17":{},"2024-01-02":{},"item_0":1}}`, "$.a.n", "[$.a.* $.a.item_0]"},
		{`{"a":{"b":{"p":1,"q":1}},"c":{"d":{"e":1}}}`, "$..p", "[$.a.b.q $.c]"},
		{`[{"type":"x","n":1,"m":1}]`, "$[?@.type=='x'].n", "[$[*].m]"},
	} {
		var shape Shape
		shape.Declare(nil, 0, must(Compile(c.query)))
		var got []string
		for _, s := range (Search{Shapes: []*Shape{&shape}, Limit: 10}).Strays(must(Parse([]byte(c.doc))).Root()) {
			got = append(got, s.Path)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s in %s: got %v, want %s", c.query, c.doc, got, c.want)
		}
	}
}
