package chaos

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	crawl       = "trial"
	hostCount   = 4
	connections = 2
	endless     = math.MaxInt
)

// A shape decides all that a site serves. Page n is on host n%hostCount, and only page n-chains leads to it,
// so one lost link shows in the result.
type shape struct {
	pages    int
	chains   int
	rate     int  // the spec's ceiling, in requests a second
	depth    int  // if not zero, the spec's limit, and a slow shortcut makes some pages shallower after they are parsed
	maxPages int  // if not zero, the spec's limit
	huge     bool // one page is too large to travel in a message, and so are its rows
}

// A site is a few hosts that log every request.
type site struct {
	origins [hostCount]string

	mu       sync.Mutex
	shape    shape
	furthest int // the highest page served
	log      []request
	asked    map[string]int
	stored   map[string]bool
	faults   []span
}

type request struct {
	at     time.Time
	host   int
	url    string
	status int
	stored bool // its record was already known to be past QUEUED
}

// A span is a time in which a fetcher could lose what it had in hand.
type span struct{ from, to time.Time }

func newSite(s shape) *site {
	return &site{shape: s, asked: map[string]int{}, stored: map[string]bool{}}
}

// serveSite puts each host on a loopback address of its own, which makes it a site of its own.
func serveSite(t *testing.T, sh shape) *site {
	s := newSite(sh)
	server := &http.Server{Handler: s}
	t.Cleanup(func() { server.Close() })
	for i := range s.origins {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprintf("127.0.0.%d:0", 11+i))
		must(t, err)
		s.origins[i] = "http://" + l.Addr().String()
		defer func() { go server.Serve(l) }() //nolint:errcheck // it ends when it is closed
	}
	return s
}

func (s *site) spec() string {
	text := fmt.Sprintf(`name: %s
seeds: [%s/]
politeness: {rate: %d/s, connections: %d}
request: {retries: 2}
anchors: pages
records:
  item: {each: li, fields: {text: {required: true}}}
`, crawl, strings.Join(s.origins[:], "/, "), s.shape.rate, connections)
	if s.shape.depth > 0 {
		text += fmt.Sprintf("scope: {depth: %d}\n", s.shape.depth)
	}
	if s.shape.maxPages > 0 {
		text += fmt.Sprintf("scope: {max_pages: %d}\n", s.shape.maxPages)
	}
	return text
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	req := request{at: time.Now(), url: "http://" + r.Host + r.URL.Path}
	for i, origin := range s.origins {
		if origin == "http://"+r.Host {
			req.host = i
		}
	}
	s.asked[req.url]++
	status, body := s.answer(req.host, r.URL.Path, s.asked[req.url])
	req.status, req.stored = status, s.stored[req.url]
	s.log = append(s.log, req)
	s.mu.Unlock()

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if status == http.StatusMovedPermanently {
		w.Header().Set("Location", body)
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func (s *site) answer(host int, path string, try int) (status int, body string) {
	kind, number, _ := strings.Cut(path[1:], "/")
	n, _ := strconv.Atoi(number)
	switch {
	case kind == "broken", try == 1 && (kind == "shortcut" || kind == "page" && n%17 == 4):
		return http.StatusInternalServerError, ""
	case kind == "robots.txt":
		return http.StatusOK, "User-agent: *\nDisallow: /private\nSitemap: " + s.origins[host] + "/sitemap.xml\n"
	case kind == "sitemap.xml":
		return http.StatusOK, "<urlset><url><loc>" + s.origins[host] + "/listed</loc></url></urlset>"
	case kind == "listed", kind == "" && host > 0:
		return http.StatusOK, document(path, 1)
	case kind == "":
		return http.StatusOK, s.home()
	case kind == "shortcut":
		return http.StatusOK, document(path, 1, s.link(3*s.shape.chains), s.link(3*s.shape.chains+2))
	case kind == "moved":
		return http.StatusMovedPermanently, s.pageURL(n)
	case kind == "huge":
		return http.StatusOK, hugePage()
	case kind == "page":
		return http.StatusOK, s.page(n)
	}
	return http.StatusNotFound, ""
}

func (s *site) home() string {
	links := []string{"/broken", "/private"}
	if s.shape.depth > 0 {
		links = append(links, "/shortcut")
	}
	if s.shape.huge {
		links = append(links, "/huge")
	}
	for n := range s.shape.chains {
		links = append(links, s.link(n))
	}
	return document("home", 1, links...)
}

func (s *site) page(n int) string {
	s.furthest = max(s.furthest, n)
	links := []string{s.origins[0] + "/", s.pageURL(n % s.shape.chains)}
	if n%6 == 1 {
		links = append(links, fmt.Sprintf("/missing/%d", n))
	}
	if next := n + s.shape.chains; next < s.shape.pages {
		links = append(links, s.link(next))
	}
	return document(fmt.Sprint("page ", n), 1+n%3, links...)
}

func (s *site) pageURL(n int) string { return fmt.Sprintf("%s/page/%d", s.origins[n%hostCount], n) }

// link leads to page n, now and then by a redirect from another host.
func (s *site) link(n int) string {
	if n%5 == 2 {
		return fmt.Sprintf("%s/moved/%d", s.origins[(n+1)%hostCount], n)
	}
	return s.pageURL(n)
}

func document(title string, rows int, links ...string) string {
	var b strings.Builder
	b.WriteString(`<html lang="en"><ul>`)
	for i := range rows {
		fmt.Fprintf(&b, "<li>%s, row %d</li>", title, i)
	}
	b.WriteString("</ul>")
	for _, l := range links {
		fmt.Fprintf(&b, `<a href="%s">more</a>`, l)
	}
	return b.String()
}

// hugePage has three rows of 400 KB that do not compress to much less.
var hugePage = sync.OnceValue(func() string {
	noise := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return document(fmt.Sprintf("%x", noise), 3)
})

// end gives an endless site its last page, just beyond any that it has linked to.
// So a crawl outlasts its faults on a machine of any speed.
func (s *site) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shape.pages = min(s.shape.pages, s.furthest+s.shape.chains+1)
}

func (s *site) requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.log)
}

// noteStored says that a URL must not be asked for again.
func (s *site) noteStored(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored[url] = true
}

// noteFault says that, from then until now, a fetcher may have lost answers that it had not stored.
func (s *site) noteFault(from time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, span{from, time.Now()})
}

// anonymous replaces the hosts' addresses, which differ from run to run.
func (s *site) anonymous(text string) string {
	for i, origin := range s.origins {
		text = strings.ReplaceAll(text, origin, fmt.Sprint("host", i))
	}
	return text
}
