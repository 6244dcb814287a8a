package seedlist

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"trawl/internal/weburl"
)

func readAll(file string) (urls []string, errs []error) {
	for u, err := range Read(strings.NewReader(file)) {
		if err != nil {
			errs = append(errs, err)
		} else {
			urls = append(urls, u.String())
		}
	}
	return urls, errs
}

func TestLayouts(t *testing.T) {
	want := []string{"https://a.test/", "https://b.test/x,y?z=1;2"}
	for name, file := range map[string]string{
		"comments":       "# see c.test\n\nhttps://a.test/ # first\n  # more\nhttps://b.test/x,y?z=1;2\t# https://c.test/\n",
		"pasted":         "```text\na.test\n<https://b.test/x,y?z=1;2>\n```",
		"no scheme":      "a.test\nb.test/x,y?z=1;2#top",
		"quotes":         "'a.test',\n“https://b.test/x,y?z=1;2”",
		"one column":     "Page URL\n\"\"\nhttps://a.test/\n\"https://b.test/x,y?z=1;2\"\n",
		"title rows":     "My sites,,\n,,\nurl,,\na.test,,\n\"https://b.test/x,y?z=1;2\",,\n",
		"columns":        "name,url\nA.com,https://a.test/\n\"B, Inc\",\"https://b.test/x,y?z=1;2\"\n",
		"semicolons":     "sep=;\nurl;note\na.test;one\n\"https://b.test/x,y?z=1;2\";two\n",
		"tabs":           "1\ta.test\n2\thttps://b.test/x,y?z=1;2\n",
		"quoted columns": "\"a.test\",\"one\"\n\"https://b.test/x,y?z=1;2\",\"two\"\n",
		"joined files":   "\ufeffa.test\n\ufeffhttps://b.test/x,y?z=1;2",
	} {
		if got, errs := readAll(file); !slices.Equal(got, want) || errs != nil {
			t.Errorf("%s: got %q, %v", name, got, errs)
		}
	}
}

func TestBadLineIsNamedAndReadingGoesOn(t *testing.T) {
	for line, want := range map[string]error{
		"some words":                      errNotURL,
		"ftp://a.test/":                   weburl.ErrScheme,
		"https://user:hunter2@a.test/":    weburl.ErrCredentials,
		"https://a.test/ https://b.test/": errSeveral,
		"https://a.test/,https://b.test/": errSeveral,
		"https://a.test/,Name":            errColumns,
		"https://a.test/caf\xe9":          errNotText,
		"a\x00.\x00t\x00":                 errNotText,
	} {
		urls, errs := readAll("a.test\r\n\r\n" + line + "\r\nb.test")
		err := errors.Join(errs...)
		if len(urls) != 2 || !errors.Is(err, want) || err.Error() != "line 3: "+want.Error() {
			t.Errorf("%q: got %q, %v; want %v", line, urls, err, want)
		}
	}
}

func TestUnusableFile(t *testing.T) {
	for file, want := range map[string]error{"just\nwords": errNoURLs, strings.Repeat("a", 2*maxLine): errLongLine, "# none yet\n": nil} {
		if urls, errs := readAll(file); urls != nil || !errors.Is(errors.Join(errs...), want) {
			t.Errorf("%.20q: got %q, %v; want %v", file, urls, errs, want)
		}
	}
}

func TestSavingDoesNotChangeTheList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\r\n\r\n"}).Draw(t, "line end")
		form := rapid.SampledFrom([]string{"%s", " %s\t", `"%s"`, "%s;;"}).Draw(t, "form")
		file := rapid.SampledFrom([]string{"", "URL" + end}).Draw(t, "heading")
		var want []string
		for _, typed := range rapid.SliceOfN(rapid.StringMatching(`(https?://)?[a-zé]{1,5}\.test/[a-zü]{0,5}`), 1, 400).Draw(t, "urls") {
			u, _ := weburl.ParseTyped(typed)
			want = append(want, u.String())
			file += fmt.Sprintf(form, typed) + end
		}
		switch rapid.IntRange(0, 3).Draw(t, "encoding") {
		case 1:
			file = "\ufeff" + file
		case 2:
			file, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		case 3:
			file, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(file)
		}
		if got, errs := readAll(file); !slices.Equal(got, want) || errs != nil {
			t.Fatalf("got %q, %v", got, errs)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("url;name\r\n\"a.test\";b # c\n")
	f.Fuzz(func(t *testing.T, file string) {
		for u, err := range Read(strings.NewReader(file)) {
			if u.IsZero() == (err == nil) {
				t.Fatalf("got %q, %v", u, err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	file := strings.Repeat("https://shop.example.com/products/item-12345.html\n", 1000)
	for b.Loop() {
		readAll(file)
	}
}

func TestAQuotedCellMayHoldLineBreaks(t *testing.T) {
	const rows = "note,url\n\"one, \"\"two\"\"\nsee other.example\n\",https://a.example/\n5\" disk,https://b.example/\n"
	for text, want := range map[string]string{
		rows:                         "https://a.example/ https://b.example/ ",
		rows + "\"open\nc.example\n": "https://a.example/ https://b.example/ line 6: a quoted cell is never closed",
	} {
		var got strings.Builder
		for u, err := range Read(strings.NewReader(text)) {
			if err != nil {
				got.WriteString(err.Error())
			} else {
				got.WriteString(u.String() + " ")
			}
		}
		if got.String() != want {
			t.Errorf("%q: got %q, want %q", text, got.String(), want)
		}
	}
}
