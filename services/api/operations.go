package api

import "trawl/internal/control"

type ctl = control.Control

// The operations. Each is declared once, and from that come its handler, its client and its entry in the OpenAPI file.
var (
	Info       = call("GET /v1/info", "Describe the process that answers", (*ctl).Info)
	Lag        = call("GET /v1/lag", "Count the messages that each group has yet to finish", (*ctl).Lag)
	Tail       = list("GET /v1/topics/{topic}", "Follow a topic", (*ctl).Tail)
	Extract    = call("POST /v1/extract", "Try a spec on one page, storing nothing", (*ctl).Extract)
	Infer      = call("POST /v1/infer", "Draft a spec from sample pages", (*ctl).Infer)
	Crawls     = call("GET /v1/crawls", "List the crawls", (*ctl).Crawls)
	Apply      = call("POST /v1/crawls", "Store a spec with its schedule, and create or extend its tables", (*ctl).Apply)
	Crawl      = call("GET /v1/crawls/{crawl}", "Describe a crawl and its latest iteration", (*ctl).Crawl)
	Remove     = call("DELETE /v1/crawls/{crawl}", "Delete a crawl and all that it stored", (*ctl).Remove)
	Spec       = call("GET /v1/crawls/{crawl}/spec", "Read a crawl's spec", (*ctl).Spec)
	Start      = call("POST /v1/crawls/{crawl}/start", "Start the next iteration", (*ctl).Start)
	Pause      = call("POST /v1/crawls/{crawl}/pause", "Pause a crawl and its schedule", (*ctl).Pause)
	Resume     = call("POST /v1/crawls/{crawl}/resume", "End a pause", (*ctl).Resume)
	Cancel     = call("POST /v1/crawls/{crawl}/cancel", "End the running iteration", (*ctl).Cancel)
	Seed       = call("POST /v1/crawls/{crawl}/seeds", "Add seeds to the newest iteration", (*ctl).Seed)
	Retry      = call("POST /v1/crawls/{crawl}/retry", "Fetch failed URLs again", (*ctl).Retry)
	Reparse    = call("POST /v1/crawls/{crawl}/reparse", "Parse stored pages with the current spec", (*ctl).Reparse)
	Iterations = call("GET /v1/crawls/{crawl}/iterations", "List a crawl's iterations", (*ctl).Iterations)
	Watch      = list("GET /v1/crawls/{crawl}/watch", "Follow an iteration until it ends", (*ctl).Watch)
	Notices    = call("GET /v1/crawls/{crawl}/notices", "List recent notices", (*ctl).Notices)
	Drift      = call("GET /v1/crawls/{crawl}/drift", "List the ways in which pages differ from the spec", (*ctl).Drift)
	URLs       = list("GET /v1/crawls/{crawl}/urls", "List URL records", (*ctl).URLs)
	Why        = call("GET /v1/crawls/{crawl}/why", "Say what happened to a URL", (*ctl).Why)
	Rows       = list("GET /v1/crawls/{crawl}/rows", "List clean rows", (*ctl).Rows)
	Export     = download("GET /v1/crawls/{crawl}/export", "Export rows or pages", (*ctl).Export)
	Import     = upload("POST /v1/crawls/{crawl}/import", "Store a WARC's pages as a new iteration", (*ctl).Import)
	Diff       = download("GET /v1/crawls/{crawl}/diff", "Compare two iterations", (*ctl).Diff)
	Scan       = list("GET /v1/crawls/{crawl}/pages", "List pages in key order", (*ctl).Scan)
	Stats      = call("GET /v1/crawls/{crawl}/families", "Measure each family of the Webtable", (*ctl).Stats)
	Page       = call("GET /v1/crawls/{crawl}/page", "Describe a version of a page", (*ctl).Page)
	Body       = download("GET /v1/crawls/{crawl}/page/body", "Read a version of a page", (*ctl).Body)
	Versions   = list("GET /v1/crawls/{crawl}/page/versions", "List a page's versions", (*ctl).Versions)
	Anchors    = list("GET /v1/crawls/{crawl}/page/anchors", "List the links to a page", (*ctl).Anchors)
	Cells      = call("GET /v1/crawls/{crawl}/page/cells", "Read a page's cells in the spec's own families", (*ctl).Cells)
	PutCells   = call("POST /v1/crawls/{crawl}/page/cells", "Write cells to a page's row", (*ctl).PutCells)
)
