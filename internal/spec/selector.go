package spec

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/antchfx/xpath"
	"github.com/theory/jsonpath"
)

const (
	maxUp         = 100  // deeper than JSON or HTML is nested around a row
	maxExpression = 4096 // ten times a selector copied from a browser; their parsers recurse
)

// readSelector reads the selector in a mapping that may also have the other keys.
func readSelector(n node, others ...string) Selector {
	n.allow(append([]string{"css", "xpath", "json", "attr", "regex", "up"}, others...)...)
	s := Selector{
		CSS:   n.get("css").checked(checkCSS),
		XPath: n.get("xpath").checked(checkXPath),
		JSON:  n.get("json").checked(checkJSONPath),
		Attr:  n.get("attr").text(),
		Regex: n.get("regex").regex(),
		Up:    integer(n.get("up"), 0, 0, maxUp),
	}
	for _, key := range []string{"css", "xpath", "json", "attr", "regex"} {
		if v := n.get(key); v.key != "" && !v.present() {
			v.name().fail("has no value; if it starts with #, put it in quotes")
		}
	}
	if s.CSS != "" && s.XPath != "" {
		n.get("xpath").fail("use css or xpath, but not both")
	}
	return s
}

// ShortSelector returns the selector for an expression whose start tells its language: $ for JSONPath, / or ./ for XPath, or else CSS.
func ShortSelector(expression string) Selector {
	switch {
	case strings.HasPrefix(expression, "$"):
		return Selector{JSON: expression}
	case strings.HasPrefix(strings.TrimLeft(expression, "(."), "/"):
		return Selector{XPath: expression}
	}
	return Selector{CSS: expression}
}

// readShortSelector reads a selector's mapping, or only its expression.
func readShortSelector(n node) Selector {
	if n.shape != scalar {
		return readSelector(n)
	}
	s := ShortSelector(n.value)
	switch {
	case s.JSON != "":
		n.checked(checkJSONPath)
	case s.XPath != "":
		n.checked(checkXPath)
	default:
		n.checked(checkCSS)
	}
	return s
}

func (n node) regex() string { return n.checked(checkRegex) }

func checkRegex(s string) error {
	if _, err := regexp.Compile(s); err != nil {
		return fmt.Errorf("not a regular expression in RE2 syntax: %w", err)
	}
	return nil
}

func checkCSS(s string) error { return compiles("a CSS selector", s, cascadia.ParseGroup) }

func checkXPath(s string) error { return compiles("an XPath expression", s, xpath.Compile) }

func checkJSONPath(s string) error { return compiles("a JSONPath, such as $.name", s, jsonpath.Parse) }

func compiles[T any](what, expression string, compile func(string) (T, error)) error {
	if len(expression) > maxExpression {
		return fmt.Errorf("is longer than %d bytes", maxExpression)
	}
	if _, err := compile(expression); err != nil {
		return fmt.Errorf("%q is not %s: %w", expression, what, err)
	}
	return nil
}
