package fetcher

import (
	"context"
	"errors"
	"io"
	"net/http"

	"trawl/internal/coding"
	"trawl/internal/extract"
	"trawl/internal/pace"
	"trawl/internal/robots"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/web"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
	"trawl/schemas"
)

// An attempt is one request for a job.
type attempt struct {
	*lane
	job    *job
	url    weburl.URL
	permit permit
	rules  *robots.Rules // for what the page loads in a browser; nil for none
}

// run makes the request, and hands the job to the committer or back to its lane.
func (t *attempt) run(ctx context.Context) {
	defer t.f.slots.release()

	req := t.request()
	a := t.f.send(ctx, t.session(), req)
	a.read(t.url, t.named)
	if a.response != nil {
		defer a.response.Body.Close()
		t.judge(a, req)
	}
	if !t.conclude(ctx, a) {
		requests.WithLabelValues("refused").Inc()
		t.queue.putBack(t.job)
		t.inHand.Done()
		return
	}
	o := a.outcome
	if o.fate == fateCrawled {
		o = t.prepare(ctx, a.response, req)
		_ = a.response.Body.Close() // now, as the committer may keep us waiting
	}
	requests.WithLabelValues(string(o.fate)).Inc()
	t.commit(ctx, t.job, o)
}

func (t *attempt) session() *web.Session { return t.kit.sessions[t.permit.ticket.Identity] }

func (t *attempt) request() web.Request {
	j := t.job
	req := t.requestFor(t.url)
	req.ForceGet = j.forceGet
	if j.record.Kind == store.Sequence {
		req.ID = j.record.Carried[spec.CarriedID]
	}
	if !t.renders() { // scripts may show something new in a page that has not changed
		req.ETag, req.LastModified = j.latest.Validators()
	}
	return req
}

// judge looks for a failure behind a status that claims success.
func (t *attempt) judge(a *answer, req web.Request) {
	if a.status == http.StatusNotModified && req.ETag == "" && req.LastModified == "" {
		a.outcome = failed(a.status, statusText(a.status)+", though the request was not conditional")
	}
	if t.kit.judge == nil || a.status/100 != 2 || t.job.isAuxiliary() {
		return
	}
	body, err := decoded(a.response, t.plan.Spec.Request.MaxBody)
	if err != nil {
		return // the page is kept, and the parser says what is wrong with it
	}
	switch action, reason := t.kit.judge.Judge(extract.Page{URL: t.url, Header: a.response.Header, Body: body}); action {
	case spec.Skip:
		a.outcome = skipped(a.status, reason)
	case spec.Retry:
		a.outcome = failed(a.status, reason)
	case spec.Throttle:
		a.pace.Signal, a.outcome = pace.Refused, failed(a.status, reason)
		a.pace.RetryAfter = retryAfter(a.response.Header, store.Now())
	}
}

func decoded(r *web.Response, limit int64) ([]byte, error) {
	body, err := coding.Decode(r.Header, r.Body.Reader(), limit)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// prepare does the costly part of storing a page, so that the one committer does not have to.
func (t *attempt) prepare(ctx context.Context, r *web.Response, req web.Request) *outcome {
	page := webtable.Response{
		URL: t.url, FetchedAt: store.Now(), Iteration: t.plan.Run.Iteration, Status: r.Status, Header: r.Header,
		Previous: &t.job.latest, Compression: t.kit.compress,
	}
	if req.Own && !req.ForceGet {
		page.Method = t.plan.Spec.Request.Method
	}
	var err error
	if page.Rendered, err = t.render(ctx, r); err != nil {
		o := failed(r.Status, "rendering failed: "+err.Error())
		e, ok := errors.AsType[*web.Error](err)
		o.permanent = ok && e.Kind == web.Permanent
		return o
	}
	o := &outcome{fate: fateCrawled, status: r.Status}
	if err := t.f.Retry(ctx, role, func() (err error) {
		var inMemory bool
		if page.Body, inMemory = r.Body.Bytes(); !inMemory {
			page.Body, page.Rest = nil, r.Body.Reader()
		}
		o.page, err = t.f.Pages.Prepare(ctx, t.plan.Crawl.CrawlRef, page)
		return err
	}); err != nil {
		return failed(r.Status, err.Error())
	}
	o.size = len(o.page.Compressed()) + len(page.Rendered)
	if body := o.page.Compressed(); body != nil && len(body) <= schemas.MaxInline && page.Rendered == nil {
		o.inline = &schemas.Inline{Status: r.Status, Header: r.Header, Body: body}
	}
	return o
}
