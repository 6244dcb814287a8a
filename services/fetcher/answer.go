package fetcher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"trawl/internal/pace"
	"trawl/internal/web"
	"trawl/internal/weburl"
)

// An answer is a response or the lack of one, and what that means for its record and its host.
type answer struct {
	response *web.Response // nil if err is not
	err      error
	pace     pace.Result
	*outcome
}

// send makes a request in a slot that the caller holds.
func (f *Fetcher) send(ctx context.Context, s *web.Session, req web.Request) *answer {
	a := &answer{}
	a.pace.Latency = f.slots.use(func() { a.response, a.err = s.Get(ctx, req) })
	if a.err == nil {
		a.pace.Latency = a.response.Latency
		received.Add(float64(a.response.Body.Len()))
	}
	return a
}

// read decides what the answer means. Named says that the request was made under one of the spec's identities.
func (a *answer) read(u weburl.URL, named bool) {
	if a.err != nil {
		a.pace.Signal, a.outcome = readError(a.err, u)
		return
	}
	status := a.response.Status
	switch {
	case status/100 == 2, status/100 == 3:
		a.outcome = &outcome{fate: fateCrawled, status: status}
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		a.pace.Signal, a.outcome = pace.Refused, failed(status, statusText(status))
		a.pace.RetryAfter = retryAfter(a.response.Header, time.Now())
	case named && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		a.pace.Signal, a.outcome = pace.Rejected, failed(status, statusText(status))
		a.pace.RetryAfter = retryAfter(a.response.Header, time.Now())
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		a.pace.Signal, a.outcome = pace.TimedOut, failed(status, statusText(status))
	case status/100 == 4:
		a.outcome = skipped(status, statusText(status))
	default:
		a.outcome = failed(status, statusText(status))
	}
}

func readError(err error, u weburl.URL) (pace.Signal, *outcome) {
	e, ok := errors.AsType[*web.Error](err)
	switch {
	case !ok:
		return pace.Silent, failed(0, err.Error())
	case errors.Is(e, web.ErrPrivateAddress):
		return pace.Silent, skipped(0, fmt.Sprintf(
			"%s; to crawl it, name it in the spec or run trawl serve --allow-host %s", e.Reason, u.Authority()))
	case errors.Is(e, web.ErrTooLarge):
		return pace.Answered, skipped(0, e.Reason+"; raise request.max_body to keep it")
	case errors.Is(e, web.ErrProxy):
		return pace.Rejected, failed(0, e.Reason)
	case e.Kind == web.Permanent:
		return pace.Silent, stuck(0, e.Reason)
	case e.Kind == web.Timeout:
		return pace.TimedOut, failed(0, e.Reason)
	}
	return pace.Silent, failed(0, e.Reason)
}

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// retryAfter reads seconds or a date (RFC 9110, 10.2.3). A date is by the server's clock, so it is compared with the server's Date.
func retryAfter(h http.Header, now time.Time) time.Duration {
	text := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		now = date
	}
	return max(0, until.Sub(now))
}
