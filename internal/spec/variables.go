package spec

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var variable = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

func variableName(reference string) string { return reference[len("${") : len(reference)-len("}")] }

// Expand replaces each ${NAME} in text by its value, as from [os.LookupEnv]. A variable that is unset or empty is an error.
func Expand(text string, lookup func(name string) (string, bool)) (string, error) {
	var missing []string
	expanded := variable.ReplaceAllStringFunc(text, func(reference string) string {
		v, _ := lookup(variableName(reference))
		if v == "" {
			missing = append(missing, variableName(reference))
		}
		return v
	})
	if missing != nil {
		return "", fmt.Errorf("the spec uses ${%s}; set that environment variable for every trawl process", missing[0])
	}
	return expanded, nil
}

// Variables returns, in order, the names of the environment variables that the spec uses.
func (s *Spec) Variables() []string {
	texts := []string{s.Request.Body, s.Politeness.Contact}
	texts = slices.AppendSeq(texts, maps.Values(s.Request.Headers))
	texts = slices.AppendSeq(texts, maps.Values(s.Request.Cookies))
	for _, id := range s.Identities {
		texts = slices.AppendSeq(append(texts, id.Proxy), maps.Values(id.Query))
		texts = slices.AppendSeq(texts, maps.Values(id.Headers))
	}
	for _, n := range s.Notify {
		texts = append(texts, n.Webhook, n.SMTP)
	}
	var used []string
	for _, reference := range variable.FindAllString(strings.Join(texts, " "), -1) {
		used = append(used, variableName(reference))
	}
	slices.Sort(used)
	return slices.Compact(used)
}

func checkVariables(s string) error {
	if strings.Count(s, "${") != len(variable.FindAllString(s, -1)) {
		return errors.New("write a variable as ${NAME}, with letters, digits and underscores")
	}
	return nil
}

// readSecret reads a value that must come from the environment, since the spec itself is stored.
func readSecret(n node) string {
	if !variable.MatchString(n.checked(checkVariables)) {
		n.fail(`a spec is stored, so a secret must come from the environment: write "${NAME}" and set that variable`)
	}
	return n.value
}

// readServer reads the URL of a proxy, webhook or mail server, in which any part may be a variable and a password must be.
func readServer(n node, schemes ...string) string {
	s := n.checked(checkVariables)
	if s == "" || strings.HasPrefix(s, "${") {
		return s
	}
	const standIn = "00000" // valid as a host, a port or a password
	u, err := url.Parse(variable.ReplaceAllString(s, standIn))
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		n.fail("expected a URL that starts with %s://", strings.Join(schemes, ":// or "))
	} else if password, ok := u.User.Password(); ok && password != standIn {
		n.fail(`a spec is stored, so a password must come from the environment: write "${NAME}" in its place`)
	}
	return s
}
