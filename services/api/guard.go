package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"trawl/internal/control"
)

// Network says what a listener offers to callers who may be strangers, such as other pages in the operator's browser.
type Network struct {
	MonitorOnly bool     // serve only /metrics, /healthz and /readyz
	Token       string   // asked of every operation, unless it is empty
	OfferEnv    []string // the environment variables that a caller's spec may use
}

// Check reports whether it is safe to serve at addr.
func (n Network) Check(addr net.Addr) error {
	if n.MonitorOnly || n.Token != "" || isLoopback(addr) {
		return nil
	}
	return control.Errorf(control.Invalid,
		"other machines can reach %s, so the API needs a token: set TRAWL_TOKEN to a long random text, or listen on 127.0.0.1", addr)
}

func isLoopback(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// policy lets a page load only the dashboard's own files, and turn no text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// networkHandler is all that a TCP listener serves.
func (s *Server) networkHandler() http.Handler {
	// Only DNS rebinding brings a request for some other name to loopback, or a proxy, which needs the token.
	local := func(h http.Handler) http.Handler { return h }
	unlessToken := local
	if isLoopback(s.Listener.Addr()) {
		if local = localNames; s.Network.Token == "" {
			unlessToken = localNames
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", local(s.metrics()))
	mux.Handle("GET /healthz", local(http.HandlerFunc(healthy)))
	mux.Handle("GET /readyz", local(http.HandlerFunc(s.ready)))
	if !s.Network.MonitorOnly {
		mux.Handle("/", unlessToken(http.HandlerFunc(serveDashboard)))
		mux.Handle("/v1/", unlessToken(s.Network.guard(s.operations(maxNetworkJSON))))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// localNames refuses a Host that someone else's DNS could point here.
func localNames(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		if _, err := netip.ParseAddr(name); err != nil && !strings.EqualFold(name, "localhost") {
			fail(w, control.Errorf(control.Forbidden, "this server answers to localhost or its address; to use another name, set TRAWL_TOKEN"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// guard admits calls that have the token and come from no other site's page, and limits what their specs may use.
func (n Network) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asPost := *r // other pages may not start an export either
		asPost.Method = http.MethodPost
		switch {
		case origins.Check(&asPost) != nil:
			fail(w, control.Errorf(control.Forbidden, "another site's page may not call this API"))
		case !n.accepts(r.Header.Get("Authorization")):
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.Header().Set("Content-Type", mediaJSON)
			w.WriteHeader(http.StatusUnauthorized)
			_ = json.NewEncoder(w).Encode(control.Error{Problem: control.Forbidden, Message: "send the server's TRAWL_TOKEN as Authorization: Bearer TOKEN"})
		default:
			next.ServeHTTP(w, r.WithContext(control.Offering(r.Context(), n.OfferEnv)))
		}
	})
}

func (n Network) accepts(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(n.Token)) // so that the time tells nothing of its length
	return n.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
