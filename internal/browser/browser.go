// Package browser runs a page's scripts in headless Chromium, and returns the DOM that they leave.
//
// Chromium has no network. Each request that a page makes is intercepted, and is either refused or answered by the
// caller's [Page.Load].
package browser

import (
	"context"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"trawl/internal/web"
	"trawl/internal/weburl"
)

// A Page is an HTML document that has been fetched already.
type Page struct {
	Resource
	URL weburl.URL
	// Profile names the pages that may share cookies, storage and cached scripts.
	Profile   string
	UserAgent string
	WaitFor   string // a CSS selector, or empty
	// Timeout is how long the page may run, not counting its waits for Load.
	Timeout time.Duration
	MaxSize int64 // of the DOM
	// Load makes a request for the page, and follows no redirect. A permanent [web.Error] is a refusal;
	// any other error may pass.
	Load func(context.Context, weburl.URL, web.Call) (*Resource, error)
}

// A Resource is a response whose content coding has been undone.
type Resource struct {
	Status int
	Header http.Header
	Body   []byte
}

// pagesPerTab bounds what a site's scripts can pile up in a tab.
const pagesPerTab = 100

// A Browser is a pool of tabs in one Chromium, which starts with the first page and again after a crash.
// It is safe for concurrent use.
type Browser struct {
	program string
	places  chan struct{} // one for each tab in use
	scripts *cache

	mu      sync.Mutex
	process *process
	idle    []*tab // oldest first
}

// New returns a Browser that runs the named program, or with no name whichever [Find] finds.
func New(program string) *Browser {
	// A tab mostly waits, and holds about 100 MB meanwhile.
	tabs := min(4*runtime.GOMAXPROCS(0), 32)
	return &Browser{program: program, places: make(chan struct{}, tabs), scripts: newCache()}
}

// Render returns the page's DOM as UTF-8 HTML. Only a permanent [web.Error] is not worth another try.
func (b *Browser) Render(ctx context.Context, p Page) ([]byte, error) {
	select {
	case b.places <- struct{}{}:
		defer func() { <-b.places }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t, err := b.take(p)
	if err != nil {
		return nil, err
	}
	dom, err := t.show(ctx, p, b.scripts)
	if err != nil || t.pages >= pagesPerTab || t.clear(ctx) != nil {
		t.close()
		return dom, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, t)
	return dom, nil
}

// take returns an idle tab of the page's profile, or else a new one.
func (b *Browser) take(p Page) (*tab, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process == nil || b.process.ctx.Err() != nil {
		b.stop()
		var err error
		if b.process, err = start(b.program); err != nil {
			return nil, err
		}
	}
	b.idle = slices.DeleteFunc(b.idle, func(t *tab) bool { return t.ctx.Err() != nil }) // those that crashed
	if i := slices.IndexFunc(b.idle, func(t *tab) bool { return t.profile == p.Profile }); i >= 0 {
		t := b.idle[i]
		b.idle = slices.Delete(b.idle, i, i+1)
		return t, nil
	}
	if len(b.idle)+len(b.places) > cap(b.places) {
		b.idle[0].close()
		b.idle = slices.Delete(b.idle, 0, 1)
	}
	return b.process.open(p)
}

// Close ends Chromium and removes its files. No page may be rendering.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}

func (b *Browser) stop() {
	if b.process != nil {
		b.process.stop()
	}
	b.process, b.idle = nil, nil
}

func permanent(reason string) error { return &web.Error{Kind: web.Permanent, Reason: reason} }
