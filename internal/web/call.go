package web

import (
	"net/http"
	"slices"
	"strings"
)

// A Call is a request as a page in a browser made it.
type Call struct {
	Method string
	Header http.Header
	Body   string
}

// apply makes req the call. The session's own headers and cookies win, except for what describes the two bodies.
func (c *Call) apply(req *http.Request) {
	req.Method = c.Method
	for name, values := range c.Header {
		if _, ours := req.Header[name]; !ours || name == "Accept" || name == "Content-Type" {
			req.Header[name] = values
		}
	}
	if c.Body != "" {
		setBody(req, c.Body)
	}
	cookies := req.Cookies()
	for pair := range strings.SplitSeq(c.Header.Get("Cookie"), "; ") {
		name, _, ok := strings.Cut(pair, "=")
		if ok && len(cookies) > 0 && !slices.ContainsFunc(cookies, func(c *http.Cookie) bool { return c.Name == name }) {
			req.Header.Set("Cookie", req.Header.Get("Cookie")+"; "+pair)
		}
	}
}
