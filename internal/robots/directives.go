package robots

import (
	"net/http"
	"strings"
	"unicode"
)

// Directives are what a page asks of this crawler.
type Directives struct {
	NoIndex  bool // give no records
	NoFollow bool // follow no links
}

// FromHeader reads a response's X-Robots-Tag lines. What follows another
// crawler's name, as in "otherbot: noindex", is ignored.
func FromHeader(header http.Header) Directives {
	var d Directives
	for _, line := range header["X-Robots-Tag"] {
		ours := true
		for item := range strings.SplitSeq(strings.ToLower(line), ",") {
			if name, rest, ok := strings.Cut(item, ":"); ok && isAgentName(strings.TrimSpace(name)) {
				ours, item = addressesUs(name), rest
			}
			if ours {
				d.add(item)
			}
		}
	}
	return d
}

// AddMeta adds what a meta element asks, if its name is "robots" or Agent.
func (d *Directives) AddMeta(name, content string) {
	if addressesUs(name) {
		for item := range strings.SplitSeq(strings.ToLower(content), ",") {
			d.add(item)
		}
	}
}

func (d *Directives) add(item string) {
	// A setting's value is not a directive: "max-image-preview: none".
	item, _, _ = strings.Cut(item, ":")
	for word := range strings.FieldsFuncSeq(item, func(r rune) bool { return r == ';' || unicode.IsSpace(r) }) {
		d.NoIndex = d.NoIndex || word == "noindex" || word == "none"
		d.NoFollow = d.NoFollow || word == "nofollow" || word == "none"
	}
}

func addressesUs(name string) bool {
	name = strings.TrimSpace(name)
	return strings.EqualFold(name, "robots") || strings.EqualFold(name, Agent) || name == "*"
}

// isAgentName tells a crawler's name from a setting's, and from the hour in a date.
func isAgentName(name string) bool {
	return !strings.HasPrefix(name, "max-") && name != "unavailable_after" && !strings.Contains(name, " ")
}
