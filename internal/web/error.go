package web

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
)

// Kind says what to do about a failed fetch.
type Kind int

const (
	// Transient failures may pass: try again later.
	Transient Kind = iota
	// Timeout is transient too, and a sign that the host is overloaded.
	Timeout
	// Permanent failures would repeat: a limit was passed, or the address or
	// certificate was refused.
	Permanent
)

// Causes that callers can tell apart with errors.Is.
var (
	ErrPrivateAddress = errors.New("private address refused")
	ErrTooLarge       = errors.New("body is too large")
	ErrProxy          = errors.New("the proxy failed")
)

// Error is a failed fetch.
type Error struct {
	Kind Kind
	// Reason is short, meant for users, and holds no secret.
	Reason string

	cause error // one of the exported causes, or nil; never the network's error, which may quote a secret
}

func (e *Error) Error() string { return e.Reason }
func (e *Error) Unwrap() error { return e.cause }

// classify explains an error from the transport.
func classify(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && isProxyFailure(op) {
		return &Error{Transient, ErrProxy.Error() + ": " + op.Err.Error(), ErrProxy}
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		// A resolver that is cut off says "no such host" too, so this is retried.
		return &Error{Kind: Transient, Reason: "cannot find host " + dns.Name + ": " + dns.Err}
	}
	if cert, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Kind: Permanent, Reason: "bad TLS certificate: " + cert.Err.Error()}
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok && string(record.RecordHeader[:]) == "HTTP/" || errors.Is(err, http.ErrSchemeMismatch) {
		return &Error{Kind: Permanent, Reason: "the server does not speak https; try http://"}
	}
	if n, ok := errors.AsType[net.Error](err); ok && n.Timeout() {
		return &Error{Kind: Timeout, Reason: "timed out while connecting"}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{Kind: Transient, Reason: "the server closed the connection without an answer"}
	}
	return &Error{Kind: Transient, Reason: strings.TrimPrefix(err.Error(), "net/http: ")}
}

// isProxyFailure tells a proxy that is down or refuses us from one that could
// not reach the site.
func isProxyFailure(op *net.OpError) bool {
	return op.Op == "proxyconnect" || op.Op == "socks connect" && strings.Contains(op.Err.Error(), "authentication")
}
