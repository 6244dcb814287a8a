package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl/examples/internal/tour"
	"trawl/examples/internal/tourtest"
	"trawl/internal/trawltest"
)

func TestMain(m *testing.M) { tourtest.Main(m) }

func TestNews(t *testing.T) {
	trawltest.BothModes(t, func(t *testing.T, tr *trawltest.Trawl) {
		t.Parallel()
		sites := new(press)
		out := tourtest.Run(t, tr, func(example *tour.Tour) { read(example, sites) })

		if got := sites.served.Load(); got != 9 {
			t.Errorf("the papers served %d articles, want each of the 9 once", got)
		}
		crawls := out.Of("trawl crawl")
		tourtest.Contains(t, crawls[0], "iteration 1 finished", ": 10 processed.")
		tourtest.Contains(t, crawls[1], "iteration 2 finished", ": 5 processed.")
		if strings.Contains(out.Text, "Resuming") {
			t.Error("a new iteration is said to be resumed")
		}
		tourtest.Contains(t, out.Of("digest")[0], "9 articles tell 7 stories.",
			`"r2": "Moor marathon`, `"r3": "Late header`, `"r5": "Dimmer street lamps`, `"r7": "Tidal barrier`)

		html, err := os.ReadFile(filepath.Join(tr.Dir, "digest.html"))
		if err != nil {
			t.Fatal(err)
		}
		tourtest.Contains(t, string(html), "Bakers buy the mill &lt;and its debts&gt;")
		_, last, _ := strings.Cut(string(html), "For r7")
		first, rest, _ := strings.Cut(last, "</article>")
		tourtest.Contains(t, first, `/images/barrier.svg"`, "<p>The new tidal barrier at Saltmere",
			">The Sample Herald</a>", ">The Sample Ledger</a>", ">The Sample Courier</a>")
		if strings.Contains(rest, "barrier") {
			t.Errorf("the wire story is listed twice: %s", last)
		}
	})
}
