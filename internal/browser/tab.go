package browser

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

var errCrashed = errors.New("the browser crashed")

// A tab has a browser context, and so cookies and storage, of its own. It shows one profile's pages, one at a time.
type tab struct {
	ctx     context.Context // ends when it closes or crashes
	close   func()
	target  *chromedp.Target
	profile string
	pages   int
	visit   atomic.Pointer[visit] // nil between pages
}

func (p *process) open(first Page) (*tab, error) {
	defer time.AfterFunc(answerTime, p.stop).Stop()
	t := &tab{profile: first.Profile}
	t.ctx, t.close = chromedp.NewContext(p.ctx, chromedp.WithNewBrowserContext())
	if err := chromedp.Do(t.ctx, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		t.target = target
		c := chromedp.FromContext(ctx)
		return errors.Join(
			chromedp.Listen(ctx, t.hear),
			send(ctx, target, fetch.Enable, fetch.EnableParams{}),
			send(ctx, target, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
			send(ctx, target, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: first.UserAgent}),
			send(ctx, c.Browser, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
				Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: c.BrowserContextID,
			}),
		)
	})); err != nil {
		t.close()
		return nil, fmt.Errorf("the browser opened no tab: %w", err)
	}
	return t, nil
}

func send[P, R any](ctx context.Context, to cdp.Session, command cdp.Command[P, R], params P) error {
	_, err := cdp.Call(ctx, to, command, params)
	return err
}

// hear must not wait, as the answers to commands come on its goroutine.
func (t *tab) hear(event any) {
	switch e := event.(type) {
	case *fetch.EventRequestPaused:
		if v := t.visit.Load(); v != nil {
			v.intercept(e)
		} else {
			go t.reply(e, nil)
		}
	case *page.EventJavascriptDialogOpening:
		go func() { _ = send(t.ctx, t.target, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) }() // else the page times out
	case *inspector.EventTargetCrashed:
		go t.close()
	}
}

// reply answers a request, or with nil refuses it. That fails only if the page no longer wants it.
func (t *tab) reply(e *fetch.EventRequestPaused, r *Resource) {
	if r != nil {
		answer := fetch.FulfillRequestParams{RequestID: e.RequestID, ResponseCode: int64(r.Status), ResponsePhrase: "-", Body: r.Body}
		for name, values := range r.Header {
			if name != "Content-Encoding" && name != "Content-Length" && name != "Content-Disposition" {
				for _, value := range values {
					answer.ResponseHeaders = append(answer.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
				}
			}
		}
		if send(t.ctx, t.target, fetch.FulfillRequest, answer) == nil {
			return
		}
	}
	// For any other reason, a refused navigation would put an error page in place of the document.
	_ = send(t.ctx, t.target, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
}

// show runs a page until it has settled.
func (t *tab) show(ctx context.Context, p Page, scripts *cache) ([]byte, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer context.AfterFunc(t.ctx, func() { fail(errCrashed) })()
	v := newVisit(ctx, t, p, scripts)
	t.pages++
	t.visit.Store(v)
	defer t.visit.Store(nil)
	defer v.end()
	defer fail(nil)
	go v.watch(ctx, fail)

	dom, err := v.run(ctx)
	switch {
	case err == nil:
		return dom, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, context.Canceled): // how chromedp reports a lost connection
		return nil, errCrashed
	}
	return nil, err
}

// clear ends the last page's scripts.
func (t *tab) clear(ctx context.Context) error {
	const patience = 5 * time.Second // a new tab costs less
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return send(ctx, t.target, page.Navigate, page.NavigateParams{URL: "about:blank"})
}
