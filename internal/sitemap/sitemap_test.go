package sitemap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"trawl/internal/weburl"
)

const origin = "http://example.test"

var base = weburl.Stored(origin + "/f/doc.xml")

// readAll returns a document's links without origin, and marks sitemaps with a plus sign.
func readAll(doc string) ([]string, error) { return readFrom(strings.NewReader(doc)) }

func readFrom(r io.Reader) (links []string, err error) {
	for link, err := range Read(r, "", base) {
		if err != nil {
			return links, err
		}
		s := strings.TrimPrefix(link.URL.String(), origin)
		if link.Sitemap {
			s = "+" + s
		}
		links = append(links, s)
	}
	return links, nil
}

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return b.String()
}

func TestRead(t *testing.T) {
	const one = `<urlset><url><loc>http://example.test/1</loc></url></urlset>`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + one)
	for _, c := range []struct {
		name, doc, want string
		err             error
	}{
		{"no namespace", one, "/1", nil},
		{"odd namespace", `<urlset xmlns="https://www.google.com/schemas/sitemap/0.84/"><url><loc>/1</loc></url></urlset>`, "/1", nil},
		{"prefixed", `<s:urlset xmlns:s="x"><s:url><s:loc>/1</s:loc></s:url></s:urlset>`, "/1", nil},
		{"extensions are not pages", `<urlset><url><image:loc>/a</image:loc><image><loc>/b</loc></image><xhtml:link rel="alternate" href="/c"/><loc>/1</loc></url><loc>/d</loc></urlset>`, "/1", nil},
		{"index", `<sitemapindex><sitemap><loc>a.xml</loc></sitemap><sitemap> http://example.test/b </sitemap></sitemapindex>`, "+/f/a.xml +/b", nil},
		{"references", `<urlset><url><loc>/1?a&amp;b&#38;c&region=x&copy=1</loc></url></urlset>`, "/1?a&b&c&region=x&copy=1", nil},
		{"CDATA", "<urlset><url><loc>\n <![CDATA[/1?a&amp;b]]>\n</loc></url></urlset>", "/1?a&amp;b", nil},
		{"comment", `<urlset><!-- <url><loc>/0</loc></url> --><url><loc>/<!-- -->1</loc></url></urlset>`, "/1", nil},
		{"entries with no URL", `<urlset><url/><url><loc/></url><url><loc> </loc></url><url><loc>mailto:a@b</loc></url><url><loc>/1</loc></url></urlset>`, "/1", nil},
		{"own entities stay unexpanded", `<!DOCTYPE urlset [<!ENTITY a "x">]><urlset><url><loc>/&a;</loc></url></urlset>`, "/&a;", nil},
		{"byte order mark and blank lines", "\ufeff\n\n" + one, "/1", nil},
		{"script warning ahead", "Warning: x in <b>a.php</b><br />\n<?xml version='1.0'?>" + one, "/1", nil},
		{"UTF-16", utf16, "/1", nil},
		{"declared charset", "<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc>/\xe9</loc></url></urlset>", "/%C3%A9", nil},
		{"gzip", gzipped(one), "/1", nil},
		{"text", "\ufeffhttp://example.test/1\r\n\r\nnonsense\rhttp://example.test/2", "/1 /2", nil},
		{"gzipped text", gzipped("http://example.test/1\n"), "/1", nil},
		{"empty", "", "", nil},
		{"empty set", "<urlset/>", "", nil},

		{"RSS", `<rss><channel><link>/</link><image><url>/i</url></image><item><title>a</title><guid>http://example.test/g</guid><link>/1</link></item></channel></rss>`, "/1", nil},
		{"RSS guid", `<rss><item><guid>http://example.test/1</guid></item><item><guid>3</guid></item></rss>`, "/1", nil},
		{"RSS 1.0", `<rdf:RDF><channel><items/></channel><item><link>/1</link></item></rdf:RDF>`, "/1", nil},
		{"illegal characters", "<rss><item><title>\x08&#8;\xff\x00 & <3</title><link>/\x081</link></item><item><link>/2</link></item></rss>", "/1 /2", nil},
		{"markup in a description", `<rss><item><description>a<br><p><link>/x</link></description><link>/1</link></item></rss>`, "/1", nil},
		{"deep markup", "<rss><item><description>" + strings.Repeat("<b>", 1000) + "</description><link>/1</link></item></rss>", "/1", nil},
		{"Atom", `<feed><link href="/"/><entry><link rel="edit" href="/e"/><link type="application/pdf" href="/p"/><source><link href="/s"/></source><link href="1"/></entry></feed>`, "/f/1", nil},
		{"nested xml:base", `<feed xml:base="/a/file.xml"><entry xml:base="b/"><link xml:base="c/" href="1"/></entry><entry><link href="2"/></entry></feed>`, "/a/b/c/1 /a/2", nil},
		{"RSS xml:base", `<rss><channel xml:base="/a/"><item><link>1</link></item></channel></rss>`, "/a/1", nil},

		{"error page", "<!doctype html><html><a href='/1'>gone</a></html>", "", ErrFormat},
		{"error text", "Not found", "", ErrFormat},
		{"cut short", `<urlset><url><loc>/1</loc></url><url><loc>/2`, "/1", io.ErrUnexpectedEOF},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := readAll(c.doc)
			if strings.Join(got, " ") != c.want || !errors.Is(err, c.err) {
				t.Errorf("got %q, %v; want %q, %v", got, err, c.want, c.err)
			}
		})
	}
}

