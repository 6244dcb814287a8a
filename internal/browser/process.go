package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// answerTime is how long Chromium may take to start, or to open a tab, before it counts as hung.
const answerTime = time.Minute

// programs are the names of Chromium and its kin on a PATH, and their places on systems that keep them off it.
var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome-headless-shell", "headless-shell", "chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`,
	`C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe`,
}

// Find returns the path of the named program, or with no name that of an installed Chromium.
func Find(program string) (string, error) {
	if program != "" {
		path, err := exec.LookPath(program)
		if err != nil {
			return "", permanent(fmt.Sprintf("render needs Chromium, and --browser or TRAWL_BROWSER names none: %v", err))
		}
		return path, nil
	}
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", permanent("render needs Chromium, which is not on the PATH; install it, or name it with --browser or TRAWL_BROWSER")
}

// offline shuts the ways out that interception does not see: sockets, popups, service workers and Chromium's own traffic.
var offline = []chromedp.ExecAllocatorOption{
	// No name resolves, nor does a numeric address.
	chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	// Should that fail, everything goes to a proxy that does not exist.
	chromedp.ProxyServer("offline.invalid:1"),
	chromedp.Flag("proxy-bypass-list", "<-loopback>"),
	// WebRTC's UDP asks neither. The headless shell knows the switch by its first name, and Chromium by its second.
	chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	chromedp.Flag("disable-quic", true),
	chromedp.Flag("block-new-web-contents", true),
}

// lean leaves out what a crawl has no use for.
var lean = []chromedp.ExecAllocatorOption{
	chromedp.Headless, chromedp.NoFirstRun, chromedp.NoDefaultBrowserCheck, chromedp.WindowSize(1280, 1024),
	// An image that is refused runs its onerror, which often replaces its URL. One that is never asked for does not.
	chromedp.Flag("blink-settings", "imagesEnabled=false"),
	// The first two use multicast. The rest start processes, or keep a page alive after it is left.
	chromedp.Flag("disable-features", "MediaRouter,WebRtcHideLocalIpsWithMdns,BackForwardCache,SpareRendererForSitePerProcess,Translate,OptimizationHints"),
	chromedp.Flag("disable-gpu", true),
	chromedp.Flag("disable-background-networking", true),
	chromedp.Flag("disable-component-update", true),
	chromedp.Flag("disable-sync", true),
	chromedp.Flag("disable-extensions", true),
	chromedp.Flag("disable-breakpad", true),
	chromedp.Flag("disable-dev-shm-usage", true), // it is tiny in a container
	chromedp.Flag("disable-background-timer-throttling", true),
	chromedp.Flag("disable-backgrounding-occluded-windows", true),
	chromedp.Flag("disable-renderer-backgrounding", true),
	chromedp.Flag("password-store", "basic"),
	chromedp.Flag("use-mock-keychain", true),
}

// inherited is all that Chromium gets of an environment that holds the crawls' secrets.
var inherited = []string{"PATH", "HOME", "TZ", "LANG", "LD_LIBRARY_PATH", "TEMP", "LOCALAPPDATA", "USERPROFILE"}

// A process is a running Chromium. It is driven through a pipe, so it has no port, and it ends when trawl does.
type process struct {
	ctx  context.Context // ends when Chromium does
	stop func()          // kills it and waits
}

func start(program string) (*process, error) {
	path, err := Find(program)
	if err != nil {
		return nil, err
	}
	// A Chromium that is killed leaves its temporary files, so they go where we can remove them.
	dir, err := os.MkdirTemp("", "trawl")
	if err != nil {
		return nil, err
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.NoInheritEnv, chromedp.Env("TMPDIR=" + dir),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			options = append(options, chromedp.Env(name+"="+value))
		}
	}
	ctx, kill := chromedp.NewExecAllocator(context.Background(), slices.Concat(options, offline, lean)...)
	stop := func() {
		kill()
		_ = os.RemoveAll(dir) // the system cleans up what is left
	}
	// All that chromedp logs is events of a newer Chromium than it knows.
	ctx, _ = chromedp.NewContext(ctx, chromedp.WithLogf(func(string, ...any) {})) // stop ends this too
	defer time.AfterFunc(answerTime, stop).Stop()
	if _, err := chromedp.CallBrowser(ctx, browser.GetVersion, cdp.Empty{}); err != nil {
		stop()
		return nil, fmt.Errorf("%s did not start: %w", path, err)
	}
	return &process{ctx, stop}, nil
}
