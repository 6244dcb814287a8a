package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"trawl/internal/weburl"
)

// With returns a copy of the spec with an iteration's overrides. The copy shares what they leave alone.
func (s *Spec) With(o Overrides) (*Spec, error) {
	c := *s
	f := new(faults)
	flag := func(name, value string) node { return node{shape: scalar, value: value, path: "--" + name, faults: f} }
	patterns := func(name string, given, otherwise []string) []string {
		for _, p := range given {
			flag(name, p).regex()
		}
		if len(given) == 0 {
			return otherwise
		}
		return given
	}
	c.Scope.Include = patterns("include", o.Include, c.Scope.Include)
	c.Scope.Exclude = patterns("exclude", o.Exclude, c.Scope.Exclude)
	if o.Depth != nil {
		c.Scope.Depth = new(readDepth(flag("depth", strconv.Itoa(*o.Depth))))
	}
	if o.MaxPages != 0 {
		c.Scope.MaxPages = readPages(flag("max-pages", strconv.FormatInt(o.MaxPages, 10)), 0)
	}
	if o.Rate != "" {
		c.Politeness.Rate = parsed(flag("rate", o.Rate), 0, parseRate)
	}
	if o.Connections != 0 {
		c.Politeness.Connections = readConnections(flag("connections", strconv.Itoa(o.Connections)))
	}
	if o.Preset != "" {
		c.Records = oneOf(flag("preset", string(o.Preset)), "", presets...).records()
	}
	if f.first != nil {
		return nil, errors.New(f.first.Message) // a flag has no line
	}
	return &c, nil
}

// ForURLs writes the spec of a crawl that starts at these URLs. An empty name is derived from the first host.
func ForURLs(name string, urls []string) ([]byte, error) {
	if len(urls) == 0 {
		return nil, errors.New("a crawl needs a URL")
	}
	var seeds strings.Builder
	for i, text := range urls {
		u, err := parseURL(text)
		if err != nil {
			return nil, fmt.Errorf("URL %d: %w", i+1, err)
		}
		if name == "" {
			name = nameFor(u)
		}
		fmt.Fprintf(&seeds, "  - %q\n", u)
	}
	if err := checkCrawlName(name); err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "name: %q\nseeds:\n%s", name, &seeds), nil
}

var word = regexp.MustCompile(`[a-z0-9]+`)

// nameFor turns www.example.com into example-com, and 127.0.0.1:8080 into site-127-0-0-1-8080.
func nameFor(u weburl.URL) string {
	name := strings.Join(word.FindAllString(strings.TrimPrefix(u.Authority(), "www."), -1), "-")
	if name < "a" || name == DefaultCrawl {
		name = "site-" + name
	}
	return strings.TrimRight(name[:min(len(name), maxCrawlName)], "-")
}

// Rename returns a spec's source with another name, and all else as it was written.
func Rename(source []byte, name string) ([]byte, error) {
	if err := checkCrawlName(name); err != nil {
		return nil, err
	}
	text, err := plainText(source)
	if err != nil {
		return nil, err
	}
	root, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	old := root.get("name").required()
	if old.text(); root.err() != nil {
		return nil, root.err()
	}
	lines := strings.SplitAfter(text, "\n")
	at := errorAt(old.at, "write the name as one plain word, so that it can be replaced")
	i := min(at.Line, len(lines)) - 1
	line := []rune(lines[i])
	start := min(at.Column-1, len(line))
	lines[i] = string(line[:start]) + strings.Replace(string(line[start:]), old.value, name, 1)
	renamed := []byte(strings.Join(lines, ""))
	s, err := Parse(renamed)
	if err == nil && s.Name != name {
		err = at
	}
	if err != nil {
		return nil, err
	}
	return renamed, nil
}
