// Shop watches the prices of a made-up shop for two days.
package main

import (
	_ "embed"

	"trawl/examples/internal/tour"
)

const origin = "https://shop.example"

//go:embed shop.yaml
var spec string

func main() { tour.Main("shop", func(t *tour.Tour) { watch(t, new(shop)) }) }

func watch(t *tour.Tour, site *shop) {
	t.Serve(origin, site.handler())
	t.Write("shop.yaml", spec)

	t.Say("Monday. Crawl the catalogue, and stay out of its sort orders.")
	t.Trawl("crawl", "shop.yaml", "-o", "monday.csv")
	t.Trawl("why", "shop", t.Local(origin+"/category/kitchen?sort=name"))

	t.Say("Tuesday. A sale has begun, the range has changed, and one product has a new address.")
	site.sale.Store(true)
	t.Trawl("crawl", "shop.yaml")
	t.Trawl("diff", "shop")

	t.Say("The pages also show something that the spec does not know.")
	t.Trawl("drift", "shop")

	t.Say("Add that line to the spec, and fill the field from the stored pages.")
	t.Write("shop.yaml", spec+"      compare_at: {css: s.compare-at, type: decimal}\n")
	t.Trawl("reparse", "shop.yaml", "--iteration", "all")
	t.Trawl("export", "shop", "--format", "csv")
}
