package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl/examples/internal/tour"
	"trawl/examples/internal/tourtest"
	"trawl/internal/trawltest"
)

func TestMain(m *testing.M) { tourtest.Main(m) }

func TestShop(t *testing.T) {
	trawltest.BothModes(t, func(t *testing.T, tr *trawltest.Trawl) {
		t.Parallel()
		site := new(shop)
		out := tourtest.Run(t, tr, func(example *tour.Tour) { watch(example, site) })

		// The home page, the listings and 13 products on each day: no sort order, no second address, and none for the reparse.
		if got, want := site.requests.Load(), int64(1+6+13+1+5+13); got != want {
			t.Errorf("the shop served %d pages, want %d", got, want)
		}
		monday, err := os.ReadFile(filepath.Join(tr.Dir, "monday.csv"))
		if err != nil {
			t.Fatal(err)
		}
		tourtest.Contains(t, string(monday), "K-101,Enamel kettle,Kitchen,34.00,12,", "K-105,Range cooker,Kitchen,1249.00,2,", "K-107,Tea caddy,Kitchen,")
		tourtest.Contains(t, out.Of("trawl why")[0], "scope.exclude")
		tourtest.Contains(t, out.Of("trawl diff")[0], "price: 1249.00 -> 999.00", `name: "Tea caddy" -> "Tin tea caddy"`,
			`- product sku="G-203"`, `+ product sku="W-303"`, "1 added, 1 removed, 5 changed")

		if crawls := out.Of("trawl crawl"); strings.Contains(crawls[0], "drift") || !strings.Contains(crawls[1], "new element s.compare-at") {
			t.Errorf("drift is not announced on Tuesday alone: %q", crawls)
		}
		tourtest.Contains(t, out.Of("trawl drift")[0], "pages: 4 in iteration 2", "compare_at: {css: s.compare-at, type: decimal}")
		tourtest.Contains(t, out.Of("trawl reparse")[0], "iteration 1 finished", "iteration 2 finished")

		export := out.Of("trawl export")[0]
		for _, p := range site.catalogue() {
			plain := strings.NewReplacer(",", "").Replace
			tourtest.Contains(t, export, fmt.Sprintf("\n%s,%s,%s,%s,%d,%s,", p.SKU, p.Name, p.Category, plain(p.Price), p.Stock, plain(p.CompareAt)))
		}
		if got := tr.Must("drift", "shop"); got != "No drift.\n" {
			t.Errorf("after the reparse: %s", got)
		}
	})
}
