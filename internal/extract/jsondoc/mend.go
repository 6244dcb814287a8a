package jsondoc

import (
	"fmt"
	"regexp"
)

// Templates put line ends and stray backslashes into strings, and Python writes NaN. None of it is JSON, but each has one meaning.
var (
	slip          = regexp.MustCompile(`^(?:[\x00-\x1f\\]|NaN|Infinity)`)
	stringOrNaN   = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)
	escapeOrSpace = regexp.MustCompile(`\\(?:["\\/bfnrt']|u[[:xdigit:]]{4})?|[\x00-\x1f]`)
)

// canMend reports whether the fault at an offset is one of those.
func canMend(text []byte, fault int64) bool { return fault > 0 && slip.Match(text[fault:]) }

// mend returns text with those faults put right. A NaN becomes a string, which a field reports as not a number.
func mend(text []byte) []byte {
	return stringOrNaN.ReplaceAllFunc(text, func(found []byte) []byte {
		if found[0] != '"' {
			return fmt.Appendf(nil, "%q", found)
		}
		return escapeOrSpace.ReplaceAllFunc(found, func(escape []byte) []byte {
			switch {
			case len(escape) == 1:
				return fmt.Appendf(nil, `\u%04x`, escape[0])
			case escape[1] == '\'':
				return escape[1:]
			}
			return escape
		})
	})
}
