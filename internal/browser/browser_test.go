package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"trawl/internal/clustertest"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

// A site answers a page's requests from memory, by path, and keeps a list of them.
type site struct {
	files map[string]string
	mu    sync.Mutex
	asked []string
}

func (s *site) load(_ context.Context, u weburl.URL, call web.Call) (*Resource, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, strings.TrimSpace(call.Method+" "+u.RequestURI()+" "+call.Body))
	body, ok := s.files[u.Path()]
	switch {
	case u.Path() == "/down":
		return nil, errors.New("HTTP 503")
	case u.Path() == "/moved":
		return &Resource{Status: http.StatusFound, Header: http.Header{"Location": {"/data"}}}, nil
	case !ok:
		return nil, permanent("not allowed")
	}
	return &Resource{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/javascript"}}, Body: []byte(body)}, nil
}

func (s *site) page(profile, html string) Page {
	return Page{
		Resource: Resource{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte("<!doctype html><body>" + html)},
		URL:      weburl.Stored("http://app.localhost/page"), Profile: profile, UserAgent: "trawl/test",
		Timeout: time.Minute, MaxSize: 1 << 20, Load: s.load,
	}
}

func newBrowser(t *testing.T) *Browser {
	b := New(clustertest.Program(t, "chromium"))
	t.Cleanup(b.Close)
	return b
}

func mustRender(t *testing.T, b *Browser, p Page, want string) {
	t.Helper()
	if dom, err := b.Render(t.Context(), p); err != nil || !strings.Contains(string(dom), want) {
		t.Errorf("got %q, %v; want a DOM with %q", dom, err, want)
	}
}

func isPermanent(err error) bool {
	e, ok := errors.AsType[*web.Error](err)
	return ok && e.Kind == web.Permanent
}

const show = `<script>const show = text => document.body.insertAdjacentHTML("beforeend", "<p>" + text + "</" + "p>")</script>`

func TestPages(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	for _, c := range []struct {
		name, html, waitFor string
		timeout             time.Duration
		want, wantError     string
		permanent           bool
		asked               []string
	}{
		{name: "data behind a redirect", html: `<script>fetch("/moved").then(r => r.text()).then(show)</script>`,
			want: "<p>42</p>", asked: []string{"GET /moved", "GET /data"}},
		{name: "a POST", html: `<script>fetch("/data", {method: "POST", body: "q=é"}).then(r => r.text()).then(show)</script>`,
			want: "<p>42</p>", asked: []string{"POST /data q=é"}},
		{name: "a worker", html: `<script>new Worker("/worker.js").onmessage = e => show(e.data)</script>`, waitFor: "p",
			want: "<p>42</p>", asked: []string{"GET /worker.js", "GET /data"}},
		{name: "late content", html: `<script>setTimeout(show, 1200, "late")</script>`, waitFor: "p", want: "<p>late</p>"},
		{name: "undeclared UTF-8", html: `<script>show("naïve " + navigator.userAgent + "\ud800")</script>`, want: "<p>naïve trawl/test\ufffd</p>"},
		{name: "dialogs", html: `<script>alert(1); show(confirm(2))</script>`, want: "<p>false</p>"},
		{name: "images, fonts, media and frames", want: `<img src="/i.png"`,
			html: `<img src="/i.png" onerror="this.src='/none.png'"><style>@font-face{font-family:f;src:url(/f.woff2)}*{font-family:f}</style>
				text<video src="/v.mp4" autoplay></video><iframe src="/frame"></iframe><link rel=prefetch href="/next"><script>navigator.sendBeacon("/b")</script>`},
		{name: "a script that leaves", html: `<script>location.href = "/next?a=1&b=2"</script>`, waitFor: "p",
			want: `content="0; url=http://app.localhost/next?a=1&amp;b=2"`},
		{name: "a reload", html: `<script>show("stays"); location.reload()</script>`, want: "<p>stays</p>"},
		{name: "a page that never settles", html: `<script>setInterval(() => { show("tick"); fetch("/data") }, 30)</script>`,
			want: "<p>tick</p>", asked: slices.Repeat([]string{"GET /data"}, maxRepeats)},
		{name: "data that failed", html: `<script>fetch("/down")</script>`, wantError: "/down: HTTP 503", asked: []string{"GET /down"}},
		{name: "another site's failure", html: `<script>fetch("http://ads.test/down").catch(() => show("no ads"))</script>`,
			want: "<p>no ads</p>", asked: []string{"GET /down"}},
		{name: "a selector that never matches", html: `<script>fetch("/secret")</script>`, waitFor: "p", timeout: 4 * time.Second,
			wantError: "could not load http://app.localhost/secret: not allowed", asked: []string{"GET /secret"}},
		{name: "an endless loop", html: `<script>for (;;);</script>`, timeout: time.Second, wantError: "still running after 1s"},
		{name: "a selector that is not CSS", waitFor: "p:contains(x)", wantError: "standard CSS", permanent: true},
		{name: "a huge DOM", html: `<script>show("x".repeat(2 << 20))</script>`, wantError: "request.max_body", permanent: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &site{files: map[string]string{"/data": "42", "/worker.js": `fetch("/data").then(r => r.text()).then(postMessage)`}}
			p := s.page("shared", show+c.html)
			if p.WaitFor = c.waitFor; c.timeout > 0 {
				p.Timeout = c.timeout
			}
			if c.wantError == "" {
				mustRender(t, b, p, c.want)
			} else if _, err := b.Render(t.Context(), p); err == nil || !strings.Contains(err.Error(), c.wantError) || isPermanent(err) != c.permanent {
				t.Errorf("got %v; want an error with %q, permanent: %v", err, c.wantError, c.permanent)
			}
			if !slices.Equal(s.asked, c.asked) {
				t.Errorf("requests: %q, want %q", s.asked, c.asked)
			}
		})
	}
}

