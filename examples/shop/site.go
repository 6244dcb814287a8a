package main

import (
	"cmp"
	_ "embed"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// A shop is the sample site. All of it is made up.
type shop struct {
	sale     atomic.Bool
	requests atomic.Int64 // for pages
}

type product struct {
	SKU, Name, Category string
	Price, CompareAt    string
	Stock               int
}

func (p product) Path() string {
	return "/p/" + strings.ToLower(strings.ReplaceAll(p.Name, " ", "-"))
}

func (s *shop) catalogue() []product {
	products := []product{
		{"K-101", "Enamel kettle", "Kitchen", "34.00", "", 12},
		{"K-102", "Bread knife", "Kitchen", "21.50", "", 30},
		{"K-103", "Cast iron pan", "Kitchen", "48.00", "", 7},
		{"K-104", "Pepper mill", "Kitchen", "16.90", "", 25},
		{"K-105", "Range cooker", "Kitchen", "1,249.00", "", 2},
		{"K-106", "Linen apron", "Kitchen", "19.00", "", 18},
		{"K-107", "Tea caddy", "Kitchen", "8.75", "", 40},
		{"G-201", "Border spade", "Garden", "42.00", "", 9},
		{"G-202", "Watering can", "Garden", "27.00", "", 14},
		{"G-203", "Seed tray", "Garden", "3.20", "", 200},
		{"G-204", "Oak bench", "Garden", "310.00", "", 3},
		{"W-301", "Block plane", "Workshop", "56.00", "", 6},
		{"W-302", "Folding rule", "Workshop", "7.40", "", 55},
	}
	if !s.sale.Load() {
		return products
	}
	reduced := map[string]string{"K-101": "27.20", "K-105": "999.00", "G-202": "21.60", "G-204": "248.00"}
	for i, p := range products {
		if price, ok := reduced[p.SKU]; ok {
			products[i].Price, products[i].CompareAt = price, p.Price
		}
		if p.SKU == "K-107" {
			products[i].Name = "Tin tea caddy"
		}
	}
	products = slices.DeleteFunc(products, func(p product) bool { return p.SKU == "G-203" })
	return append(products, product{"W-303", "Marking gauge", "Workshop", "18.00", "", 11})
}

//go:embed site.html
var layout string

var pages = template.Must(template.New("").Parse(layout))

func (s *shop) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { s.show(w, "home", s.catalogue()[:2]) })
	mux.HandleFunc("/category/{name}", s.category)
	mux.HandleFunc("/p/", s.product)
	return mux
}

// category lists a few products. Its sort links add to the query that they find, so they never run out.
func (s *shop) category(w http.ResponseWriter, r *http.Request) {
	const perPage = 3
	products := slices.DeleteFunc(s.catalogue(), func(p product) bool { return !strings.EqualFold(p.Category, r.PathValue("name")) })
	if r.FormValue("sort") == "name" {
		slices.SortFunc(products, func(a, b product) int { return cmp.Compare(a.Name, b.Name) })
	}
	all := slices.Collect(slices.Chunk(products, perPage))
	page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	if page < 1 || page > len(all) {
		http.NotFound(w, r)
		return
	}
	listing := struct {
		Products []product
		Here     string
		Next     int
	}{Products: all[page-1], Here: r.URL.Path + "?"}
	if r.URL.RawQuery != "" {
		listing.Here += r.URL.RawQuery + "&"
	}
	if page < len(all) {
		listing.Next = page + 1
	}
	s.show(w, "category", listing)
}

func (s *shop) product(w http.ResponseWriter, r *http.Request) {
	products := s.catalogue()
	i := slices.IndexFunc(products, func(p product) bool { return p.Path() == r.URL.Path })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	s.show(w, "product", struct{ Product, Related product }{products[i], products[(i+5)%len(products)]})
}

func (s *shop) show(w http.ResponseWriter, name string, data any) {
	s.requests.Add(1)
	if err := pages.ExecuteTemplate(w, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
