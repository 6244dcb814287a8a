package weburl

import (
	"fmt"
	"slices"
	"strings"
)

// MaxLength is the longest URL that is crawled. RFC 9110, 4.1, asks servers to
// take this much, and the common ones refuse a little more.
const MaxLength = 8000

const (
	maxSegments       = 40  // deep documentation trees reach about 20
	maxSegmentRepeats = 5   // hashed folders such as /0/0/0/0/ repeat a few times
	maxParams         = 200 // a search form with every box ticked
	maxParamRepeats   = 3   // forms send a pair twice, from a hidden field and a visible one
)

// Trap returns why u looks like one of an endless family of growing URLs, or
// "" if it does not.
func (u URL) Trap() string {
	if len(u.s) > MaxLength {
		return fmt.Sprintf("URL is longer than %d bytes", MaxLength)
	}
	if reason := excess(strings.Trim(u.Path(), "/"), "/", "path segment", maxSegments, maxSegmentRepeats); reason != "" {
		return reason
	}
	return excess(u.Query(), "&", "query parameter", maxParams, maxParamRepeats)
}

// excess says how the parts of s, split at sep, are too many or too alike.
func excess(s, sep, noun string, maxParts, maxRepeats int) string {
	switch n := strings.Count(s, sep) + 1; {
	case n <= maxRepeats:
		return ""
	case n > maxParts:
		return fmt.Sprintf("URL has more than %d %ss", maxParts, noun)
	}
	parts := slices.AppendSeq(make([]string, 0, 16), strings.SplitSeq(s, sep))
	slices.Sort(parts)
	for i, part := range parts[maxRepeats:] {
		if part == parts[i] {
			return fmt.Sprintf("URL repeats a %s more than %d times", noun, maxRepeats)
		}
	}
	return ""
}
