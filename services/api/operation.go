package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"reflect"
	"strings"

	"trawl/internal/control"
	"trawl/internal/linewriter"
)

// The media types of answers.
const (
	mediaJSON  = "application/json"
	mediaLines = "application/x-ndjson"
	mediaBytes = "application/octet-stream"
)

// A route is what all operations share.
type route struct {
	method, path, summary string
	in, out               reflect.Type // out is nil for bytes
	media                 string
	upload                bool // the request's body is a file, so its arguments are in the query
	serve                 func(*control.Control, *response, *http.Request) error
}

// routes lists every operation, in the order declared.
var routes []*route

func newRoute[In any](pattern, summary, media string, out reflect.Type, serve func(*control.Control, *response, *http.Request, In) error) *route {
	method, path, _ := strings.Cut(pattern, " ")
	rt := &route{method: method, path: path, summary: summary, in: reflect.TypeFor[In](), out: out, media: media}
	rt.serve = func(c *control.Control, w *response, r *http.Request) error {
		var in In
		if err := rt.bind(r, &in); err != nil {
			return control.Errorf(control.Invalid, "bad request: %v", err)
		}
		return serve(c, w, r, in)
	}
	routes = append(routes, rt)
	return rt
}

// A Call is an operation that answers with one value.
type Call[In, Out any] struct {
	*route
	do func(*control.Control, context.Context, In) (Out, error)
}

func call[In, Out any](pattern, summary string, do func(*control.Control, context.Context, In) (Out, error)) Call[In, Out] {
	return Call[In, Out]{do: do, route: newRoute(pattern, summary, mediaJSON, reflect.TypeFor[Out](),
		func(c *control.Control, w *response, r *http.Request, in In) error {
			out, err := do(c, r.Context(), in)
			if err != nil {
				return err
			}
			return encode(w, out)
		})}
}

// Do carries out the operation.
func (o Call[In, Out]) Do(ctx context.Context, c *Client, in In) (out Out, err error) {
	if c.local != nil {
		return o.do(c.local, ctx, in)
	}
	err = c.send(ctx, o.route, in, nil, func(body io.Reader) error { return json.NewDecoder(body).Decode(&out) })
	return out, err
}

// An Upload is an operation that reads a file and answers with one value.
type Upload[In, Out any] struct {
	*route
	do func(*control.Control, context.Context, In, io.Reader) (Out, error)
}

func upload[In, Out any](pattern, summary string, do func(*control.Control, context.Context, In, io.Reader) (Out, error)) Upload[In, Out] {
	rt := newRoute(pattern, summary, mediaJSON, reflect.TypeFor[Out](), func(c *control.Control, w *response, r *http.Request, in In) error {
		out, err := do(c, r.Context(), in, r.Body)
		if err != nil {
			return err
		}
		return encode(w, out)
	})
	rt.upload = true
	return Upload[In, Out]{rt, do}
}

// Do carries out the operation.
func (o Upload[In, Out]) Do(ctx context.Context, c *Client, in In, file io.Reader) (out Out, err error) {
	if c.local != nil {
		return o.do(c.local, ctx, in, file)
	}
	err = c.send(ctx, o.route, in, file, func(body io.Reader) error { return json.NewDecoder(body).Decode(&out) })
	return out, err
}

// A List is an operation that answers with a line of JSON for each item.
type List[In, Item any] struct {
	*route
	do func(*control.Control, context.Context, In) iter.Seq2[Item, error]
}

func list[In, Item any](pattern, summary string, do func(*control.Control, context.Context, In) iter.Seq2[Item, error]) List[In, Item] {
	return List[In, Item]{do: do, route: newRoute(pattern, summary, mediaLines, reflect.TypeFor[Item](),
		func(c *control.Control, w *response, r *http.Request, in In) error {
			out := linewriter.New(w, func() { _ = http.NewResponseController(w.ResponseWriter).Flush() })
			defer out.Close()
			for item, err := range do(c, r.Context(), in) {
				if err == nil {
					err = encode(out, item)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})}
}

// Do carries out the operation.
func (o List[In, Item]) Do(ctx context.Context, c *Client, in In) iter.Seq2[Item, error] {
	if c.local != nil {
		return o.do(c.local, ctx, in)
	}
	return func(yield func(Item, error) bool) {
		err := c.send(ctx, o.route, in, nil, func(body io.Reader) error {
			for decoder := json.NewDecoder(body); ; {
				var item Item
				if err := decoder.Decode(&item); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil || !yield(item, nil) {
					return err
				}
			}
		})
		if err != nil {
			yield(*new(Item), err)
		}
	}
}

// A Download is an operation that answers with bytes.
type Download[In any] struct {
	*route
	do func(*control.Control, context.Context, In, io.Writer) error
}

func download[In any](pattern, summary string, do func(*control.Control, context.Context, In, io.Writer) error) Download[In] {
	return Download[In]{do: do, route: newRoute(pattern, summary, mediaBytes, nil,
		func(c *control.Control, w *response, r *http.Request, in In) error {
			w.Header().Set("Content-Disposition", "attachment") // crawled content is never shown as a page of this origin
			return do(c, r.Context(), in, w)
		})}
}

// Do carries out the operation.
func (o Download[In]) Do(ctx context.Context, c *Client, in In, w io.Writer) error {
	if c.local != nil {
		return o.do(c.local, ctx, in, w)
	}
	return c.send(ctx, o.route, in, nil, func(body io.Reader) error { _, err := io.Copy(w, body); return err })
}
