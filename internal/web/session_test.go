package web

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"trawl/internal/spec"
	"trawl/internal/weburl"
)

var keyed = Settings{
	Request: spec.Request{
		Method: "post", Body: `{"from": {id}}`,
		Headers: map[string]string{"accept-language": "${LANG}", "Cookie": "a=1"},
		Cookies: map[string]string{"session": "${TOKEN}"},
	},
	Identity: spec.Identity{Query: map[string]string{"key": "${KEY}"}, Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}},
}

func TestSettingsGoOnlyToOwnOrigins(t *testing.T) {
	seen := make(chan string, 1)
	s, _ := serve(t, keyed, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h := r.Header.Get
		seen <- strings.Join([]string{r.Method, r.RequestURI, h("Authorization"), h("Cookie"), h("Accept-Language"), h("Content-Type"), string(body)}, "|")
	})
	u := weburl.Stored("http://a.test/?key=REDACTED&b=1")
	settings := "|/?b=1&key=" + url.QueryEscape(apiKey) + "|Bearer " + token + "|a=1; session=" + token + "|fr|"
	for r, want := range map[Request]string{
		{URL: u, Own: true, ID: "7"}:        "POST" + settings + `application/json|{"from": 7}`,
		{URL: u, Own: true, ForceGet: true}: "GET" + settings + "|",
		{URL: u}:                            "GET|/?key=REDACTED&b=1|||||",
	} {
		get(t, s, r)
		if got := <-seen; got != want {
			t.Errorf("%+v:\n got %s\nwant %s", r, got, want)
		}
	}
}

func TestEchoedSecretsAreRedacted(t *testing.T) {
	echo := fmt.Sprint("fr ", apiKey, " ", url.QueryEscape(apiKey), " k3y%2fwith%2bodd%3dchars ", `k3y\/with+odd=chars `, token)
	want := "fr" + strings.Repeat(" "+redacted, 5)
	padding := strings.Repeat(" ", maxInMemory)
	for _, c := range []struct{ name, coding, body, want string }{
		{"plain", "", echo, want},
		{"compressed", "gzip", gzipped(echo), want},
		{"large", "", padding + echo, padding + want},
		{"clean", "gzip", gzipped("page"), gzipped("page")},
	} {
		s, _ := serve(t, keyed, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.RequestURI)
			w.Header().Set("Content-Encoding", c.coding)
			fmt.Fprint(w, c.body)
		})
		resp, body := get(t, s, own("http://a.test/"))
		if body != c.want || resp.Header.Get("Location") != "/?key="+redacted || (resp.Header.Get("Content-Encoding") != "") != (c.name == "clean") {
			t.Errorf("%s: got %q, %v", c.name, strings.TrimSpace(body), resp.Header)
		}
	}
	s, _ := serve(t, keyed, raw(token+"\r\n\r\n"))
	_ = wantFailure(t, s, own("http://a.test/"), Transient, `"`+redacted+`"`)
}

func TestRedactorEqualsReplacer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s secrets
		s.add("ababab")
		s.add("abababcc")
		s.add("cccccca")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "abab", "ab", "ccc", strings.Repeat("x", 4093)})).Draw(t, "text"), "")
		var pairs []string
		for _, secret := range s {
			pairs = append(pairs, secret, redacted)
		}
		for _, src := range []io.Reader{strings.NewReader(text), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))} {
			got, err := io.ReadAll(&redactor{src: src, secrets: s})
			if string(got) != strings.NewReplacer(pairs...).Replace(text) || err != nil {
				t.Fatalf("got %q, %v", got, err)
			}
		}
	})
}

func TestBadSettingsAreNamedWithoutTheirValues(t *testing.T) {
	for want, settings := range map[string]Settings{
		"MISSING":        {Identity: spec.Identity{Query: map[string]string{"key": "${MISSING}"}}},
		`header "X-Key"`: {Identity: spec.Identity{Headers: map[string]string{"X-Key": "${BROKEN}"}}},
		`cookie "c"`:     {Request: spec.Request{Cookies: map[string]string{"c": "${BROKEN}"}}},
		"the proxy":      through("ftp://${BROKEN}"),
	} {
		settings.Lookup = lookup
		if _, err := New(Config{}).Session(settings); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "two") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCookies(t *testing.T) {
	settings := Settings{Request: spec.Request{Cookies: map[string]string{"s": "${TOKEN}"}}}
	seen := make(chan string, 1)
	s, _ := serve(t, settings, func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Cookie")
		w.Header()["Set-Cookie"] = r.URL.Query()["set"]
		w.WriteHeader(http.StatusFound)
	})
	for _, step := range []struct {
		r         Request
		sent, set string
	}{
		{own("http://a.test/"), "s=" + token, "s=" + token},
		{to("http://a.test:81/"), "", "s=1"},
		{own("http://a.test/"), "s=1", "s=2"},
		{own("http://a.test/"), "s=2", "s=; Max-Age=-60; Expires=Fri, 01 Jan 2100 00:00:00 GMT"},
		{to("http://a.test/"), "", `d="1"; Domain=a.test`},
		{to("http://www.a.test/"), `d="1"`, "d=; Domain=a.test; Max-Age=0"},
		{to("http://a.test/"), "", "secure=1; Secure"},
		{to("http://a.test/"), "", ""},
		{to("http://one.github.io/"), "", "wide=1; Domain=github.io"},
		{to("http://two.github.io/"), "", ""},
	} {
		step.r.URL = weburl.Stored(step.r.URL.String() + "?set=" + url.QueryEscape(step.set))
		get(t, s, step.r)
		if got := <-seen; got != step.sent {
			t.Errorf("%s sent %q, want %q", step.r.URL, got, step.sent)
		}
	}
}

func TestJarIsBounded(t *testing.T) {
	j := newJar()
	first := weburl.Stored("http://first.test/a/b")
	for i := range 2 * maxSiteCookies {
		j.set(first, []*http.Cookie{{Name: fmt.Sprint("c", i)}, {Name: "renewed", Value: fmt.Sprint(i)}})
	}
	if got := j.get(first); len(got) != maxSiteCookies || got[0].Name != "renewed" {
		t.Errorf("one site holds %d cookies, the first being %v", len(got), got[0])
	}
	big := strings.Repeat("x", 4000)
	var last weburl.URL
	for i := range maxJarSize / len(big) {
		last = weburl.Stored(fmt.Sprintf("http://site%d.test/", i))
		j.set(last, []*http.Cookie{{Name: "c", Value: big, Raw: big}})
	}
	if j.size > maxJarSize || len(j.get(first)) != 0 || len(j.get(last)) != 1 {
		t.Errorf("the jar holds %d bytes, %d old cookies and %d new", j.size, len(j.get(first)), len(j.get(last)))
	}
}
