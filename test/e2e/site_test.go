package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/trawltest"
)

// A site is a web site on loopback whose pages a test can change, and that counts its requests.
type site struct {
	*httptest.Server
	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	hits     map[string]int
	sent     int // bytes of bodies
}

func newSite(t *testing.T) *site {
	s := &site{handlers: map[string]http.HandlerFunc{}, hits: map[string]int{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler := s.handlers[r.URL.RequestURI()]
	if r.URL.Path != "/robots.txt" {
		s.hits[r.URL.RequestURI()]++
	}
	s.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	handler(w, r)
}

func (s *site) handle(path string, h http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = h
}

// file serves a body, with an ETag.
func (s *site) file(path, contentType, body string) {
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(body)))
	s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("ETag", etag)
		if r.Header.Get("If-None-Match") != etag {
			s.mu.Lock()
			s.sent += len(body)
			s.mu.Unlock()
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	})
}

// page serves HTML with a title and links, and returns it.
func (s *site) page(path, title string, links ...string) string {
	var body strings.Builder
	fmt.Fprintf(&body, `<!doctype html><html lang="en"><title>%s</title>`, title)
	for _, link := range links {
		fmt.Fprintf(&body, `<a href="%s">to %[1]s</a>`, link)
	}
	s.file(path, "text/html", body.String())
	return body.String()
}

// numbered serves a front page that links to n others, and returns all their titles.
func (s *site) numbered(n int) []string {
	var paths []string
	for i := range n {
		paths = append(paths, fmt.Sprintf("/%d", i))
		s.page(paths[i], paths[i])
	}
	s.page("/", "/", paths...)
	return append(paths, "/")
}

func (s *site) redirect(path, to string) {
	s.handle(path, http.RedirectHandler(to, http.StatusFound).ServeHTTP)
}

// take returns the requests for each path and the bytes sent, and starts both counts again.
func (s *site) take() (hits map[string]int, sent int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hits, sent = maps.Clone(s.hits), s.sent
	clear(s.hits)
	s.sent = 0
	return hits, sent
}

func (s *site) requests() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hits := range s.hits {
		n += hits
	}
	return n
}

// settled waits until a crawl that asked several times a second has stopped asking, and returns its requests.
func (s *site) settled(t *testing.T) int {
	t.Helper()
	last, since := -1, time.Now()
	trawltest.Eventually(t, "requests to stop", func() bool {
		if n := s.requests(); n != last {
			last, since = n, time.Now()
		}
		return time.Since(since) > 2*time.Second
	})
	return last
}

// spec returns the start of a spec that crawls the site from its front page.
func (s *site) spec(name string) string { return "name: " + name + "\nseeds: [" + s.URL + "/]\n" }
