package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"time"

	"trawl/internal/coding"
)

// maxStall is how long a body may pause. It matters when the timeout has been
// raised for large files.
const maxStall = time.Minute

// Response is a whole answer, of any status. Close its Body when done.
type Response struct {
	Status int
	Header http.Header
	// Latency is the wait for the header, not counting the time to connect.
	Latency time.Duration
	// Body has its content coding intact, unless a secret had to be taken out.
	Body Body
}

// Get fetches one URL. Its error is an *Error, or ctx's own once ctx is done.
func (s *Session) Get(ctx context.Context, r Request) (*Response, error) {
	r.MaxBody, r.Timeout = cmp.Or(r.MaxBody, s.maxBody), cmp.Or(r.Timeout, s.timeout)
	fetchCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	watch := &watchdog{deadline: time.Now().Add(r.Timeout), timer: time.AfterFunc(r.Timeout, cancel)}
	defer watch.timer.Stop()

	resp, err := s.fetch(fetchCtx, r, watch)
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case fetchCtx.Err() == nil:
		e := *classify(err)
		e.Reason = s.secrets.redact(e.Reason)
		return nil, &e
	case time.Now().Before(watch.deadline):
		return nil, &Error{Kind: Timeout, Reason: fmt.Sprintf("timed out: the body paused for %v", maxStall)}
	}
	return nil, &Error{Kind: Timeout, Reason: fmt.Sprintf("timed out after %v", r.Timeout)}
}

func (s *Session) fetch(ctx context.Context, r Request, watch *watchdog) (*Response, error) {
	transport := s.public
	if r.AllowPrivate {
		transport = s.private
	} else if s.proxy != nil {
		if err := s.client.checkProxied(ctx, r.URL.Host()); err != nil {
			return nil, err
		}
	}
	sent := time.Now()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent = time.Now() }})
	raw, err := transport.RoundTrip(s.build(ctx, r))
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()
	resp := &Response{Status: raw.StatusCode, Header: raw.Header, Latency: time.Since(sent)}
	if resp.Status == http.StatusProxyAuthRequired && s.forwards(r.URL) {
		return nil, errProxyAuth
	}
	s.jar.set(r.URL, raw.Cookies())
	s.secrets.redactHeader(resp.Header)

	watch.body = raw.Body
	if err = s.receive(resp, raw, watch, r.MaxBody); err == nil && len(s.secrets) > 0 {
		err = s.redactBody(resp, r.MaxBody)
	}
	if err != nil {
		_ = resp.Body.Close()
		// A redirect, a 404 or a 429 has said all that matters in its header.
		if resp.Status < http.StatusMultipleChoices {
			return nil, err
		}
		resp.Body = Body{}
		resp.Header.Del("Content-Length")
	}
	return resp, nil
}

// receive reads the body into resp, and fails unless it is whole.
func (s *Session) receive(resp *Response, raw *http.Response, body io.Reader, limit int64) (err error) {
	if raw.Body == http.NoBody || raw.Request.Method == http.MethodHead || raw.StatusCode == http.StatusNotModified {
		return nil
	}
	if raw.StatusCode < http.StatusOK {
		return &Error{Kind: Permanent, Reason: "the server switched to another protocol"}
	}
	resp.Body, err = readBody(body, raw.ContentLength, limit, s.client.config.TempDir)
	if _, ours := errors.AsType[*Error](err); ours {
		return err
	}
	// Gzip's checksum overrules the framing: a Content-Length that was counted
	// before compression, or a body that ends only with the connection.
	overstated := err != nil && raw.ContentLength > 0
	unframed := err == nil && raw.ContentLength < 0 && raw.ProtoMajor == 1 && len(raw.TransferEncoding) == 0
	if (overstated || unframed) && isGzipped(resp) {
		if err = checkGzip(&resp.Body, limit); err == nil {
			resp.Header.Set("Content-Length", strconv.FormatInt(resp.Body.Len(), 10))
		}
	}
	if err != nil && !errors.Is(err, ErrTooLarge) {
		return &Error{Kind: Transient, Reason: fmt.Sprintf("the body was cut short after %d bytes", resp.Body.Len())}
	}
	return err
}

func isGzipped(resp *Response) bool {
	var magic [2]byte
	_, err := io.ReadFull(resp.Body.Reader(), magic[:])
	return err == nil && string(magic[:]) == "\x1f\x8b" && resp.Header.Get("Content-Encoding") != ""
}

func checkGzip(body *Body, limit int64) error {
	r, err := coding.Gunzip(body.Reader(), limit)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err = io.Copy(io.Discard, r); errors.Is(err, coding.ErrTooLarge) {
		return tooLarge(limit)
	}
	return err
}

// redactBody replaces a body that echoes a secret by its decoded text without
// it. A body that cannot be searched is refused.
func (s *Session) redactBody(resp *Response, limit int64) error {
	found := false
	err := s.readRedacted(resp, limit, func(r *redactor) error {
		_, err := io.Copy(io.Discard, r)
		found = r.found
		return err
	})
	if err != nil || !found {
		return err
	}
	var clean Body
	err = s.readRedacted(resp, limit, func(r *redactor) (err error) {
		clean, err = readBody(r, -1, limit, s.client.config.TempDir)
		return err
	})
	_ = resp.Body.Close()
	resp.Body = clean
	resp.Header.Del("Content-Encoding")
	resp.Header.Set("Content-Length", strconv.FormatInt(clean.Len(), 10))
	return err
}

func (s *Session) readRedacted(resp *Response, limit int64, read func(*redactor) error) error {
	decoded, err := coding.Decode(resp.Header, resp.Body.Reader(), limit)
	if err == nil {
		defer decoded.Close()
		err = read(&redactor{src: decoded, secrets: s.secrets})
	}
	if errors.Is(err, coding.ErrTooLarge) {
		return tooLarge(limit)
	}
	if _, ours := errors.AsType[*Error](err); err != nil && !ours {
		return &Error{Kind: Transient, Reason: "cannot decode the body: " + err.Error()}
	}
	return err
}

// watchdog ends a fetch at its deadline, or when its body stalls.
type watchdog struct {
	deadline time.Time
	timer    *time.Timer // cancels the fetch
	body     io.Reader
}

func (w *watchdog) Read(p []byte) (int, error) {
	if time.Until(w.deadline) > maxStall {
		w.timer.Reset(maxStall)
		defer func() { w.timer.Reset(time.Until(w.deadline)) }()
	}
	return w.body.Read(p)
}
