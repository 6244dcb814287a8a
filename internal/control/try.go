package control

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"trawl/internal/extract"
	"trawl/internal/infer"
	"trawl/internal/rowjson"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

// The methods here use no store, so they work on a zero Control.

// A Sample is a page that the caller has at hand.
type Sample struct {
	URL         string `json:"url,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Body        string `json:"body"`
}

func (s Sample) page() (p extract.Page, err error) {
	p = extract.Page{Header: http.Header{}, Body: []byte(s.Body), FetchedAt: store.Now()}
	if s.ContentType != "" {
		p.Header.Set("Content-Type", s.ContentType)
	}
	if s.URL != "" {
		p.URL, err = typedURL(s.URL)
	}
	return p, err
}

// A Trial is a spec and a page to try it on.
type Trial struct {
	Spec string `json:"spec"`
	Sample
}

// Extracted is what a spec made of a page.
type Extracted struct {
	Rows  []json.RawMessage `json:"rows"`
	Drift []table.Drift     `json:"drift"`
	Links []string          `json:"links"`
}

// Extract applies a spec to one page. A page with no URL counts as matching every record type.
func (*Control) Extract(_ context.Context, t Trial) (Extracted, error) {
	s, err := spec.Parse([]byte(t.Spec))
	if err != nil {
		return Extracted{}, err
	}
	if t.URL == "" {
		for i := range s.Records {
			s.Records[i].Match = ""
		}
		t.URL = "https://sample.invalid/"
		if len(s.Seeds) > 0 {
			t.URL = s.Seeds[0]
		}
	}
	page, err := t.page()
	if err != nil {
		return Extracted{}, err
	}
	extractor, err := extract.New(s)
	if err != nil {
		return Extracted{}, err
	}
	result, err := extractor.Extract(page)
	if err != nil {
		return Extracted{}, Errorf(Invalid, "the page: %v", err)
	}
	got := Extracted{Rows: []json.RawMessage{}, Drift: append([]table.Drift{}, result.Drift...), Links: []string{}}
	for _, rows := range result.Tables {
		encoder := rowjson.New(rows.Schema, len(result.Tables) > 1)
		for _, values := range rows.Values {
			got.Rows = append(got.Rows, encoder.Append(nil, table.Row{PageURL: page.URL.String(), FetchedAt: page.FetchedAt, Values: values}))
		}
	}
	for _, l := range result.Links {
		if !l.AnchorOnly {
			got.Links = append(got.Links, l.URL.String())
		}
	}
	return got, nil
}

// Samples are pages to draft a spec from.
type Samples struct {
	Name    string   `json:"name,omitempty"`
	Samples []Sample `json:"samples"`
}

// Infer drafts a spec.
func (*Control) Infer(_ context.Context, s Samples) (Source, error) {
	pages := make([]extract.Page, len(s.Samples))
	for i, sample := range s.Samples {
		var err error
		if pages[i], err = sample.page(); err != nil {
			return Source{}, err
		}
	}
	draft, err := infer.Draft(cmp.Or(s.Name, "draft"), pages)
	if err != nil {
		return Source{}, Errorf(Invalid, "%v", err)
	}
	return Source{Spec: string(draft)}, nil
}
