// Package probe fetches one page that an operator has typed, apart from any crawl.
package probe

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"trawl/internal/coding"
	"trawl/internal/scope"
	"trawl/internal/spec"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

const maxRedirects = 10

// A Page is the end of a URL's redirects, with its content codings undone.
type Page struct {
	URL         weburl.URL
	ContentType string
	Body        []byte
}

// Get fetches a page with a spec's request settings and first identity.
// Only the typed host, and those that the spec names, may be private.
func Get(ctx context.Context, version string, s *spec.Spec, typed weburl.URL) (Page, error) {
	rules, err := scope.New(s)
	if err != nil {
		return Page{}, err
	}
	settings := web.Settings{Request: s.Request, Contact: s.Politeness.Contact, Lookup: os.LookupEnv}
	if len(s.Identities) > 0 {
		settings.Identity = s.Identities[0]
	}
	client := web.New(web.Config{Version: version})
	defer client.Close()
	session, err := client.Session(settings)
	if err != nil {
		return Page{}, err
	}
	u := typed
	for hop := range maxRedirects + 1 {
		resp, err := session.Get(ctx, web.Request{
			URL: u, Own: rules.Own(u), AllowPrivate: u.Authority() == typed.Authority() || rules.Names(u), ForceGet: hop > 0,
		})
		if err != nil {
			return Page{}, fmt.Errorf("%s: %w", u, err)
		}
		location := resp.Header.Get("Location")
		if resp.Status/100 != 3 || location == "" {
			return read(u, resp, s.Request.MaxBody)
		}
		resp.Body.Close()
		if u, err = u.Resolve(location); err != nil {
			return Page{}, fmt.Errorf("the redirect from %s is %w", typed, err)
		}
	}
	return Page{}, fmt.Errorf("%s: more than %d redirects in a row", typed, maxRedirects)
}

func read(u weburl.URL, resp *web.Response, limit int64) (Page, error) {
	defer resp.Body.Close()
	if resp.Status/100 != 2 {
		return Page{}, fmt.Errorf("%s: HTTP %d %s", u, resp.Status, http.StatusText(resp.Status))
	}
	decoded, err := coding.Decode(resp.Header, resp.Body.Reader(), limit)
	if err != nil {
		return Page{}, fmt.Errorf("%s: %w", u, err)
	}
	defer decoded.Close()
	body, err := io.ReadAll(decoded)
	return Page{u, resp.Header.Get("Content-Type"), body}, err
}