func TestReadErrorLosesNoLinkAndInventsNone(t *testing.T) {
	broken := errors.New("broken")
	for _, doc := range []string{origin + "/1\n" + origin + "/2", `<urlset><url><loc>/1</loc></url><url><loc>/2`} {
		got, err := readFrom(io.MultiReader(strings.NewReader(doc), iotest.ErrReader(broken)))
		if !slices.Equal(got, []string{"/1"}) || !errors.Is(err, broken) {
			t.Errorf("%q: got %q, %v", doc, got, err)
		}
	}
}

func TestEndlessTextIsRefused(t *testing.T) {
	err := readXML(strings.NewReader("<urlset><url><loc>"+strings.Repeat("a", maxToken+1)), base, nil)
	if err == nil || !strings.Contains(err.Error(), "longer than") {
		t.Errorf("got %v", err)
	}
}

func TestReadStreams(t *testing.T) {
	doc := strings.NewReader(large(5000))
	for range Read(doc, "", base) {
		break
	}
	if read := doc.Size() - int64(doc.Len()); read > 64<<10 {
		t.Errorf("read %d bytes for the first link", read)
	}
}

func TestWrittenURLsAreReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringMatching(`/[a-z]{1,4}\?([a-z&;=]|&amp;|&lt){1,8}`)).Draw(t, "paths")
		form := rapid.SampledFrom([][3]string{
			{"<urlset>", "<url><loc>%s</loc></url>", "</urlset>"},
			{"<rss><channel>", "<item><link>%s</link></item>", "</channel></rss>"},
			{"<feed>", `<entry><link href="%s"/></entry>`, "</feed>"},
		}).Draw(t, "form")
		var doc strings.Builder
		for _, path := range want {
			fmt.Fprintf(&doc, form[1], html.EscapeString(origin+path))
		}
		got, err := readFrom(iotest.OneByteReader(strings.NewReader(form[0] + doc.String() + form[2])))
		if !slices.Equal(got, want) || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`<feed xml:base="/a"><entry><link href="b"/></entry></feed>`)
	f.Add(`<urlset><url><loc><![CDATA[/a]]></loc></url></urlset>`)
	f.Fuzz(func(t *testing.T, doc string) {
		for link, err := range Read(strings.NewReader(doc), "", base) {
			if link.URL.IsZero() == (err == nil) {
				t.Fatalf("got %v, %v", link, err)
			}
		}
	})
}

func large(urls int) string {
	var doc strings.Builder
	for i := range urls {
		fmt.Fprintf(&doc, "<url><loc>%s/products/item-%d.html</loc><lastmod>2026-01-01</lastmod></url>\n", origin, i)
	}
	return "<urlset>" + doc.String() + "</urlset>"
}

func BenchmarkRead50000(b *testing.B) {
	doc := large(50_000)
	for b.Loop() {
		if _, err := readAll(doc); err != nil {
			b.Fatal(err)
		}
	}
}
