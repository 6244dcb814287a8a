package api_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"trawl/internal/clustertest"
	"trawl/internal/wiring"
)

// A tab is the dashboard in Chromium. Its methods wait, as a person would, for what they need to appear.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(clustertest.Program(t, "chromium")), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1280, 900))
	ctx, quit := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	must(0, chromedp.Do(ctx, chromedp.Navigate(url)))(t)
	return tab{t, ctx}
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[string](expression)))(b.t)
}

func (b tab) until(expression string) {
	b.t.Helper()
	poll := chromedp.Poll[bool](expression, chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))
	if _, err := chromedp.Run(b.ctx, poll); err != nil {
		b.t.Fatalf("waiting for %s: %v; the page shows:\n%s", expression, err, b.eval("document.body.innerText"))
	}
}

func (b tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

func (b tab) click(label string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll('a, button:enabled')].some((e) => e.firstChild?.textContent === %q && !e.click())", label))
}

func (b tab) fill(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => (e.value = %q, true))", selector, text))
}

func TestDashboardMendsDrift(t *testing.T) {
	site, s := newShop(t), serve(t, wiring.Services{Token: "sesame"})
	b := openTab(t, s.url)
	b.fill("input[type=password]", "wrong")
	b.click("Sign in")
	b.see("That is not the token")
	b.fill("input[type=password]", "sesame")
	b.click("Sign in")
	b.see("No crawls yet")

	b.click("New crawl")
	b.fill("textarea", "name: shop\nseedz: []")
	b.click("Check")
	b.see("seedz")
	b.fill("textarea", site.spec())
	b.click("Apply and start")
	b.see("of 3 URLs in iteration 1", "Ended")

	site.redesigned.Store(true)
	b.click("Start")
	b.see("2 stuck", "of 3 URLs in iteration 2", "Ended")
	b.click("URLs")
	b.see("missing required field price")
	b.click("Drift")
	b.see("Missing required field", "product.price", "On 2 pages")

	fetched := site.requests.Load()
	b.click("Mend the spec")
	b.fill("textarea", strings.Replace(site.spec(), ".price", ".cost", 1))
	b.click("Apply and re-parse")
	b.see("2 records", "12.50", largeID, "0.10000000000000000001", scriptTitle)
	equal(t, site.requests.Load(), fetched)
	const inert = "document.title + ' ' + document.querySelectorAll('main script, main img').length"
	equal(t, b.eval(inert), "shop · trawl 0")

	b.click(strings.TrimPrefix(site.URL, "http://") + "/p/2")
	b.click("Source")
	b.see("<title>" + scriptTitle)
	equal(t, b.eval(inert), "shop · trawl 0")

	b.click("Iterations")
	b.click("Changes")
	b.see("Nothing changed")
	b.click("Hosts")
	b.see(site.Listener.Addr().String())
	b.click("Drift")
	b.see("No drift")
}
