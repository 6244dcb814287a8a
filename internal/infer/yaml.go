package infer

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"trawl/internal/extract/draft"
	"trawl/internal/value"
)

const (
	commentColumn = 76 // unless every line is shorter
	maxExample    = 40 // characters
)

func (d *document) yaml() []byte {
	var b bytes.Buffer
	b.WriteString("# A draft, made from samples. Check the types, and move the fields that you do not need to ignore.\n")
	fmt.Fprintf(&b, "name: %s\nseeds:\n", draft.Quote(d.name))
	for _, seed := range d.seeds {
		if b.WriteString("  - " + draft.Quote(seed)); seed == placeholder.String() {
			b.WriteString("  # put the real address here")
		}
		b.WriteByte('\n')
	}
	b.WriteString("records:\n")
	for _, r := range d.records {
		r.write(&b)
	}
	return b.Bytes()
}

func (r *record) write(b *bytes.Buffer) {
	fmt.Fprintf(b, "  # %s\n  %s:\n", r.comment, draft.Quote(r.Name))
	option := func(key, text string) {
		if text != "" {
			fmt.Fprintf(b, "    %s: %s\n", key, draft.Quote(text))
		}
	}
	option("preset", string(r.Preset))
	option("each", r.Each.CSS+r.Each.JSON)
	if len(r.Key) > 0 {
		fmt.Fprintf(b, "    key: [%s]\n", strings.Join(r.Key, ", "))
	}
	if len(r.Ignore) > 0 {
		b.WriteString("    ignore:  # also in the samples\n")
	}
	for _, expression := range r.Ignore {
		fmt.Fprintf(b, "      - %s\n", draft.Quote(expression))
	}
	if len(r.Fields) > 0 {
		b.WriteString("    fields:\n")
	}
	lines, width := make([]string, len(r.Fields)), 0
	for i, f := range r.Fields {
		if lines[i] = "      " + draft.Field(f); len(lines[i]) <= commentColumn {
			width = max(width, len(lines[i]))
		}
	}
	for i, line := range lines {
		if example := asComment(r.examples[i]); example != "" {
			line = fmt.Sprintf("%-*s  # %s", width, line, example)
		}
		b.WriteString(line + "\n")
	}
}

// asComment returns the start of a sample's text on one line, with nothing that a terminal would obey.
func asComment(text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, value.Collapse(text)))
	if len(runes) > maxExample {
		runes = append(runes[:maxExample], '…')
	}
	return strings.TrimSpace(string(runes))
}
