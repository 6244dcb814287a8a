package coding

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	const meta1251 = `<meta charset="windows-1251">`
	padding := strings.Repeat(" ", 2*prescanLength)
	for _, c := range []struct{ name, contentType, head, body, want string }{
		{"mark beats header", "text/html; charset=windows-1252", "", "\ufeffé", "é"},
		{"UTF-16 mark", "text/html; charset=utf-8", "", "\xff\xfe\xe9\x00", "é"},
		{"header beats meta", "text/html; charset=latin1", meta1251, "\xe9", "é"},
		{"sloppy header", `Text/HTML;; Charset="KOI8-R"; charset=x`, "", "\xc1", "а"},
		{"unknown label", "text/html; charset=nonsense", meta1251, "\xe9", "й"},
		{"meta beats a guess", "text/html", meta1251, "é", "Г©"},
		{"meta windows-1252 beats a guess", "text/html", `<meta charset=iso-8859-1>`, "é", "Ã©"},
		{"http-equiv", "", `<meta content="text/html; charset=Shift_JIS" http-equiv=content-type>`, "\x82\xa0", "あ"},
		{"meta in a comment", "text/html", "<!--" + meta1251 + "-->", "é", "é"},
		{"late meta", "text/html", padding + meta1251, "\xe9", "й"},
		{"meta cannot mean UTF-16", "text/html", `<meta charset=utf-16>`, "é", "é"},
		{"meta in plain text", "text/plain", meta1251, "é", "é"},
		{"undeclared UTF-8, late", "text/html", padding, "é", "é"},
		{"undeclared and not UTF-8", "text/html", "", "\x92", "’"},
		{"bad byte in UTF-8", "text/html; charset=utf-8", "", "é\x92", "é\ufffd"},
		{"XML declaration", "application/rss+xml", `<?xml version="1.0" encoding='windows-1251'?>`, "\xe9", "й"},
		{"XML declaration cannot mean UTF-16", "text/xml", `<?xml version="1.0" encoding="UTF-16"?>`, "é", "é"},
		{"JSON with a mark", "application/json", "", "\ufeff{}", "{}"},
		{"JSON with a bad byte", "application/ld+json", "", "é\x92", "é\ufffd"},
		{"JSON with a charset", "application/json; charset=windows-1252", "", "\x92", "’"},
		{"binary", "image/png; charset=latin1", "", "\x89PNG\xff", "\x89PNG\xff"},
	} {
		if got := string(Text(c.contentType, []byte(c.head+c.body))); got != c.head+c.want {
			t.Errorf("%s: got %q, want %q", c.name, strings.TrimPrefix(got, c.head), c.want)
		}
	}
}

func TestTextDoesNotCopyUTF8(t *testing.T) {
	body := []byte("<meta charset=utf-8>é")
	for _, contentType := range []string{"text/html", "text/html; charset=UTF-8", "application/json"} {
		if got := Text(contentType, body); &got[0] != &body[0] {
			t.Errorf("%s was copied", contentType)
		}
	}
}

func TestTextReader(t *testing.T) {
	for _, c := range [][3]string{
		{"", "\ufeffé", "é"},
		{"text/plain; charset=latin1", "\xfe\xff\x00\xe9", "é"},
		{"text/plain; charset=latin1", strings.Repeat("\xe9", 5000), strings.Repeat("é", 5000)},
	} {
		if got, err := io.ReadAll(TextReader(c[0], strings.NewReader(c[1]))); string(got) != c[2] || err != nil {
			t.Errorf("%.20q as %q: got %.20q, %v", c[1], c[0], got, err)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("gbk", []byte("<meta charset=euc-kr>\xb0\xa1"))
	f.Fuzz(func(t *testing.T, label string, body []byte) {
		if got := Text("text/html; charset="+label, body); !utf8.Valid(got) {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkText(b *testing.B) {
	body := []byte(`<!doctype html><html lang="en"><head><meta charset="utf-8">` + strings.Repeat("<p>some text</p>", 2000))
	for b.Loop() {
		Text("text/html", body)
	}
}
