package preset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
)

func jsonLD(s string) string { return `<script type="application/ld+json">` + s + `</script>` }

func TestProductFromEachSource(t *testing.T) {
	want := fmt.Sprint(ProductFields{
		Name: "Blue mug", Price: decimal.NewNullDecimal(decimal.New(1299, 0)), Currency: "EUR", SKU: "M-100",
		GTIN: "4006381333931", Brand: "Acme", Availability: "InStock", Image: "https://shop.test/mug.jpg",
	})
	for source, page := range map[string]string{
		"JSON-LD": `<title>Blue mug</title>` + jsonLD(`{"@type": "Product", "name": "Teapot", "offers": {"price": 5}}`) + jsonLD(`{broken`) +
			jsonLD(`//<![CDATA[`+"\n"+`[{"@type": ["Product"], "name": "Blue`+"\n"+`mug", "sku": "M-100", "gtin13": 4006381333931, "brand": {"name": "Acme"}, "image": ["/mug.jpg"],
			"offers": [{"price": "1299.00", "priceCurrency": "EUR", "availability": "https://schema.org/InStock"}]}] //]]>`),
		"microdata": `<div itemscope itemtype="http://schema.org/Product"><h1 itemprop=name>Blue mug</h1><img itemprop=image src=mug.jpg>
			<b itemprop=sku>M-100</b><meta itemprop=gtin13 content=4006381333931><i itemprop=brand itemscope><b itemprop=name>Acme</b></i>
			<p itemprop=offers itemscope><b itemprop=price>1.299,00</b><meta itemprop=priceCurrency content=EUR><link itemprop=availability href="http://schema.org/InStock">`,
		"OpenGraph": `<meta property=og:title content="Blue mug"><meta property=og:image content=/mug.jpg><meta property=product:price:amount content=1299>
			<meta property=product:price:currency content=EUR><meta property=product:retailer_item_id content=M-100><meta property=product:ean content=4006381333931>
			<meta property=product:brand content=Acme><meta property=product:availability content="in stock">`,
		"the visible page": `<meta property=og:image content=/mug.jpg><h1>Blue mug</h1><p class=price>1 299,- €<p>Art.-Nr.: M-100<button>Add to basket</button>
			<table><tr><th>EAN<td>4006381333931<tr><th>Brand<td>Acme</table>`,
	} {
		if got := fmt.Sprint(Product(parse(t, page), "https://shop.test/mug")); got != want {
			t.Errorf("from %s:\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestProductPrice(t *testing.T) {
	const h1 = `<h1>Mug</h1>`
	for _, tc := range []struct{ host, page, want string }{
		{"shop.test", `<p>Free shipping over £50</p>` + h1 + `<p><del>£20.00</del> £15.00`, "15 GBP"},
		{"shop.test", h1 + `<p class="old-price">€20<p class="price">Save €5<p class="price">€15`, "15 EUR"},
		{"shop.test", h1 + `<p class="price"><span>€</span><span>1.299</span><sup>95</sup>`, "1299.95 EUR"},
		{"shop.test", h1 + `<p class="price">12<sup>€99</sup>`, "12.99 EUR"},
		{"shop.test", h1 + `<p class="price">12,50€`, "12.5 EUR"},
		{"shop.test", h1 + `<p>€ 9<div class="related"><a href="/b"><b class="price">€ 3</b></a></div>`, "9 EUR"},
		{"shop.cl", h1 + `<p class="price">$4.250`, "4250 CLP"},
		{"shop.test", h1 + `<p class="price">KWD 4.250`, "4.25 KWD"},
		{"shop.test", h1 + `<p class="price">$5`, "5 "},
		{"shop.test", jsonLD(`{"@type": "Product", "offers": {"price": "3.459", "priceCurrency": "USD"}}`), "3.459 USD"},
		{"shop.test", jsonLD(`{"@type": "Product", "offers": {"price": 20, "priceCurrency": "CAD"}}`) + h1 + `<p class="price"><s>$20</s> $15`, "15 CAD"},
		{"shop.test", jsonLD(`{"@type": "Product", "offers": {"price": 20, "priceCurrency": "USD"}}`) + h1 + `<p class="price">$2 gift wrap<p>$20`, "20 USD"},
		{"shop.test", h1 + `<p>Sold out<div class="related"><b class="price">€3</b></div>`, "none"},
		{"shop.test", h1 + `<p>Holds 350 ml, since 1999.`, "none"},
	} {
		p, got := Product(parse(t, tc.page), "https://"+tc.host+"/mug"), "none"
		if p.Price.Valid {
			got = p.Price.Decimal.String() + " " + p.Currency
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.page, got, tc.want)
		}
	}
}

func TestProductCodes(t *testing.T) {
	for _, tc := range []struct{ page, sku string }{
		{jsonLD(`{"@type": "Product", "sku": "99120"}`) + `<p>Product code: <b>A-17</b>`, "A-17"},
		{jsonLD(`{"@type": "Product", "sku": "4711"}`) + `<p>Item no. 555`, "4711"},
		{`<input type=hidden name=product_id value=4711>`, "4711"},
		{`<p>SKU: N/A<p>EAN: 4006381333932`, ""},
	} {
		if p := Product(parse(t, tc.page), "https://shop.test/mug-4711"); p.SKU != tc.sku || p.GTIN != "" {
			t.Errorf("%s: got SKU %q and GTIN %q, want only %q", tc.page, p.SKU, p.GTIN, tc.sku)
		}
	}
}

func FuzzPresets(f *testing.F) {
	f.Add(`<h1>Mug</h1><p class=price>12<sup>€99</sup><p>SKU: <b>1</b>` + body)
	f.Add(jsonLD(`{"@type": "Product", "@id": "a", "offers": {"@id": "a"}}`) + `<p itemscope itemprop="a b"><a href=x>` + lead)
	f.Fuzz(func(t *testing.T, page string) {
		if strings.Count(page, "<") > 400 {
			return // the parser refuses deeper nesting
		}
		doc := parse(t, page)
		if a := Article(doc, "https://a.test/", fetched); (a.Text == "") != (a.Content == nil) {
			t.Errorf("text %q with content %v", a.Text, a.Content)
		}
		if p := Product(doc, "https://a.test/"); p.Price.Valid && !p.Price.Decimal.IsPositive() {
			t.Errorf("price %v", p.Price)
		}
	})
}
