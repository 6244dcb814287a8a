package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// Time is counted in looks at the page, not by the clock, so that a busy machine does not make a page seem finished.
const (
	lookEvery = 50 * time.Millisecond
	// A page has settled when nothing has happened for quietLooks, or for briefLooks once its selector matches.
	quietLooks = 10
	briefLooks = 3
	// A page with a clock or a carousel never stops changing, so after restlessLooks only requests count.
	restlessLooks = 60
)

// A glimpse is what one look finds.
type glimpse struct {
	Loaded  bool `json:"loaded"`
	Found   bool `json:"found"`
	Changes int  `json:"changes"`
}

const look = `(selector => {
	if (globalThis.changes === undefined) {
		globalThis.changes = 0;
		new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true, characterData: true});
	}
	return {loaded: document.readyState === "complete", found: selector !== "" && document.querySelector(selector) !== null, changes};
})`

const serialize = `(limit => {
	const html = (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "") + (document.documentElement?.outerHTML ?? "");
	return html.slice(0, limit + 1).toWellFormed();
})`

// run loads the page, waits for it and returns its DOM.
func (v *visit) run(ctx context.Context) ([]byte, error) {
	opened, err := cdp.Call(ctx, v.tab.target, page.Navigate, page.NavigateParams{URL: v.URL.String()})
	if err != nil {
		return nil, err
	} else if opened.ErrorText != "" {
		return nil, errors.New("the browser did not open the page: " + opened.ErrorText)
	}
	// The page's scripts cannot change what functions do in a world of our own.
	world, err := cdp.Call(ctx, v.tab.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: opened.FrameID})
	if err != nil {
		return nil, err
	}
	v.world = world.ExecutionContextID
	if err := v.settle(ctx); err != nil {
		return nil, err
	}
	state := v.state()
	if !state.left.IsZero() { // as a refresh, its target passes the checks of any redirect
		return []byte(`<!DOCTYPE html><meta http-equiv="refresh" content="0; url=` + html.EscapeString(state.left.String()) + `">`), nil
	}
	if state.missed != nil && v.WaitFor == "" {
		return nil, fmt.Errorf("%w; if the page is whole without it, set render.wait_for", state.missed)
	}
	dom, err := evaluate[string](ctx, v, serialize, v.MaxSize)
	if int64(len(dom)) > v.MaxSize {
		return nil, permanent(fmt.Sprintf("the DOM is over the limit of %d bytes; raise request.max_body to keep it", v.MaxSize))
	}
	return []byte(dom), err
}

func (v *visit) settle(ctx context.Context) error {
	var last glimpse
	var requests, idle, still int // idle and still count looks since the last request and the last change
	for {
		now, err := evaluate[glimpse](ctx, v, look, v.WaitFor)
		state := v.state()
		if !state.left.IsZero() {
			return nil
		} else if err != nil {
			return err
		}
		v.responsive.Store(true)
		idle, still = idle+1, still+1
		if state.pending > 0 || state.requests != requests {
			idle = 0
		}
		if now != last {
			still = 0
		}
		last, requests = now, state.requests

		quiet := quietLooks
		if now.Found {
			quiet = briefLooks
		}
		if now.Loaded && (now.Found || v.WaitFor == "") && (min(idle, still) >= quiet || idle >= restlessLooks) {
			return nil
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// watch fails the visit once it has run for its Timeout. The page is not to blame for a slow pace, so the clock
// stands while a request is out.
func (v *visit) watch(ctx context.Context, fail func(error)) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for spent := time.Duration(0); spent < v.Timeout; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if v.state().pending == 0 {
			if spent += lookEvery; spent < v.Timeout/2 {
				v.responsive.Store(false)
			}
		}
	}
	err := fmt.Errorf("the page's scripts were still running after %v (request.timeout)", v.Timeout)
	if v.WaitFor != "" && v.responsive.Load() {
		err = fmt.Errorf("nothing matched render.wait_for %q within %v (request.timeout)", v.WaitFor, v.Timeout)
	}
	if state := v.state(); state.failed != nil {
		err = fmt.Errorf("%w; %w", err, state.failed)
	}
	fail(err)
}

// evaluate calls a function of one argument in the visit's own world.
func evaluate[T any, A string | int64](ctx context.Context, v *visit, function string, argument A) (result T, err error) {
	literal, err := json.Marshal(argument)
	if err != nil {
		return result, err
	}
	answer, err := cdp.Call(ctx, v.tab.target, runtime.Evaluate, runtime.EvaluateParams{
		Expression: function + "(" + string(literal) + ")", ContextID: v.world, ReturnByValue: new(true),
	})
	if err != nil {
		return result, fmt.Errorf("the page could not be read: %w", err)
	}
	if answer.ExceptionDetails != nil { // the spec's check knows selectors that Chromium does not, such as :contains
		return result, permanent(fmt.Sprintf("the browser cannot use %s: render.wait_for takes standard CSS", literal))
	}
	return result, json.Unmarshal(answer.Result.Value, &result)
}
