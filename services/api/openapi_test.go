package api_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"trawl/services/api"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestOpenAPIFileIsCurrent(t *testing.T) {
	const file = "../../docs/openapi.json"
	want := must(api.OpenAPI())(t)
	if *update {
		must(file, os.WriteFile(file, want, 0o600))(t)
	}
	if !bytes.Equal(must(os.ReadFile(file))(t), want) {
		t.Error("docs/openapi.json is out of date: run go test ./services/api -run OpenAPI -update")
	}
}

type operation struct {
	Parameters []struct{ Name string }
}

func operations(t *testing.T) map[string]operation {
	var doc struct {
		Paths map[string]map[string]operation
	}
	must(0, json.Unmarshal(must(api.OpenAPI())(t), &doc))(t)
	all := map[string]operation{}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			all[strings.ToUpper(method)+" "+path] = op
		}
	}
	return all
}

func patterns(t *testing.T) (all []string) {
	for pattern := range operations(t) {
		all = append(all, pattern)
	}
	return all
}

// auditor returns the address of a proxy to s that holds all traffic to the OpenAPI file, and wants every operation to succeed once.
func auditor(t *testing.T, s server) string {
	_, served := s.ask(t, "GET", "/v1/openapi.json", "") //nolint:bodyclose // ask has
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("api.json", must(jsonschema.UnmarshalJSON(strings.NewReader(served)))(t)))(t)
	var mu sync.Mutex
	unused := operations(t)

	mux := http.NewServeMux()
	for pattern, op := range operations(t) {
		method, path, _ := strings.Cut(pattern, " ")
		proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url))(t))
		proxy.ModifyResponse = func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			mu.Lock()
			defer mu.Unlock()
			status, media := "default", r.Header.Get("Content-Type")
			if r.StatusCode == http.StatusOK {
				status = strconv.Itoa(r.StatusCode)
				delete(unused, pattern)
			}
			query := r.Request.URL.Query()
			for _, p := range op.Parameters {
				query.Del(p.Name)
			}
			if len(query) > 0 {
				t.Errorf("%s: the client sent parameters that are not described: %v", pattern, query)
			}
			if !strings.HasSuffix(media, "json") {
				if r.Header.Get("Content-Disposition") != "attachment" {
					t.Errorf("%s: a browser would show this file", pattern)
				}
				return err
			}
			escape := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace
			schema := compiler.MustCompile(strings.Join([]string{"api.json#/paths", escape(path), strings.ToLower(method), "responses", status, "content", escape(media), "schema"}, "/"))
			for line := range bytes.Lines(body) {
				value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(line)) // nil fits no schema but that of any value
				if err := schema.Validate(value); err != nil {
					t.Errorf("%s answered %s: %v", pattern, line, err)
				}
			}
			return err
		}
		mux.Handle(pattern, proxy)
	}
	front := httptest.NewServer(mux)
	t.Cleanup(func() {
		front.Close()
		for pattern := range unused {
			t.Errorf("%s is not tested", pattern)
		}
	})
	return front.Listener.Addr().String()
}
