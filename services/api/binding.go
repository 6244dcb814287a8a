package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/gorilla/schema"
)

// The bounds on a request's JSON. They hold a list of several million seeds, and over the network of one million.
const (
	maxJSON        = 512 << 20
	maxNetworkJSON = 64 << 20
)

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	queryDecoder  = schema.NewDecoder()
	queryEncoder  = schema.NewEncoder()
)

func init() {
	queryDecoder.SetAliasTag("json")
	queryEncoder.SetAliasTag("json")
	queryEncoder.RegisterEncoder(time.Time{}, func(v reflect.Value) string { return v.Interface().(time.Time).Format(time.RFC3339Nano) })
}

// encode writes a line of JSON in which an empty list is never null.
func encode(w io.Writer, v any) error {
	line, err := jsonv2.Marshal(v, jsonv1.DefaultOptionsV1(), jsonv2.FormatNilSliceAsNull(false), jsonv2.FormatNilMapAsNull(false))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// takesJSON reports whether the operation's arguments are a JSON body, not a query.
func (rt *route) takesJSON() bool { return rt.method == http.MethodPost && !rt.upload }

// bind fills in from the request's body or query, and then from its path.
func (rt *route) bind(r *http.Request, in any) error {
	values := r.URL.Query()
	if rt.takesJSON() {
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(in); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	for _, m := range pathParameter.FindAllStringSubmatch(rt.path, -1) {
		values.Set(m[1], r.PathValue(m[1]))
	}
	return queryDecoder.Decode(in, values)
}

// request is the inverse of bind.
func (rt *route) request(ctx context.Context, base string, in any, body io.Reader) (*http.Request, error) {
	var fields struct{ Crawl, Topic string }
	encoded, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	target := base + strings.NewReplacer("{crawl}", url.PathEscape(fields.Crawl), "{topic}", url.PathEscape(fields.Topic)).Replace(rt.path)
	if rt.takesJSON() {
		body = bytes.NewReader(encoded)
	} else {
		values := url.Values{}
		if err := queryEncoder.Encode(in, values); err != nil {
			return nil, err
		}
		target += "?" + values.Encode()
	}
	return http.NewRequestWithContext(ctx, rt.method, target, body)
}
