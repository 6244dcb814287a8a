package preset

import (
	"github.com/shopspring/decimal"
	"golang.org/x/net/html"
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

// Product finds the product that a page is about.
func Product(doc *html.Node, pageURL string) ProductFields {
	return ProductFields{}
}
