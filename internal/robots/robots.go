// Package robots reads what a site asks of crawlers: robots.txt by RFC 9309,
// and the robots meta element and X-Robots-Tag header.
package robots

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/internal/weburl"
)

// Agent is the product token by which sites address this crawler.
const Agent = "trawl"

// MaxSize is how much of a robots.txt is read: twice the least that RFC 9309,
// 2.5, allows.
const MaxSize = 1 << 20

// maxCrawlDelay keeps an absurd number from overflowing a Duration.
const maxCrawlDelay = 24 * time.Hour

// Rules are what one robots.txt says to this crawler. The zero Rules allow
// everything. They are safe for concurrent use.
type Rules struct {
	// CrawlDelay is the pause asked for between requests, or zero.
	CrawlDelay time.Duration
	// Sitemaps are the Sitemap lines, to be resolved against the file's URL.
	Sitemaps []string

	rules []rule // in order of precedence
}

type rule struct {
	glob   string
	length int // of the pattern; the longest that matches wins
	allow  bool
}

// Unreachable reports whether a final status leaves the rules unknown, so that
// the host's URLs must wait (RFC 9309, 2.3.1.4). Any other status but 2xx means
// that there are no rules. Counting 408 and 429 is stricter than the RFC.
func Unreachable(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// Parse reads a robots.txt. Lines that it cannot understand are ignored.
func Parse(body []byte) *Rules { return parseFor(Agent, body) }

// Allowed reports whether u may be fetched.
func (r *Rules) Allowed(u weburl.URL) bool {
	if len(r.rules) == 0 {
		return true
	}
	uri := normalize(u.RequestURI())
	if uri == "/robots.txt" {
		return true
	}
	uri = strings.ReplaceAll(uri, "*", "%2A")
	for _, rule := range r.rules {
		if weburl.MatchGlob(rule.glob, uri) {
			return rule.allow
		}
	}
	return true
}

// normalize gives patterns and URLs one spelling. A pattern can name a literal
// $ or * only by its escape (2.2.3), and browsers escape ' in a query.
func normalize(s string) string {
	s = strings.ReplaceAll(weburl.NormalizeEscapes(s), "$", "%24")
	return strings.ReplaceAll(s, "'", "%27")
}

// group gathers the lines of all groups that name one agent.
type group struct {
	Rules
	named bool // anywhere in the file
	open  bool // by the user-agent lines now in force
}

func parseFor(agent string, body []byte) *Rules {
	var (
		own, anyone group
		sitemaps    []string
		inRules     bool
	)
	for line := range strings.FieldsFuncSeq(readable(body), func(r rune) bool { return r == '\n' || r == '\r' }) {
		switch key, value := splitLine(line); key {
		case "user-agent", "useragent", "user agent":
			if inRules {
				own.open, anyone.open, inRules = false, false, false
			}
			if value == "*" || strings.HasPrefix(value, "* ") {
				anyone.named, anyone.open = true, true
			} else if strings.EqualFold(productToken(value), agent) {
				own.named, own.open = true, true
			}
		case "allow", "disallow", "dissallow", "disalow":
			inRules = true
			own.addRule(value, key == "allow")
			anyone.addRule(value, key == "allow")
		case "crawl-delay":
			own.setDelay(value)
			anyone.setDelay(value)
		case "sitemap", "site-map":
			if value != "" {
				sitemaps = append(sitemaps, strings.Clone(value))
			}
		}
	}
	rules := anyone.Rules
	if own.named {
		rules = own.Rules
	}
	rules.Sitemaps = sitemaps
	slices.SortFunc(rules.rules, func(a, b rule) int { return cmp.Compare(b.rank(), a.rank()) })
	return &rules
}

// rank puts longer patterns first, and Allow before an equal Disallow (2.2.2).
func (r rule) rank() int {
	if r.allow {
		return 2*r.length + 1
	}
	return 2 * r.length
}

// readable drops a whole or partial byte order mark, and the lines that reach
// past MaxSize: half a pattern would match more than the site meant.
func readable(body []byte) string {
	if len(body) > MaxSize {
		body = body[:bytes.LastIndexAny(body[:MaxSize], "\r\n")+1]
	}
	for _, b := range []byte("\xef\xbb\xbf") {
		if len(body) == 0 || body[0] != b {
			break
		}
		body = body[1:]
	}
	return string(body)
}

func splitLine(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	key, value, ok := strings.Cut(line, ":")
	if !ok {
		if words := strings.Fields(line); len(words) == 2 { // the colon was forgotten
			key, value = words[0], words[1]
		} else {
			return "", ""
		}
	}
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

// productToken returns the name that starts value, as in "trawl/1.0" (2.2.1).
func productToken(value string) string {
	end := strings.IndexFunc(value, func(r rune) bool {
		return r != '-' && r != '_' && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if end < 0 {
		return value
	}
	return value[:end]
}

func (g *group) addRule(pattern string, allow bool) {
	if !g.open || pattern == "" {
		return
	}
	pattern, anchored := strings.CutSuffix(pattern, "$")
	pattern = normalize(pattern)
	if anchored {
		g.rules = append(g.rules, rule{strings.Clone(pattern), len(pattern) + 1, allow})
	} else {
		g.rules = append(g.rules, rule{pattern + "*", len(pattern), allow})
	}
}

// setDelay keeps the first delay after the agent is named. Crawl-delay does not
// end a group (2.2.4), so a later one was most likely meant for another agent.
func (g *group) setDelay(value string) {
	seconds, err := strconv.ParseFloat(value, 64)
	if g.open && g.CrawlDelay == 0 && err == nil && seconds > 0 {
		g.CrawlDelay = time.Duration(min(seconds, maxCrawlDelay.Seconds()) * float64(time.Second))
	}
}
