package spec

import (
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/net/http/httpguts"
)

const (
	defaultMaxBody = 64 * humanize.MByte // above the 50 MiB that a sitemap may have
	defaultTimeout = time.Minute         // for each defaultMaxBody of max_body
	defaultRetries = 3
	maxRetries     = 100
)

var (
	// clientHeaders follow from the URL and the body; another value would break the exchange.
	clientHeaders = []string{"host", "connection", "content-length", "transfer-encoding", "upgrade"}
	secretHeaders = []string{"authorization", "proxy-authorization", "x-api-key"}
)

func readRequest(n node) Request {
	n.allow("method", "body", "headers", "cookies", "max_body", "timeout", "retries")
	r := Request{
		Body:    n.get("body").checked(checkVariables),
		Headers: readHeaders(n.get("headers"), readHeader),
		Cookies: byKey(n.get("cookies"), readCookie),
		MaxBody: parsed(n.get("max_body"), defaultMaxBody, parseSize),
		Retries: integer(n.get("retries"), defaultRetries, 0, maxRetries),
	}
	r.Timeout = n.get("timeout").duration(defaultTimeout * time.Duration((r.MaxBody+defaultMaxBody-1)/defaultMaxBody))
	method := http.MethodGet
	if r.Body != "" {
		method = http.MethodPost
	}
	if r.Method = oneOf(n.get("method"), method, http.MethodGet, http.MethodPost); r.Method == http.MethodGet && r.Body != "" {
		n.get("body").fail("a body needs method: POST")
	}
	return r
}

func readHeaders(n node, read func(node) string) map[string]string {
	taken := names{}
	return byKey(n, func(h node) string {
		switch {
		case !httpguts.ValidHeaderFieldName(h.key):
			h.name().fail("not a valid name for a header")
		case slices.Contains(clientHeaders, strings.ToLower(h.key)):
			h.name().fail("trawl sets this header itself")
		}
		taken.claim(h.name())
		h.checked(checkHeaderValue)
		return read(h)
	})
}

func readHeader(n node) string {
	if slices.Contains(secretHeaders, strings.ToLower(n.key)) {
		return readSecret(n)
	}
	return n.value
}

func checkHeaderValue(s string) error {
	if !httpguts.ValidHeaderFieldValue(s) {
		return errors.New("goes into a header, so it cannot hold a line break or a control character")
	}
	return checkVariables(s)
}

func readCookie(n node) string {
	cookie := http.Cookie{Name: n.key, Value: n.checked(checkVariables)}
	if cookie.Valid() != nil {
		n.fail(`not a valid cookie: the name is one word, and the value is ASCII without ", ; or \`)
	}
	return cookie.Value
}

func readIdentities(n node) []Identity {
	var identities []Identity
	taken := names{}
	for i, item := range n.list() {
		item.allow("name", "query", "headers", "proxy", "rate")
		name := item.get("name")
		if name.text() == "" {
			name.value = fmt.Sprintf("identity-%d", i+1)
		}
		taken.claim(name)
		identities = append(identities, Identity{
			Name:    name.value,
			Query:   byKey(item.get("query"), readSecret),
			Headers: readHeaders(item.get("headers"), readSecret),
			Proxy:   readServer(item.get("proxy"), "http", "https", "socks5", "socks5h"),
			Rate:    parsed(item.get("rate"), 0, parseRate),
		})
	}
	return identities
}

func readNotify(n node) Notify {
	n.allow("webhook", "smtp", "from", "to")
	to := Notify{
		Webhook: readServer(n.get("webhook"), "https", "http"),
		SMTP:    readServer(n.get("smtp"), "smtp", "smtps"),
		From:    readMailbox(n.get("from")),
		To:      each(n.get("to"), readMailbox),
	}
	webhook := to.Webhook != "" && to.SMTP+to.From == "" && to.To == nil
	email := to.Webhook == "" && to.SMTP != "" && to.From != "" && to.To != nil
	if !webhook && !email {
		n.fail("each entry has either webhook, or all of smtp, from and to")
	}
	return to
}

func readMailbox(n node) string {
	return n.checked(func(s string) error {
		if _, err := mail.ParseAddress(s); err != nil {
			return fmt.Errorf("%q is not a mail address", s)
		}
		return nil
	})
}
