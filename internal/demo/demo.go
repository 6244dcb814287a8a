// Package demo is a small made-up book shop, with a spec that crawls it.
package demo

import (
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Spec returns the spec for a shop at this origin.
func Spec(origin string) string {
	return `name: demo
seeds: [` + origin + `/]
politeness: {rate: unlimited}   # only because this site is our own
records:
  book:
    match: /book/
    fields:
      title:    {css: h1, required: true}
      price:    {css: .price, type: decimal}
      in_stock: {css: .stock, attr: data-available, type: bool}
      tags:     {css: .tag, type: list<string>}
`
}

type book struct {
	Title, Price string
	InStock      bool
	Tags         []string
}

var books = []book{
	{"Knots for Impatient Sailors", "€12.50", true, []string{"craft", "sea"}},
	{"The Herring Almanac", "€8.99", true, []string{"fish", "reference"}},
	{"Mending Nets by Lamplight", "€23.00", false, []string{"craft"}},
	{"A Field Guide to Fog", "€17.25", true, []string{"weather", "reference"}},
	{"Charts of Imaginary Shoals", "€1,299.00", false, []string{"maps", "rare"}},
	{"Crème de la Mer: Galley Cooking", "€19.90", true, []string{"food", "sea"}},
}

var (
	front = template.Must(template.New("").Parse(`<!doctype html><html lang="en"><title>Harbour Books (made up)</title>
<h1>Harbour Books</h1><ul>{{range $i, $b := .}}<li><a href="/book/{{$i}}">{{$b.Title}}</a>{{end}}</ul>
<a href="/basket">Basket</a>`))
	detail = template.Must(template.New("").Parse(`<!doctype html><html lang="en"><title>{{.Title}}</title>
<h1>{{.Title}}</h1><p class="{{.PriceClass}}">{{.Price}}</p><p class="stock" data-available="{{.InStock}}"></p>
<ul>{{range .Tags}}<li class="tag">{{.}}{{end}}</ul><a href="/">All books</a>`))
)

// Site returns the shop. Redesigned, it has another class for prices and one price cut.
func Site(redesigned bool) http.Handler {
	books, priceClass := slices.Clone(books), "price"
	if redesigned {
		books[0].Price, priceClass = "€9.50", "amount"
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _ = front.Execute(w, books) })
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = strings.NewReader("User-agent: *\nDisallow: /basket\n").WriteTo(w)
	})
	mux.HandleFunc("GET /book/{n}", func(w http.ResponseWriter, r *http.Request) {
		if n, err := strconv.Atoi(r.PathValue("n")); err == nil && n >= 0 && n < len(books) {
			_ = detail.Execute(w, struct {
				book
				PriceClass string
			}{books[n], priceClass})
		} else {
			http.NotFound(w, r)
		}
	})
	return mux
}
