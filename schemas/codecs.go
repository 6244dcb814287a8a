package schemas

import (
	"bytes"
	"net/http"
	"strings"
	"time"

	"trawl/internal/weburl"
	"trawl/topics"
)

// Message encodes f.
func (f FrontierURL) Message() (topics.Message, error) {
	return frontierWriter.encode(weburl.Stored(f.URL).Site(), f.Ref, datum{"issued_ms": f.Issued.UnixMilli()}, 0)
}

// DecodeFrontierURL reads a message of the frontier topic.
func DecodeFrontierURL(m topics.Message) (FrontierURL, error) {
	ref, d, err := decode(topics.Frontier, m)
	if err != nil {
		return FrontierURL{}, err
	}
	return FrontierURL{ref, time.UnixMilli(get[int64](d, "issued_ms")).UTC()}, nil
}

// Message encodes p. It leaves out a copy that would not fit, since the parser can read the stored page.
func (p RawPage) Message() (topics.Message, error) {
	d := datum{"inline": nil}
	if p.Inline == nil {
		return rawWriter.encode(p.ID.String(), p.Ref, d, 0)
	}
	var header bytes.Buffer
	_ = p.Inline.Header.Write(&header) // a buffer takes everything
	bulk := header.Len() + len(p.Inline.Body)
	if bulk > topics.MaxMessage/2 {
		return RawPage{Ref: p.Ref}.Message()
	}
	d["inline"] = datum{inlineBranch: datum{"status": p.Inline.Status, "header": header.Bytes(), "body": p.Inline.Body}}
	return rawWriter.encode(p.ID.String(), p.Ref, d, bulk)
}

const inlineBranch = "trawl.Inline"

// DecodeRawPage reads a message of the raw-page topic. The body shares m's memory.
func DecodeRawPage(m topics.Message) (RawPage, error) {
	ref, d, err := decode(topics.RawPage, m)
	inline := get[datum](get[datum](d, "inline"), inlineBranch)
	if inline == nil {
		return RawPage{Ref: ref}, err
	}
	return RawPage{ref, &Inline{getInt(inline, "status"), readHeader(string(get[[]byte](inline, "header"))), get[[]byte](inline, "body")}}, nil
}

// readHeader is the inverse of [http.Header.Write].
func readHeader(lines string) http.Header {
	header := make(http.Header, strings.Count(lines, "\n"))
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\r\n"), ": ")
		header[name] = append(header[name], value)
	}
	return header
}

// maxReason is far more than anyone reads. An error may quote a page, and its message must still fit.
const maxReason = 64 << 10

func reason(s string) string { return text(s[:min(len(s), maxReason)]) }

// Message encodes l.
func (l DeadLetter) Message() (topics.Message, error) {
	return deadWriter.encode(l.ID.String(), l.Ref, datum{
		"state": l.State.String(), "attempt": l.Attempt, "status": l.Status, "reason": reason(l.Reason),
		"permanent": l.Permanent, "topic": text(l.Topic), "payload": l.Payload,
	}, len(l.Reason)+len(l.Payload))
}

// DecodeDeadLetter reads a message of the dead-letter topic. The payload shares m's memory.
func DecodeDeadLetter(m topics.Message) (DeadLetter, error) {
	ref, d, err := decode(topics.DeadLetter, m)
	l := DeadLetter{
		Ref: ref, State: getState(d, "state"), Attempt: getInt(d, "attempt"), Status: getInt(d, "status"),
		Reason: get[string](d, "reason"), Permanent: get[bool](d, "permanent"), Topic: get[string](d, "topic"),
	}
	if payload := get[[]byte](d, "payload"); len(payload) > 0 {
		l.Payload = payload
	}
	return l, err
}
