package rowjson

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The bytes that stand for themselves in a string, and in text that is JSON already.
var plainInString, plainInJSON = func() (inString, inJSON [256]bool) {
	for c := ' '; c <= '~'; c++ {
		inString[c], inJSON[c] = c != '"' && c != '\\', true
	}
	return inString, inJSON
}()

var shortEscapes = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendString appends s in quotes. Beyond what JSON demands, it escapes only what is [Unsafe].
func AppendString(buf []byte, s string) []byte {
	return append(appendEscaped(append(buf, '"'), s, &plainInString), '"')
}

// Unsafe reports whether r could drive a terminal, end a line or reorder the text around it.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

func appendEscaped(buf []byte, s string, plain *[256]bool) []byte {
	start := 0
	for i := 0; i < len(s); {
		if plain[s[i]] {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size > 1 && !Unsafe(r) {
			i += size
			continue
		}
		buf = append(buf, s[start:i]...)
		if r < utf8.RuneSelf && shortEscapes[r] != 0 {
			buf = append(buf, '\\', shortEscapes[r])
		} else {
			buf = fmt.Appendf(buf, `\u%04x`, r)
		}
		i += size
		start = i
	}
	return append(buf, s[start:]...)
}

// Printable spells out the [Unsafe] characters of plain text as JSON would, except for those in keep.
func Printable(s, keep string) string {
	escape := func(r rune) bool { return Unsafe(r) && !strings.ContainsRune(keep, r) }
	if !strings.ContainsFunc(s, escape) {
		return s
	}
	var buf []byte
	for _, r := range s {
		if escape(r) {
			buf = fmt.Appendf(buf, `\u%04x`, r)
		} else {
			buf = utf8.AppendRune(buf, r)
		}
	}
	return string(buf)
}
