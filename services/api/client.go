package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"trawl/internal/control"
)

// A Client carries operations to a store: directly, or through the process that holds it.
type Client struct {
	local *control.Control
	http  *http.Client
}

// Local returns a client that needs no server.
func Local(c *control.Control) *Client { return &Client{local: c} }

// Remote returns a client of the server that dial reaches.
func Remote(dial func(context.Context) (net.Conn, error)) *Client {
	return &Client{http: &http.Client{Transport: &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableKeepAlives: true,
	}}}
}

// ErrHolderGone means that the process that held the store stopped before it had answered.
var ErrHolderGone = errors.New("the trawl process that holds the store has stopped; run the command again")

func (c *Client) send(ctx context.Context, rt *route, in any, file io.Reader, read func(io.Reader) error) error {
	req, err := rt.request(ctx, "http://localhost", in, file)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%w (%w)", ErrHolderGone, errors.Unwrap(err)))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		failure := &control.Error{Problem: control.Failed, Message: "the server answered " + resp.Status}
		_ = json.NewDecoder(resp.Body).Decode(failure) // any other body leaves the status as the message
		return failure
	}
	if err = read(resp.Body); errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the process that holds the store failed or stopped in the middle of its answer; see its log, and run the command again")
	}
	return err
}
