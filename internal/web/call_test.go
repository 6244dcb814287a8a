package web

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestCallKeepsTheSessionsSettings(t *testing.T) {
	seen := make(chan string, 1)
	s, _ := serve(t, keyed, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h := r.Header.Get
		seen <- strings.Join([]string{r.Method, h("Accept"), h("Accept-Language"), h("X-Csrf"), h("Cookie"), string(body)}, "|")
	})
	call := &Call{Method: http.MethodPut, Body: "q", Header: http.Header{
		"Accept": {"application/json"}, "Accept-Language": {"en"}, "X-Csrf": {"c"}, "Cookie": {"a=old; theme=dark"},
	}}
	for r, want := range map[Request]string{
		own("http://a.test/"): "PUT|application/json|fr|c|a=1; session=" + token + "; theme=dark|q",
		to("http://b.test/"):  "PUT|application/json|en|c|a=old; theme=dark|q",
	} {
		r.Call = call
		get(t, s, r)
		if got := <-seen; got != want {
			t.Errorf("%s:\n got %s\nwant %s", r.URL, got, want)
		}
	}
}
