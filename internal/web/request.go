package web

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"trawl/internal/weburl"
)

// Request is one fetch.
type Request struct {
	URL weburl.URL
	// Own says that the URL's origin is one of the crawl's own. Only such a
	// request carries the configured headers, cookies, query, method and body.
	Own bool
	// AllowPrivate says that the operator named the URL's host, so that it may
	// be a private address.
	AllowPrivate bool
	// ForceGet sends a GET whatever the configured method: for robots.txt,
	// sitemaps, feeds, assets, and the target of a 301, 302 or 303.
	ForceGet bool
	// Call, if set, replaces the configured method and body.
	Call *Call
	// ID replaces {id} in the configured body.
	ID string
	// ETag and LastModified, from an earlier response, make a GET conditional.
	ETag, LastModified string
	// MaxBody and Timeout replace the session's limits when not zero.
	MaxBody int64
	Timeout time.Duration
}

// build makes each request from nothing, so that no header can carry over from
// one origin to another.
func (s *Session) build(ctx context.Context, r Request) *http.Request {
	req := http.Request{Method: http.MethodGet, URL: s.target(r)}
	if r.Own {
		req.Header = maps.Clone(s.ownHeader)
		req.Host = req.Header.Get("Host")
	} else {
		req.Header = maps.Clone(s.header)
	}
	if r.Own && !r.ForceGet && r.Call == nil {
		req.Method = s.method
		if s.body != "" {
			setBody(&req, strings.ReplaceAll(s.body, "{id}", r.ID))
		}
	}
	if cookies := s.cookieHeader(r); cookies != "" {
		req.Header["Cookie"] = []string{cookies}
	}
	if r.Call != nil {
		r.Call.apply(&req)
	}
	if req.Method == http.MethodGet {
		if r.ETag != "" {
			req.Header["If-None-Match"] = []string{r.ETag}
		}
		if r.LastModified != "" {
			req.Header["If-Modified-Since"] = []string{r.LastModified}
		}
	}
	return req.WithContext(ctx)
}

func setBody(req *http.Request, body string) {
	req.Body, req.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	if req.Header.Get("Content-Type") == "" {
		req.Header.Set("Content-Type", contentTypeOf(body))
	}
}

// target returns the URL to send. Its path is opaque, because net/url would
// escape it differently from a browser, or refuse it.
func (s *Session) target(r Request) *url.URL {
	u := r.URL
	keyed := r.Own && s.encodedQuery != ""
	if keyed {
		u = u.DropParams(s.query.Has)
	}
	path, query, hasQuery := strings.Cut(u.RequestURI(), "?")
	if keyed {
		query = strings.TrimPrefix(query+"&"+s.encodedQuery, "&")
	}
	t := &url.URL{Scheme: u.Scheme(), Host: u.Authority(), Opaque: path, RawQuery: query, ForceQuery: hasQuery}
	// An opaque part that starts with two slashes is sent as an absolute URL.
	if s.forwards(u) {
		t.Opaque = "//" + t.Host + path
	} else if strings.HasPrefix(path, "//") {
		t.Opaque, t.Path, t.RawPath = "", path, path
		if unescaped, err := url.PathUnescape(path); err == nil {
			t.Path = unescaped
		}
	}
	return t
}

// forwards reports whether a proxy reads the request to u, instead of tunnelling it.
func (s *Session) forwards(u weburl.URL) bool {
	return s.proxy != nil && strings.HasPrefix(s.proxy.Scheme, "http") && u.Scheme() == "http"
}

// cookieHeader joins the jar's cookies with the configured ones that the site
// has not replaced.
func (s *Session) cookieHeader(r Request) string {
	fresh := s.jar.get(r.URL)
	var pairs []string
	for _, c := range fresh {
		pair := c.Name + "=" + c.Value
		if c.Quoted {
			pair = c.Name + `="` + c.Value + `"`
		}
		// Cookies are shared between ports and subdomains; secrets are not.
		if r.Own || s.secrets.redact(pair) == pair {
			pairs = append(pairs, pair)
		}
	}
	if r.Own {
		for _, pair := range s.cookies {
			name, _, _ := strings.Cut(pair, "=")
			if !slices.ContainsFunc(fresh, func(c *http.Cookie) bool { return c.Name == name }) {
				pairs = append(pairs, pair)
			}
		}
	}
	return strings.Join(pairs, "; ")
}
