//go:build linux

package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

func throttled(t *trial) {
	const limit = 50 // requests a second, in bench/testweb
	t.testWeb(1)
	tr := t.install()
	logged := t.watch(web{seeds: []string{"http://127.0.99.1:8080/"}})
	u := tr.crawl(t.write("throttled.yaml", "%s", must(os.ReadFile("bench/jobs/throttled.yaml"))), "-o", "out.jsonl")
	seen := logged()
	expectRecords(t.path("out.jsonl"), secondSitePages)
	t.report(row{work: "throttled", usage: u}, "all %d pages at %.1f%% of the limit, %.1f%% of requests refused",
		secondSitePages, 100*secondSitePages/seen.span.Seconds()/limit, percent(seen.refused, seen.requests))
}

// keyLimit is the requests a second that a keyedAPI grants to each key.
const keyLimit = 50

// A keyedAPI has a token bucket for each key, and says nothing of its limit.
type keyedAPI struct {
	mu               sync.Mutex
	buckets          map[string]*rate.Limiter
	first, last      time.Time
	granted, refused int
}

func (a *keyedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	bucket := a.buckets[r.FormValue("key")]
	switch {
	case r.URL.Path != "/item":
		http.NotFound(w, r)
	case bucket == nil:
		w.WriteHeader(http.StatusUnauthorized)
	case !bucket.Allow():
		a.refused++
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		if a.last = time.Now(); a.granted == 0 {
			a.first = a.last
		}
		a.granted++
		w.Header().Set("Content-Type", "application/json")
		send(w, fmt.Appendf(nil, `{"title": "Item %d"}`, a.granted))
	}
}

const keyedSpec = `name: %s
sequence: {url: "%s/item?id={id}", to: %d}
identities: [%s]
records: {item: {fields: {title: $.title}}}
` + unlimited

func identities(t *trial) {
	tr := t.install()
	var alone float64
	for _, keys := range []int{1, 3} {
		api := &keyedAPI{buckets: map[string]*rate.Limiter{}}
		var declared []string
		for i := range keys {
			key := fmt.Sprint("key", i)
			api.buckets[key] = rate.NewLimiter(keyLimit, 5)
			tr.env = append(tr.env, key+"="+key)
			declared = append(declared, fmt.Sprintf(`{name: %s, query: {key: "${%[1]s}"}}`, key))
		}
		pages := keys * t.scaled(10*keyLimit)
		spec := t.write("keys.yaml", keyedSpec, fmt.Sprint("keys", keys), t.serve(1, api)[0], pages, strings.Join(declared, ", "))
		u := tr.crawl(spec, "-o", "out.jsonl")
		expectRecords(t.path("out.jsonl"), pages)
		api.mu.Lock()
		speed, refused := float64(pages)/api.last.Sub(api.first).Seconds(), percent(api.refused, api.granted+api.refused)
		api.mu.Unlock()
		if keys == 1 {
			alone = speed
		}
		t.report(row{work: fmt.Sprintf("%d × identity", keys), usage: u, ratio: speed / alone},
			"%d pages, %.1f a second where a key gets %d, %.1f%% of requests refused", pages, speed, keyLimit, refused)
	}
}
