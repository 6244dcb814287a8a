package preset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// ProductFields is what Product finds. A field that the page lacks is zero.
type ProductFields struct {
	Name         string
	Price        decimal.NullDecimal
	Currency     string // an ISO 4217 code
	SKU          string
	GTIN         string
	Brand        string
	Availability string // a schema.org name, such as InStock or OutOfStock
	Image        string // an absolute URL
}

// listing is a product's page, both as declared and as shown.
type listing struct {
	*page
	*view
	doc     *html.Node
	product *thing
	offers  []*thing
}

// Product finds the product that a page is about.
func Product(doc *html.Node, pageURL string) ProductFields {
	p := readPage(doc, pageURL)
	l := listing{page: p, doc: doc, product: p.subject("product", "productgroup", "productmodel", "book", "vehicle", "/car")}
	name := p.name(l.product)
	l.view = readView(doc, p.headline(), name)
	l.offers = l.findOffers()

	found := ProductFields{
		Name:         name,
		SKU:          l.sku(),
		GTIN:         l.gtin(),
		Brand:        l.brand(),
		Availability: l.availability(),
		Image:        absolute(p.base, p.images(l.product)...),
	}
	if price, ok := l.price(found.Availability); ok {
		found.Price, found.Currency = decimal.NewNullDecimal(price.amount), l.currency(price.mark)
	}
	return found
}

// findOffers returns the things that may state the product's price, the likeliest first.
func (l listing) findOffers() []*thing {
	var offers []*thing
	for _, t := range append([]*thing{l.product}, l.product.all("hasvariant")...) {
		for _, offer := range t.all("offers") {
			offer = cmp.Or(l.byID[offer.get("@id")], offer)
			if len(offers) < maxValues {
				offers = append(append(offers, offer), offer.all("pricespecification", "offers")...)
			}
		}
	}
	if len(offers) == 0 {
		if offer := l.subject("offer"); offer != nil {
			offers = append(offers, offer)
		}
	}
	return append(offers, l.product, l.loose)
}

// declared returns the first text among the named properties of the product and its offers.
func (l listing) declared(names ...string) string {
	text := l.product.get(names...)
	for _, offer := range l.offers {
		text = cmp.Or(text, offer.get(names...))
	}
	return text
}

var brandLabel = regexp.MustCompile(`(?i)^(?:brand|marke|marque|marca|merk|marka|značka|бренд|品牌|ブランド|manufacturer|hersteller|fabricant|producent|производитель) ?(?:[:：] ?(.*))?$`)

func (l listing) brand() string {
	declared := slices.Concat(l.texts(l.product, "brand", "name"), l.texts(l.product, "manufacturer", "name"))
	return cmp.Or(cmp.Or(declared...), l.meta.get("product:brand", "og:brand"), cmp.Or(l.labelled(brandLabel)...))
}

var (
	availabilities = []string{
		"InStock", "OutOfStock", "PreOrder", "PreSale", "BackOrder", "SoldOut", "Discontinued",
		"LimitedAvailability", "InStoreOnly", "OnlineOnly", "MadeToOrder", "Reserved",
	}
	outOfStock = regexp.MustCompile(`(?i)^(?:(?:currently|temporarily|actuellement|derzeit|attualmente) )?(?:out of stock|sold out|unavailable|no longer available|ausverkauft|nicht (?:verfügbar|lieferbar)|rupture de stock|épuisé|indisponible|agotado|no disponible|esaurito|non disponibile|esgotado|indisponível|uitverkocht|niedostępny|нет в наличии|在庫切れ|售完)`)
	inStock    = regexp.MustCompile(`(?i)^(?:in stock|auf lager|en stock|disponibile|op voorraad|в наличии|skladem|buy now|add to (?:cart|basket|bag)|in den warenkorb|ajouter au panier|añadir a la cesta|añadir al carrito|aggiungi al carrello|comprar|do koszyka|в корзину|加入購物車|加入购物车|カートに入れる)`)
)

func (l listing) availability() string {
	declared := cmp.Or(l.declared("availability"), l.meta.get("product:availability", "og:availability"))
	declared = strings.Join(splitWords(lastSegment(declared)), "")
	if i := slices.IndexFunc(availabilities, func(a string) bool { return strings.EqualFold(a, declared) }); i >= 0 {
		return availabilities[i]
	}
	for _, s := range l.spans[l.anchor:] {
		switch {
		case s.zone&(elsewhere|hidden) != 0 || s.node.DataAtom == atom.Option:
		case outOfStock.MatchString(s.text):
			return "OutOfStock"
		case inStock.MatchString(s.text):
			return "InStock"
		}
	}
	return ""
}
