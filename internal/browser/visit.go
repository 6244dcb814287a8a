package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"trawl/internal/coding"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

const (
	// maxRequests is above what heavy pages ask for once images are left out.
	maxRequests = 300
	// A page that makes one request more often than maxRepeats is polling, and would never settle.
	maxRepeats = 5
	// loadTimeouts is how many times its Timeout a page may take to load, at whatever pace. The scripts that it
	// got by then are cached, so its next try gets further.
	loadTimeouts = 5
)

// A visit is one page's stay in a tab.
type visit struct {
	Page
	tab        *tab
	scripts    *cache
	world      runtime.ExecutionContextID
	responsive atomic.Bool // the page has let us look at it in the second half of its time

	loading     context.Context
	stopLoading func()
	loads       sync.WaitGroup

	mu      sync.Mutex
	opened  bool // the browser has been given the document
	repeats map[string]int
	traffic traffic
}

// traffic is what has become of a page's requests.
type traffic struct {
	requests, pending int
	left              weburl.URL // where the page tried to go
	failed            error      // the first request that was not answered
	missed            error      // the first one to the page's own site that may be answered another time
}

func newVisit(ctx context.Context, t *tab, p Page, scripts *cache) *visit {
	v := &visit{Page: p, tab: t, scripts: scripts, repeats: map[string]int{}}
	v.loading, v.stopLoading = context.WithTimeout(ctx, loadTimeouts*p.Timeout)
	return v
}

// end returns when no call of Load is running or will start.
func (v *visit) end() {
	v.mu.Lock()
	v.stopLoading()
	v.mu.Unlock()
	v.loads.Wait()
}

func (v *visit) state() traffic {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.traffic
}

// intercept decides on a request without waiting.
func (v *visit) intercept(e *fetch.EventRequestPaused) {
	u, err := weburl.Parse(e.Request.URL)
	call := callOf(e.Request)
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case err != nil:
	case e.ResourceType == network.ResourceTypeDocument && string(e.FrameID) == string(v.tab.target.TargetID):
		if !v.opened {
			v.opened = true
			go v.tab.reply(e, v.document())
			return
		}
		if u != v.URL && call.Method == http.MethodGet {
			v.traffic.left = u
		}
	case v.opened && isWanted(e.ResourceType, call.Header) && v.admit(u, call):
		v.traffic.requests++
		v.traffic.pending++
		v.loads.Go(func() { v.load(e, u, call) })
		return
	}
	go v.tab.reply(e, nil)
}

// document returns the page in UTF-8, so that it reads the same with and without a browser.
func (v *visit) document() *Resource {
	contentType := v.Header.Get("Content-Type")
	kind, _, _ := mime.ParseMediaType(contentType)
	header := v.Header.Clone()
	header.Set("Content-Type", kind+"; charset=utf-8")
	return &Resource{Status: v.Status, Header: header, Body: coding.Text(contentType, v.Body)}
}

// isWanted reports whether a request can change the DOM. Frames cannot: their documents are not part of it.
func isWanted(kind network.ResourceType, h http.Header) bool {
	if h.Get("Sec-Purpose") != "" || h.Get("Service-Worker") != "" || h.Get("Accept") == "text/event-stream" {
		return false
	}
	switch kind {
	case network.ResourceTypeScript, network.ResourceTypeStylesheet, network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypePreflight:
		return true
	case network.ResourceTypeOther: // a worker's script, or the site's icon
		return !strings.HasPrefix(h.Get("Accept"), "image/")
	default:
		return false
	}
}

// admit counts a request against the page's limits.
func (v *visit) admit(u weburl.URL, call web.Call) bool {
	if v.traffic.requests >= maxRequests {
		v.note(u, fmt.Errorf("the page has made %d requests already", maxRequests))
		return false
	} else if err := v.loading.Err(); err != nil {
		v.note(u, err)
		return false
	}
	key := call.Method + " " + u.String() + " " + call.Body
	v.repeats[key]++
	return v.repeats[key] <= maxRepeats
}

func (v *visit) load(e *fetch.EventRequestPaused, u weburl.URL, call web.Call) {
	get := func() (*Resource, error) { return v.Load(v.loading, u, call) }
	var r *Resource
	var err error
	if call.Method == http.MethodGet && (e.ResourceType == network.ResourceTypeScript || e.ResourceType == network.ResourceTypeStylesheet) {
		// The answer may be valid for one origin only.
		r, err = v.scripts.get(v.loading, v.Profile+" "+call.Header.Get("Origin")+" "+u.String(), get)
	} else {
		r, err = get()
	}
	go v.tab.reply(e, r)

	v.mu.Lock()
	defer v.mu.Unlock()
	v.traffic.pending--
	if err != nil {
		v.note(u, err)
	}
}

// note records a request's failure. Its text is kept but not its kind, which says nothing of the page.
func (v *visit) note(u weburl.URL, err error) {
	reason := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		reason = fmt.Sprintf("the page was still loading after %v", loadTimeouts*v.Timeout)
	}
	failure := errors.New("could not load " + u.String() + ": " + reason)
	v.traffic.failed = cmp.Or(v.traffic.failed, failure)
	if e, ok := errors.AsType[*web.Error](err); u.Site() == v.URL.Site() && (!ok || e.Kind != web.Permanent) {
		v.traffic.missed = cmp.Or(v.traffic.missed, failure)
	}
}

func callOf(r *network.Request) web.Call {
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, fmt.Sprint(value))
	}
	var body strings.Builder
	for _, part := range r.PostDataEntries {
		body.Write(part.Bytes)
	}
	return web.Call{Method: r.Method, Header: header, Body: body.String()}
}
