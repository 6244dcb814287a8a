package fetcher

import (
	"context"
	"mime"
	"net/http"

	"trawl/internal/plan"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

// A Renderer loads pages in a browser.
type Renderer interface {
	// Render returns the page's DOM as UTF-8 HTML. A failure is retried, unless it is a permanent [web.Error].
	Render(ctx context.Context, page RenderPage) ([]byte, error)
}

// A RenderPage is an HTML page that was answered with status 200.
type RenderPage struct {
	Plan     *plan.Plan
	URL      weburl.URL
	Response *web.Response // valid until Render returns
	Session  *web.Session  // that fetched it
	// Request says what the crawl grants a request for something that the page loads.
	Request func(weburl.URL) web.Request
}

func (t *attempt) renders() bool {
	return t.f.Render != nil && t.kit.render != nil && !t.job.isAuxiliary() && t.kit.render.MatchString(t.url.String())
}

// render returns nil for a page that needs no browser.
func (t *attempt) render(ctx context.Context, r *web.Response) ([]byte, error) {
	if r.Status != http.StatusOK || !t.renders() {
		return nil, nil
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "text/html" && kind != "application/xhtml+xml" {
		return nil, nil
	}
	return t.f.Render.Render(ctx, RenderPage{
		Plan: t.plan, URL: t.url, Response: r, Session: t.session(), Request: t.requestFor,
	})
}
