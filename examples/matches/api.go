package main

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	path     = "/IDOTA2Match_570/GetMatchHistoryBySequenceNum/v1/"
	pageSize = 100
)

var keys = []string{"MADEUPKEY0123456789ABCDEF0000001", "MADEUPKEY0123456789ABCDEF0000002"}

// An api is the sample site. It has the shape of Steam's, and its matches are made up.
type api struct {
	interval  time.Duration // what a key must leave between its requests
	failEvery int           // one request in this many fails with status 200
	upgrades  int           // of each player's abilities, which make up much of a match's size

	mu       sync.Mutex
	played   int
	coming   []int         // matches that end each time a client has seen all the others
	caughtUp chan struct{} // closed when it has, and no more are coming
	last     map[string]time.Time
	stats    stats
}

type stats struct{ requests, refused, failed, matches, bytes int }

func newAPI() *api {
	return &api{interval: 750 * time.Millisecond, failEvery: 6, upgrades: 3, last: map[string]time.Time{}}
}

// play ends some matches now, and each later number once a client has asked past the newest.
// The channel is closed when a client has asked past them all.
func (a *api) play(now int, later ...int) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.played, a.coming, a.caughtUp = a.played+now, later, make(chan struct{})
	return a.caughtUp
}

type result struct {
	Status  int     `json:"status"`
	Detail  string  `json:"statusDetail,omitempty"`
	Matches []match `json:"matches,omitzero"`
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.FormValue("key")
	switch {
	case r.URL.Path != path:
		http.NotFound(w, r)
	case !slices.Contains(keys, key):
		http.Error(w, "This made-up API needs one of its made-up keys.", http.StatusForbidden)
	case !a.allow(key):
		http.Error(w, "Too many requests.", http.StatusTooManyRequests)
	default:
		body, _ := json.Marshal(map[string]result{"result": a.answer(r)}) // these types always encode
		a.mu.Lock()
		a.stats.bytes += len(body)
		a.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Location", r.RequestURI) // some servers echo the key, and trawl must not store it
		_, _ = w.Write(body)                             // a client that has gone asks again
	}
}

func (a *api) allow(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.last[key]) < a.interval {
		a.stats.refused++
		return false
	}
	a.last[key] = time.Now()
	return true
}

func (a *api) answer(r *http.Request) result {
	count, err := strconv.Atoi(r.FormValue("matches_requested"))
	if err != nil {
		count = pageSize
	}
	if count < 1 {
		return result{Status: 8, Detail: "matches_requested must be greater than 0."}
	}
	start, _ := strconv.ParseInt(r.FormValue("start_at_match_seq_num"), 10, 64) // none means the oldest
	first := firstAt(start)
	count, ok := a.take(first, min(count, pageSize))
	if !ok {
		return result{Status: 2, Detail: "A made-up failure in answering " + r.RequestURI}
	}
	matches := make([]match, count)
	for i := range matches {
		matches[i] = newMatch(first+i, a.upgrades)
	}
	return result{Status: 1, Matches: matches}
}

// take returns how many of the wanted matches have been played, or false if this request is to fail.
func (a *api) take(first, wanted int) (int, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stats.requests++; a.failEvery > 0 && a.stats.requests%a.failEvery == 0 {
		a.stats.failed++
		return 0, false
	}
	count := max(0, min(wanted, a.played-first))
	a.stats.matches += count
	switch {
	case count > 0:
	case len(a.coming) > 0:
		a.played, a.coming = a.played+a.coming[0], a.coming[1:]
	case a.caughtUp != nil:
		close(a.caughtUp)
		a.caughtUp = nil
	}
	return count, true
}
