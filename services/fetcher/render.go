package fetcher

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"

	"trawl/internal/browser"
	"trawl/internal/pace"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

const (
	// Pages wait for a tab in memory, so a lane stops fetching when this many are waiting or rendering.
	rendersPerLane    = 4
	rendersPerFetcher = 64

	// maxLoad is above the largest script bundles, and within what can be handed to Chromium in one message.
	maxLoad = 32 << 20
)

// A Renderer loads pages in a browser.
type Renderer interface {
	// Render returns the page's DOM as UTF-8 HTML. A failure is retried, unless it is a permanent [web.Error].
	Render(ctx context.Context, page browser.Page) ([]byte, error)
}

func (t *attempt) renders() bool {
	return t.f.Render != nil && t.kit.render != nil && !t.job.isAuxiliary() && t.kit.render.MatchString(t.url.String())
}

// awaitBrowser waits until the lane may fetch another page. It reports whether the lane goes on.
func (l *lane) awaitBrowser(ctx context.Context) bool {
	for l.kit.render != nil && (l.rendering.Load() >= rendersPerLane || l.f.rendering.Load() >= rendersPerFetcher) {
		if l.queue.changed.wait(ctx, glance); !l.goesOn(ctx) {
			return false
		}
	}
	return true
}

// render returns nil for a page that needs no browser.
func (t *attempt) render(ctx context.Context, r *web.Response) ([]byte, error) {
	if r.Status != http.StatusOK || !t.renders() {
		return nil, nil
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "text/html" && kind != "application/xhtml+xml" {
		return nil, nil
	}
	s, run := t.plan.Spec, t.plan.Run
	body, err := decoded(r, s.Request.MaxBody)
	if err != nil {
		return nil, nil //nolint:nilerr // the page is kept, and the parser says what is wrong with it
	}
	t.rendering.Add(1)
	t.f.rendering.Add(1)
	defer t.queue.changed.ring()
	defer t.rendering.Add(-1)
	defer t.f.rendering.Add(-1)
	// The page's own requests need slots, and would wait for ever if pages held them all.
	t.f.slots.release()
	defer t.f.slots.acquire(context.WithoutCancel(ctx))
	return t.f.Render.Render(ctx, browser.Page{
		Resource: browser.Resource{Status: r.Status, Header: r.Header, Body: body}, URL: t.url,
		Profile:   fmt.Sprint(run.Crawl, run.Iteration, t.permit.ticket.Identity),
		UserAgent: t.session().UserAgent(), WaitFor: s.Render.WaitFor, Timeout: s.Request.Timeout, MaxSize: s.Request.MaxBody,
		Load: t.fetchFor,
	})
}

// fetchFor makes a request for the page in the browser, under its identity and at its host's pace, wherever it leads.
func (t *attempt) fetchFor(ctx context.Context, u weburl.URL, call web.Call) (*browser.Resource, error) {
	sameHost := u.Authority() == t.url.Authority()
	if sameHost && t.rules != nil && !t.rules.Allowed(u) {
		return nil, &web.Error{Kind: web.Permanent, Reason: "robots.txt forbids it"}
	}
	// A page can send any request, so it may use neither secrets nor addresses that its own request could not.
	req, page := t.requestFor(u), t.requestFor(t.url)
	req.Own, req.AllowPrivate = req.Own && page.Own, req.AllowPrivate && page.AllowPrivate
	req.Call, req.MaxBody = &call, min(maxLoad, t.plan.Spec.Request.MaxBody)

	p, err := t.awaitTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer t.f.slots.release()
	a := t.f.send(ctx, t.session(), req)
	if a.read(u, false); !sameHost { // another host's answer says nothing of this one
		a.pace = pace.Result{Signal: pace.Silent}
	}
	t.done(p, a.pace)
	requests.WithLabelValues("browser").Inc()
	if a.err != nil {
		return nil, a.err
	}
	defer a.response.Body.Close()
	if a.status >= http.StatusInternalServerError || a.status == http.StatusTooManyRequests {
		return nil, errors.New(a.reason)
	}
	body, err := decoded(a.response, req.MaxBody)
	if err != nil {
		return nil, err
	}
	return &browser.Resource{Status: a.status, Header: a.response.Header, Body: body}, nil
}

func (t *attempt) awaitTurn(ctx context.Context) (permit, error) {
	i := t.permit.ticket.Identity
	for ctx.Err() == nil {
		if t.lapsed() {
			return permit{}, errors.New("the site has passed to another fetcher")
		}
		if p, ok := t.takeTurn(ctx, t.offered[i:i+1]); ok {
			return p, nil
		}
	}
	return permit{}, ctx.Err()
}
