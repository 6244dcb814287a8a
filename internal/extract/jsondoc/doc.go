// Package jsondoc reads JSON documents with JSONPath, keeping each number's text,
// and finds the members of a document that no path reads.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxSpans keeps a document's index under 250 MB. Usual JSON has this many names and values in 120 MB.
	maxSpans = 20_000_000
	maxDepth = 300
	// maxPooled is the largest document whose memory is kept for the next one.
	maxPooled = 4 << 20
)

// Names may repeat, and an escape may be half a character, since browsers take both.
var asBrowsers = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A Doc is a document's text with an index of it, which takes a twentieth of a tree's memory.
// It is not safe for concurrent use.
type Doc struct {
	text    []byte
	spans   []span // of each name and value, in the text's order
	decoder jsontext.Decoder
	generic map[value]any // the containers that filters have looked at
}

type span struct {
	start, end uint32 // in the text
	next       uint32 // the first span that is not inside this one
}

var docs = sync.Pool{New: func() any { return new(Doc) }}

// Parse reads a document in UTF-8, which must not change until Close.
func Parse(text []byte) (*Doc, error) {
	d := docs.Get().(*Doc)
	err := d.index(text)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if canMend(text, fault.ByteOffset) && d.index(mend(text)) == nil {
			return d, nil
		}
		err = fmt.Errorf("the JSON cannot be parsed at byte %d: %w", fault.ByteOffset, fault.Err)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Doc) index(text []byte) error {
	if int64(len(text)) > math.MaxUint32 {
		return errors.New("the JSON is larger than 4 GB")
	}
	d.text, d.spans = text, d.spans[:0]
	d.decoder.Reset(bytes.NewBuffer(text), asBrowsers...) // it reads a buffer in place
	open := make([]int, 0, maxDepth)
	for len(d.spans) == 0 || len(open) > 0 {
		start := int(d.decoder.InputOffset())
		if _, err := d.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return errors.New("the JSON is empty")
		} else if err != nil {
			return err
		}
		end := d.decoder.InputOffset()
		for text[start] <= ' ' || text[start] == ',' || text[start] == ':' {
			start++
		}
		switch text[start] {
		case '}', ']':
			closed := &d.spans[open[len(open)-1]]
			closed.end, closed.next, open = uint32(end), uint32(len(d.spans)), open[:len(open)-1]
			continue
		case '{', '[':
			if open = append(open, len(d.spans)); len(open) > maxDepth {
				return fmt.Errorf("the JSON is nested more than %d deep", maxDepth)
			}
		}
		switch len(d.spans) {
		case maxSpans:
			return fmt.Errorf("the JSON has more than %d names and values", maxSpans)
		case cap(d.spans):
			d.spans = slices.Grow(d.spans, min(max(len(d.spans), 256), (len(text)-start)/2+1))
		}
		d.spans = append(d.spans, span{uint32(start), uint32(end), uint32(len(d.spans) + 1)})
	}
	if end := d.decoder.InputOffset(); len(bytes.TrimSpace(text[end:])) > 0 {
		return fmt.Errorf("the JSON cannot be parsed at byte %d: more text follows its end", end)
	}
	return nil
}

var literalStart = regexp.MustCompile(`(?:^|[=(]|<!--|CDATA\[)\s*[{\[]`)

// maxLiterals bounds the tries in a script that is mostly code.
const maxLiterals = 8

// ParseEmbedded reads the first JSON object or array in a script such as
// "window.data = {...};". It returns nil if there is none.
func ParseEmbedded(script []byte) *Doc {
	if d, err := Parse(script); err == nil {
		return d
	}
	for _, at := range literalStart.FindAllIndex(script, maxLiterals) {
		if literal, err := jsontext.NewDecoder(bytes.NewBuffer(script[at[1]-1:]), asBrowsers...).ReadValue(); err == nil {
			d, _ := Parse(literal)
			return d
		}
	}
	return nil
}

// Close frees d for reuse. Its nodes must not be used again.
func (d *Doc) Close() {
	if len(d.text) <= maxPooled {
		d.decoder.Reset(new(bytes.Buffer))
		d.text, d.generic = nil, nil
		docs.Put(d)
	}
}

// Root returns the document's value.
func (d *Doc) Root() Node { return Node{value: value{doc: d}} }
