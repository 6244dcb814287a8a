package spec

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/weburl"
)

// CarriedID is the name under which a sequence's page carries its id.
const CarriedID = "id"

// secretParams are the usual names of query parameters that hold a credential, without case or separators.
var secretParams = []string{
	"key", "apikey", "appkey", "accesskey", "secretkey", "authkey", "subscriptionkey",
	"token", "apitoken", "accesstoken", "authtoken", "privatetoken",
	"secret", "apisecret", "appsecret", "clientsecret", "password", "passwd",
}

var separators = strings.NewReplacer("-", "", "_", "")

// checkNoSecret refuses a credential in a URL, since URLs are stored, logged and exported.
func checkNoSecret(rawURL string) error {
	if strings.Contains(rawURL, "${") {
		return errors.New(`a URL cannot hold a ${VARIABLE}, since URLs are stored; put the secret under identities, as in {query: {key: "${KEY}"}}`)
	}
	_, query, _ := strings.Cut(rawURL, "?")
	params, _ := url.ParseQuery(query) // keeps the pairs that it understands
	for name, values := range params {
		literal := values[0] != "" && values[0] != "{id}" && values[0] != "{value}"
		if literal && slices.Contains(secretParams, separators.Replace(strings.ToLower(name))) {
			return fmt.Errorf(`the parameter %s looks like a secret, and URLs are stored; put it under identities, as in {query: {%[1]s: "${KEY}"}}`, name)
		}
	}
	return nil
}

func parseURL(s string) (weburl.URL, error) {
	if err := checkNoSecret(s); err != nil {
		return weburl.URL{}, err
	}
	if len(s) > weburl.MaxLength {
		return weburl.URL{}, fmt.Errorf("a URL has at most %d bytes", weburl.MaxLength)
	}
	if strings.Contains(s, " http://") || strings.Contains(s, " https://") {
		return weburl.URL{}, errors.New("this is several URLs in one; write a list, as in [first, second]")
	}
	return weburl.ParseTyped(s)
}

// readURL returns a URL in the form that is sent.
func readURL(n node) string { return parsed(n, weburl.URL{}, parseURL).String() }

// readDomain returns a host in lower-case ASCII, with its port if one was written.
func readDomain(n node) string {
	return parsed(n, "", func(s string) (string, error) {
		u, err := weburl.ParseTyped(strings.TrimPrefix(strings.TrimPrefix(s, "*"), "."))
		if err != nil || u.RequestURI() != "/" || strings.Contains(u.Host(), "*") {
			return "", errors.New("expected a domain such as example.com; to choose paths, use include")
		}
		return u.Authority(), nil
	})
}

// URLFor returns the URL of an id.
func (s *Sequence) URLFor(id int64) weburl.URL {
	u, _ := weburl.ParseTyped(strings.ReplaceAll(s.URL, "{id}", strconv.FormatInt(id, 10))) // Parse has tried the template
	return u
}

func checkSequenceURL(template string) error {
	if err := checkNoSecret(template); err != nil {
		return err
	}
	if _, err := weburl.ParseTyped(strings.ReplaceAll(template, "{id}", "1")); err != nil {
		return err
	}
	s := Sequence{URL: template}
	switch first, last := s.URLFor(1), s.URLFor(maxID); {
	case first == last:
		return errors.New("needs {id} in its path or query, since each id is a page with its own URL")
	case first.Origin() != last.Origin():
		return errors.New("{id} cannot be part of the host or port")
	}
	return nil
}

// checkLinkTemplate checks a follow rule's url, which may be relative to its page.
func checkLinkTemplate(template string) error {
	if err := checkNoSecret(template); err != nil {
		return err
	}
	if !strings.Contains(template, "{value}") {
		return errors.New("needs {value}, which stands for each selected value")
	}
	sample := strings.ReplaceAll(template, "{value}", "1")
	if _, err := weburl.ParseTyped(sample); errors.Is(err, weburl.ErrCredentials) && strings.Contains(sample, "//") {
		return err
	}
	_, err := weburl.Stored("https://example.com/").Resolve(sample)
	return err
}
