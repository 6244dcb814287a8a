package web

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"trawl/internal/coding"
	"trawl/internal/robots"
	"trawl/internal/spec"
)

// For settings that did not come from spec.Parse.
const (
	defaultMaxBody = 64_000_000
	defaultTimeout = time.Minute
)

// Settings describe a Session.
type Settings struct {
	Request  spec.Request
	Identity spec.Identity // zero for none
	Contact  string        // goes into the User-Agent
	// Lookup gives the value of each ${NAME}, and is os.LookupEnv if nil.
	Lookup func(name string) (string, bool)
}

// Session makes the requests of one crawl and identity, and keeps their
// cookies. It is safe for concurrent use, and needs no closing.
type Session struct {
	client          *Client
	public, private *http.Transport
	proxy           *url.URL
	jar             *jar
	secrets         secrets
	maxBody         int64
	timeout         time.Duration
	header          http.Header // for any origin

	// For the crawl's own origins only.
	ownHeader    http.Header
	cookies      []string // name=value
	query        url.Values
	encodedQuery string
	method, body string
}

// Session returns a new Session. It fails if a ${NAME} is not set, or gives a
// value that cannot be sent. Its errors name settings, never their values.
func (c *Client) Session(settings Settings) (*Session, error) {
	request, identity := settings.Request, settings.Identity
	env := &expander{lookup: settings.Lookup}
	if env.lookup == nil {
		env.lookup = os.LookupEnv
	}
	s := &Session{
		client:  c,
		jar:     newJar(),
		maxBody: cmp.Or(request.MaxBody, defaultMaxBody),
		timeout: cmp.Or(request.Timeout, defaultTimeout),
		method:  strings.ToUpper(cmp.Or(request.Method, http.MethodGet)),
		body:    env.expand(request.Body),
		query:   url.Values{},
		header: http.Header{
			"User-Agent":      {userAgent(c.config.Version, settings.Contact, env)},
			"Accept":          {"text/html,application/xhtml+xml,*/*;q=0.9"},
			"Accept-Encoding": {coding.AcceptEncoding},
		},
	}
	for name, value := range identity.Query {
		s.query.Set(name, env.expand(value))
	}
	s.encodedQuery = s.query.Encode()
	s.ownHeader = s.header.Clone()
	err := errors.Join(
		s.setHeaders(request.Headers, env),
		s.setHeaders(identity.Headers, env),
		s.setCookies(request.Cookies, env),
		s.setProxy(identity.Proxy, env),
	)
	if err := cmp.Or(env.err, err); err != nil {
		return nil, err
	}
	s.secrets = env.secrets
	s.public, s.private = c.transport(s.proxy, false), c.transport(s.proxy, true)
	return s, nil
}

// UserAgent returns the User-Agent that the session sends by default.
func (s *Session) UserAgent() string { return s.header.Get("User-Agent") }

func userAgent(version, contact string, env *expander) string {
	about := "web crawler"
	// The contact is for sites to read, so it is no secret.
	contact = env.expandAs(contact, strings.TrimSpace)
	if contact = strings.Join(strings.Fields(contact), " "); contact != "" {
		about += "; +" + contact
	}
	return fmt.Sprintf("%s/%s (%s)", robots.Agent, version, about)
}

func (s *Session) setHeaders(headers map[string]string, env *expander) error {
	for name, value := range headers {
		value = strings.TrimSpace(env.expand(value))
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("header %q cannot be sent: remove line breaks from its value, and spaces and colons from its name", name)
		}
		if !strings.EqualFold(name, "Cookie") {
			s.ownHeader.Set(name, value)
			continue
		}
		for pair := range strings.SplitSeq(value, ";") {
			if pair = strings.TrimSpace(pair); pair != "" {
				s.cookies = append(s.cookies, pair)
			}
		}
	}
	return nil
}

func (s *Session) setCookies(cookies map[string]string, env *expander) error {
	for _, name := range slices.Sorted(maps.Keys(cookies)) {
		value := env.expand(cookies[name])
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || strings.Contains(value, ";") {
			return fmt.Errorf("cookie %q cannot be sent: remove line breaks and semicolons from its value, and punctuation from its name", name)
		}
		s.cookies = append(s.cookies, name+"="+value)
	}
	return nil
}

func (s *Session) setProxy(text string, env *expander) error {
	if text == "" {
		return nil
	}
	// A password may hold any character, so it is escaped on its way into the URL.
	at := strings.LastIndexByte(text, '@') + 1
	text = env.expandAs(text[:at], func(value string) string {
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	}) + env.expand(text[at:])
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return errors.New("the proxy is not a URL such as http://host:3128 or socks5://host:1080")
	}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		env.secrets.add(cmp.Or(password, proxy.User.Username()))
		env.secrets.add(base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password)))
	}
	s.proxy = proxy
	return nil
}

// contentTypeOf names a request body for which the spec gives no Content-Type.
func contentTypeOf(body string) string {
	if json.Valid([]byte(body)) {
		return "application/json"
	}
	return "application/x-www-form-urlencoded"
}

// expander fills in ${NAME}, and takes note of the values as secrets.
type expander struct {
	lookup  func(string) (string, bool)
	secrets secrets
	err     error // the first
}

func (e *expander) expand(text string) string {
	return e.expandAs(text, func(value string) string {
		e.secrets.add(value)
		return value
	})
}

// expandAs passes each value through use on its way into text.
func (e *expander) expandAs(text string, use func(value string) string) string {
	text, err := spec.Expand(text, func(name string) (string, bool) {
		value, _ := e.lookup(name)
		// A value that was read from a file often keeps its line end.
		value = strings.TrimRight(value, "\r\n")
		return use(value), value != ""
	})
	e.err = cmp.Or(e.err, err)
	return text
}
