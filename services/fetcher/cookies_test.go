package fetcher

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/store"
)

// setsCookies answers /set with the headers, and returns a function that gives the cookies last sent for any other page.
func setsCookies(w *world, headers ...string) (sent func() string) {
	last := make(chan string, 1000)
	w.serve(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/set" {
			rw.Header()["Set-Cookie"] = headers
		} else {
			last <- r.Header.Get("Cookie")
		}
	})
	return func() (cookies string) {
		for len(last) > 0 {
			cookies = <-last
		}
		return cookies
	}
}

func TestCookiesOutlastTheFetcherButNotTheIteration(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		sent := setsCookies(w, "currency=EUR", `note="a b"; Max-Age=3600`, "brief=1; Max-Age=20", "shop=1; Path=/shop", "echo=hush-hush")
		config := Config{Getenv: func(string) string { return "hush-hush" }}
		c := w.crawl("c", fast+`request: {headers: {X-Key: "${KEY}"}}`)
		_, stop := w.start(config)
		c.queue("http://a.test/set")
		wait(30 * time.Second)
		stop()

		w.start(config)
		c.queue("http://a.test/after")
		wait(time.Second)
		if got, want := sent(), `currency=EUR; note="a b"`; got != want {
			t.Errorf("the next fetcher sent %q, want %q", got, want)
		}
		all, err := store.NewSet[storedCookies](w.Store, c.Run.Crawl, "cookies/a.test").All(t.Context())
		if text := fmt.Sprint(all); err != nil || !strings.Contains(text, "EUR") || strings.Contains(text, "hush") {
			t.Errorf("stored %s, %v", text, err)
		}

		c.end(store.Finished)
		w.iterate("c").queue("http://a.test/again")
		wait(time.Second)
		if got := sent(); got != "" || len(w.asked("http://a.test/again")) != 1 {
			t.Errorf("the next iteration sent %q", got)
		}
	})
}

func TestCookiesAreStoredWhileALaneIsBusy(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		setsCookies(w, "currency=EUR")
		c := w.crawl("c", seeds+"politeness: {rate: 1/m, robots: false}")
		w.start(Config{})
		c.queue("http://a.test/set", "http://a.test/later")
		wait(3 * time.Second)
		if all, err := store.NewSet[storedCookies](w.Store, c.Run.Crawl, "cookies/a.test").All(t.Context()); len(all) != 1 {
			t.Errorf("stored %v, %v", all, err)
		}
	})
}
