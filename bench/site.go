//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// serve answers on so many loopback addresses, each a site of its own to trawl, and returns their origins.
func (t *trial) serve(hosts int, h http.Handler) (origins []string) {
	server := &http.Server{Handler: h}
	t.cleanup.add(func() { server.Close() })
	for i := range hosts {
		l := t.listen(fmt.Sprintf("127.1.%d.%d", i/250, i%250+1))
		go server.Serve(l) //nolint:errcheck // it ends when the server is closed
		origins = append(origins, "http://"+l.Addr().String())
	}
	return origins
}

// A site is a generated shop: /p/0 links to all of its other pages, and each has about 10 KB.
type site struct {
	pages    int
	delay    time.Duration
	unlinked bool // /p/0 is like the rest

	mu      sync.Mutex
	edition int // changes every page's text
	visits  []visit
}

// A visit is a request for a page.
type visit struct {
	host string
	page int
	at   time.Time
}

// prose is text from which each page takes a stretch, so that serving one costs only a copy.
var prose = sync.OnceValue(func() (paragraphs [][]byte) {
	random := rand.New(rand.NewPCG(1, 1))
	words := make([][]byte, 3000)
	for i := range words {
		for range 2 + random.IntN(8) {
			words[i] = append(words[i], byte('a'+random.IntN(26)))
		}
	}
	for range 2000 {
		p := []byte(`<div class="block"><p>`)
		for len(p) < 450 {
			p = append(append(p, words[random.IntN(1+random.IntN(len(words)))]...), ' ')
		}
		paragraphs = append(paragraphs, append(p, "<em>indeed</em>.</p></div>\n"...))
	}
	return paragraphs
})

const pageHead = `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Item %[1]d</title>
<script type="application/ld+json">{"@context": "https://schema.org", "@type": "Product", "name": "Item %[1]d", "sku": "S%[1]d",
"offers": {"@type": "Offer", "price": "%[1]d.50", "priceCurrency": "EUR"}}</script></head>
<body><nav><a href="/p/0">Home</a></nav><main><h1>Item %[1]d</h1><p>%[2]s, edition %[3]d</p>
`

func (s *site) handler() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/p/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(r.PathValue("n"))
		if err != nil || n < 0 || n >= s.pages {
			http.NotFound(w, r)
			return
		}
		s.mu.Lock()
		s.visits = append(s.visits, visit{r.Host, n, time.Now()})
		edition := s.edition
		s.mu.Unlock()
		time.Sleep(s.delay)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		send(w, s.page(r.Host, n, edition))
	})
	return mux
}

func (s *site) page(host string, n, edition int) []byte {
	const paragraphs = 20
	page := bytes.NewBuffer(make([]byte, 0, 12<<10))
	fmt.Fprintf(page, pageHead, n, host, edition)
	text := prose()
	for _, p := range text[(n*31+edition*307)%(len(text)-paragraphs):][:paragraphs] {
		page.Write(p)
	}
	for i := 1; i < s.pages && n == 0 && !s.unlinked; i++ {
		fmt.Fprintf(page, `<a href="/p/%d">Item %[1]d</a>`, i)
	}
	page.WriteString("</main></body></html>")
	return page.Bytes()
}

func send(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // a lost page fails the case's checks
}

func (s *site) change() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.edition++
}

// log returns the visits so far, in order.
func (s *site) log() []visit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.visits)
}

// steadyRate returns the pages a second of the middle half of the visits.
func steadyRate(visits []visit) float64 {
	from, to := len(visits)/4, len(visits)*3/4
	return float64(to-from) / visits[to].at.Sub(visits[from].at).Seconds()
}

// seedsFile writes a list of each origin's first pages.
func (t *trial) seedsFile(origins []string, pages int) string {
	var list []byte
	for _, origin := range origins {
		for n := range pages {
			list = fmt.Appendf(list, "%s/p/%d\n", origin, n)
		}
	}
	return t.write("seeds.txt", "%s", list)
}

const unlimited = "politeness: {rate: unlimited, connections: 8}\n"
