//go:build trial

// These runs are timed, so they need an idle machine: go test -tags trial -run Trial -v ./internal/advise

package advise_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/advise"
	"trawl/internal/cli"
	"trawl/internal/trawltest"
)

func TestMain(m *testing.M) { trawltest.Main(m, cli.Main) }

// sites starts sites, each at an address of its own, whose front pages link to so many others. It returns a spec for them.
func sites(t *testing.T, count, pages int, page http.HandlerFunc) string {
	spec := "name: trial\npoliteness: {rate: unlimited, connections: 4}\nseeds:\n"
	for i := range count {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprintf("127.7.0.%d:0", i+1))
		if err != nil {
			t.Fatal(err)
		}
		server := &httptest.Server{Listener: listener, Config: &http.Server{ReadHeaderTimeout: time.Minute}}
		server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch w.Header().Set("Content-Type", "text/html"); r.URL.Path {
			case "/":
				for n := range pages {
					fmt.Fprintf(w, `<a href="/p/%d">%[1]d</a>`, n)
				}
			case "/robots.txt", "/sitemap.xml":
				http.NotFound(w, r)
			default:
				page(w, r)
			}
		})
		server.Start()
		t.Cleanup(server.Close)
		spec += "  - " + server.URL + "/\n"
	}
	return spec
}

// crawl runs the spec on a new store, and returns how long that took.
func crawl(t *testing.T, spec string, flags ...string) (*trawltest.Trawl, time.Duration) {
	tr, start := trawltest.Embedded(t), time.Now()
	tr.Must(slices.Concat([]string{"crawl", tr.Write("trial.yaml", spec)}, flags)...)
	return tr, time.Since(start)
}

func ask(tr *trawltest.Trawl, deadline time.Duration) advise.Advice {
	return trawltest.JSON[advise.Advice](tr, "advise", "trial", "--json", "--finish-in", deadline.String())[0]
}

// trial runs a crawl with the flags, asks how to run it in a share of that time, and does as it is told.
func trial(t *testing.T, spec string, want advise.Limit, share float64, flags ...string) (*trawltest.Trawl, time.Duration) {
	tr, before := crawl(t, spec, flags...)
	deadline := time.Duration(share * float64(before)).Round(100 * time.Millisecond)
	t.Log("\n" + tr.Must("advise", "trial", "--finish-in", deadline.String()))
	a := ask(tr, deadline)
	if a.Bottleneck != want || a.Impossible {
		t.Fatalf("want a bottleneck of %s, and a deadline that can be met", want)
	}
	_, after := crawl(t, spec, "--slots", strconv.Itoa(a.Counts.SlotsFlag), "--parsers", strconv.Itoa(a.Counts.ParsersFlag))
	t.Logf("took %.1f s; for a deadline of %.1f s, the advice gave %.1f s", before.Seconds(), deadline.Seconds(), after.Seconds())
	if after > deadline*5/4 {
		t.Error("that misses the deadline by more than a quarter")
	}
	return tr, before
}

func TestTrialThrottledSite(t *testing.T) {
	const perSecond = 25
	var mu sync.Mutex
	var second, taken int64
	spec := sites(t, 1, 500, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		mu.Lock()
		defer mu.Unlock()
		if now := time.Now().Unix(); now != second {
			second, taken = now, 0
		}
		if taken++; taken > perSecond {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if tr, took := trial(t, spec, advise.Site, 1.1); !ask(tr, took/2).Impossible {
		t.Error("half the time should be impossible")
	}
}

func TestTrialTooFewFetchers(t *testing.T) {
	spec := sites(t, 40, 30, func(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) })
	trial(t, spec, advise.Fetchers, 0.25, "--slots", "8")
}

// The share leaves room for two cores, which also fetch and store.
func TestTrialTooFewParsers(t *testing.T) {
	body := "<main>" + strings.Repeat("<p>Some <b>bold</b> and <i>slanted</i> text.</p>", 2000) + "</main>"
	spec := sites(t, 1, 400, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path, body) })
	trial(t, spec+"records: {text: {match: /p/, fields: {text: {css: main, type: markdown}}}}\n", advise.Parsers, 0.7, "--parsers", "1")
}
