package schemas

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"trawl/internal/rowjson"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/topics"
)

// A view is a message of any topic as people read it.
type view struct {
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"` // of a seed, or of a message that cannot be decoded
	Error string `json:"error,omitempty"`

	URL   string `json:"url,omitempty"`
	Crawl string `json:"crawl,omitempty"`
	*refView
	*parsedView
	*deadView
	Issued time.Time   `json:"issued,omitzero"`
	Inline *inlineView `json:"inline,omitempty"`
	Reason string      `json:"reason,omitempty"`
}

type refView struct {
	CrawlID    string `json:"crawl_id"`
	Iteration  int    `json:"iteration"`
	ID         string `json:"id"`
	Generation int    `json:"generation"`
}

type inlineView struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Bytes  int         `json:"compressed_bytes"`
}

type parsedView struct {
	Revision  int         `json:"revision"`
	FetchedAt time.Time   `json:"fetched_at"`
	Part      int         `json:"part"`
	Parts     int         `json:"parts"`
	Outcome   string      `json:"outcome"`
	Cursor    string      `json:"cursor,omitempty"`
	Tables    []tableView `json:"tables"`
}

type tableView struct {
	Type  string            `json:"type"`
	First int               `json:"first"`
	Rows  []json.RawMessage `json:"rows"`
}

type deadView struct {
	State     string `json:"state"`
	Attempt   int    `json:"attempt"`
	Status    int    `json:"status,omitempty"`
	Permanent bool   `json:"permanent"`
	Topic     string `json:"topic,omitempty"`
	Payload   string `json:"payload,omitempty"`
}

// JSON renders any message as one JSON object, with no line end, that is safe to print on a terminal.
// For a message that cannot be decoded, it gives the value as text and the error.
func JSON(t topics.Topic, m topics.Message) []byte {
	v, err := viewOf(t, m)
	v.Key = string(m.Key)
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if err == nil {
		err = enc.Encode(v)
	}
	if err != nil {
		_ = enc.Encode(view{Key: v.Key, Value: string(m.Value), Error: err.Error()}) // strings always encode
	}
	return rowjson.AppendJSON(nil, out.Bytes())
}

func viewOf(t topics.Topic, m topics.Message) (view, error) {
	switch t {
	case topics.Frontier:
		f, err := DecodeFrontierURL(m)
		v := f.view()
		v.Issued = f.Issued
		return v, err
	case topics.RawPage:
		p, err := DecodeRawPage(m)
		v := p.view()
		if p.Inline != nil {
			v.Inline = &inlineView{p.Inline.Status, p.Inline.Header, len(p.Inline.Body)}
		}
		return v, err
	case topics.ParsedRecord:
		r, err := DecodeParsedRecord(m)
		v := r.view()
		v.Crawl, v.Reason = r.Crawl, r.Reason
		v.parsedView = &parsedView{r.Revision, r.FetchedAt, r.Part, r.Parts, r.Outcome.String(), r.Cursor, tableViews(r.Tables)}
		return v, err
	case topics.DeadLetter:
		l, err := DecodeDeadLetter(m)
		v := l.view()
		v.Reason = l.Reason
		v.deadView = &deadView{l.State.String(), l.Attempt, l.Status, l.Permanent, l.Topic, string(l.Payload)}
		return v, err
	default:
		return view{Value: string(m.Value)}, nil
	}
}

func (r Ref) view() view {
	if r.ID == (store.ID{}) {
		return view{URL: r.URL}
	}
	return view{URL: r.URL, refView: &refView{r.Run.Crawl.String(), r.Run.Iteration, r.ID.String(), r.Generation}}
}

func tableViews(tables []table.Rows) []tableView {
	views := make([]tableView, len(tables))
	for i, t := range tables {
		enc := rowjson.New(t.Schema, false)
		views[i] = tableView{t.Schema.Name, t.First, make([]json.RawMessage, len(t.Values))}
		for j, values := range t.Values {
			views[i].Rows[j] = enc.AppendValues(nil, values)
		}
	}
	return views
}