func TestProfilesShareNothing(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.places = make(chan struct{}, 2)
	s := &site{files: map[string]string{"/app.js": `show("[" + document.cookie + "|" + localStorage.length + "]"); document.cookie = "a=1"; localStorage.a = 1`}}
	for _, step := range []struct{ profile, want string }{{"a", "[|0]"}, {"b", "[|0]"}, {"a", "[a=1|1]"}, {"c", "[|0]"}} {
		mustRender(t, b, s.page(step.profile, show+`<script src="/app.js"></script>`), step.want)
	}
	if len(s.asked) != 3 || len(b.idle) != 2 {
		t.Errorf("three profiles asked for %q, and left %d tabs; want the script once each, and 2 tabs", s.asked, len(b.idle))
	}
}

func TestCrashCostsOneTry(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), &site{}
	p := s.page("", `<script src="/app.js"></script>`)
	p.Load = func(ctx context.Context, _ weburl.URL, _ web.Call) (*Resource, error) {
		if err := chromedp.FromContext(b.process.ctx).Browser.Process().Kill(); err != nil {
			t.Error(err)
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if _, err := b.Render(t.Context(), p); !errors.Is(err, errCrashed) {
		t.Errorf("got %v, want %v", err, errCrashed)
	}
	mustRender(t, b, s.page("", show+`<script>show("back")</script>`), "<p>back</p>")
}

func TestNoChromium(t *testing.T) {
	b := New(filepath.Join(t.TempDir(), "chromium"))
	defer b.Close()
	if _, err := b.Render(t.Context(), Page{}); !isPermanent(err) || !strings.Contains(err.Error(), "--browser") {
		t.Errorf("got %v", err)
	}
}

func TestCacheIsBounded(t *testing.T) {
	c, loads := newCache(), 0
	get := func(key string, r *Resource, err error) {
		_, _ = c.get(t.Context(), key, func() (*Resource, error) { loads++; return r, err })
	}
	script := &Resource{Body: make([]byte, 1<<20)}
	for i := range 200 {
		get(fmt.Sprint(i), script, nil)
		get("common", script, nil)
	}
	if loads != 201 || c.bytes > cacheBytes {
		t.Errorf("%d loads, and %d bytes held", loads, c.bytes)
	}
	for range 2 {
		get("failed", nil, os.ErrDeadlineExceeded)
		get("private", &Resource{Header: http.Header{"Cache-Control": {"private, no-store"}}}, nil)
	}
	if loads != 205 {
		t.Errorf("a failure or a no-store answer was cached")
	}
}
