package preset

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/value"
)

// BenchmarkScale should show the same bytes a second at both sizes of each shape.
func BenchmarkScale(b *testing.B) {
	const depth = 500 // the parser refuses more than 512
	for _, shape := range []struct{ name, open, unit string }{
		{"paragraphs", "", body},
		{"deep", strings.Repeat(`<div class="date author" itemprop=name>`, depth), body},
		{"towers", "", strings.Repeat(`<div class="byline date" itemprop=a>`, depth) + "x y" + strings.Repeat("</div>", depth)},
		{"quotes", strings.Repeat("<blockquote>", depth), body},
		{"figures", "", "<figure><p>" + lead + "</figure>"},
		{"blank", strings.Repeat(`<b itemprop=a>`, depth), strings.Repeat(" ", 100)},
		{"prices", "", `<p class=price>€12<sup>99</sup><p>SKU: 123`},
		{"items", "<div itemscope itemtype=Product>", `<p itemprop="offers hasVariant" itemscope itemtype=Product><b itemprop=price>1</b>`},
		{"cells", body + "<table>", "<tr><td>a<td>b"},
	} {
		for _, size := range []int{500_000, 5_000_000} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				doc := parse(b, shape.open+strings.Repeat(shape.unit, size/len(shape.unit)))
				b.SetBytes(int64(size))
				for b.Loop() {
					Product(doc, "https://a.test/")
					if a := Article(doc, "https://a.test/", fetched); a.Content != nil {
						if _, err := value.Markdown(a.Content, "https://a.test/"); err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}
