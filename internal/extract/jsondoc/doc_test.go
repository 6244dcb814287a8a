package jsondoc

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseEmbedded(t *testing.T) {
	for script, want := range map[string]string{
		` {"a": 1} `: `{"a":1}`,
		`window["x"] = {b: 1}; window.data = {"a": "};"}; go()`: `{"a":"};"}`,
		`callback([1, 2]);`:             `[1,2]`,
		"//<![CDATA[\n{\"a\":1}\n//]]>": `{"a":1}`,
	} {
		if doc := ParseEmbedded([]byte(script)); doc == nil || doc.Root().JSON() != want {
			t.Errorf("%q: did not find %s", script, want)
		}
	}
}

func TestSlipsWithOneMeaningAreRead(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":\n\"two\r\n\tlines\"}":       `{"a":"two\r\n\tlines"}`,
		`["it\'s", "C:\dir\users", "\\'\""]`: `["it's","C:\\dir\\users","\\'\""]`,
		`[NaN, "NaN", Infinity]`:             `["NaN","NaN","Infinity"]`,
		`[-Infinity]`:                        `["-Infinity"]`,
		`{"a": "\ud83d", "a": 1.50e3}`:       `{"a":"` + "\ufffd" + `","a":1.50e3}`,
	} {
		if doc, err := Parse([]byte(text)); err != nil || doc.Root().JSON() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestBadDocumentsAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" ":                             "empty",
		`{"a": [1, 2`:                   "byte 11: unexpected EOF",
		`{"a": NaN, }`:                  "byte 6",
		`{"a": 1} {"a": 2}`:             "byte 8: more text follows",
		strings.Repeat("[", maxDepth+1): "nested",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add(` {"a\u0062" : [ -1.0e2 , {} , [ ] , "x\n:," ] ,"c":null, "":true} `)
	f.Add(`["\x", NaN]`)
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		doc, err := Parse(data)
		if string(data) != text {
			t.Fatal("the text was changed")
		}
		if !json.Valid(data) || !utf8.Valid(data) || len(text) > 2*maxDepth {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		want := decode(data)
		if got := doc.Root().asGeneric(); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(decode([]byte(doc.Root().JSON())), want) {
			t.Fatalf("got %#v and %s, want %#v", got, doc.Root().JSON(), want)
		}
	})
}
