// Package infer drafts a spec from sample pages.
package infer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/coding"
	"trawl/internal/extract"
	"trawl/internal/extract/draft"
	"trawl/internal/extract/jsondoc"
	"trawl/internal/spec"
	"trawl/internal/table"
	"trawl/internal/weburl"
)

// placeholder stands for the address of a sample that has none.
var placeholder = weburl.Stored("https://example.com/")

// Draft returns a commented spec that extracts the samples with no drift.
// A sample needs only its Body; the others' URLs become the seeds.
func Draft(name string, samples []extract.Page) ([]byte, error) {
	if len(samples) == 0 {
		return nil, errors.New("a draft needs at least one sample")
	}
	d := &document{name: name}
	samples = slices.Clone(samples)
	var roots []jsondoc.Node
	var trees []*html.Node
	for i, s := range samples {
		if s.URL.IsZero() {
			samples[i].URL = placeholder
		}
		d.addSeed(samples[i].URL)
		root, tree, err := parse(s)
		switch {
		case err != nil:
			return nil, fmt.Errorf("sample %d: %w", i+1, err)
		case tree != nil:
			trees = append(trees, tree)
		default:
			roots = append(roots, root)
		}
	}
	if len(roots) > 0 {
		d.fromJSON(roots)
	}
	if len(trees) > 0 {
		d.fromHTML(trees)
	}
	if err := d.settle(samples); err != nil {
		return nil, err
	}
	return d.yaml(), nil
}

func parse(sample extract.Page) (jsondoc.Node, *html.Node, error) {
	text := bytes.TrimSpace(coding.Text(sample.Header.Get("Content-Type"), sample.Body))
	switch {
	case bytes.HasPrefix(text, []byte("{")), bytes.HasPrefix(text, []byte("[")):
		doc, err := jsondoc.Parse(text)
		if err != nil {
			return jsondoc.Node{}, nil, err
		}
		return doc.Root(), nil, nil
	case bytes.HasPrefix(text, []byte("<")):
		tree, err := html.Parse(bytes.NewReader(text))
		return jsondoc.Node{}, tree, err
	}
	return jsondoc.Node{}, nil, errors.New("it is neither JSON nor HTML")
}

// A document is a spec in the making.
type document struct {
	name    string
	seeds   []string
	records []*record
}

type record struct {
	spec.Record
	comment  string
	examples []string // one for each field
}

func (d *document) addSeed(u weburl.URL) {
	seed := u.String()
	if _, err := spec.ForURLs("seed", []string{seed}); err != nil { // a spec holds no secret
		seed = u.Origin() + u.Path()
	}
	if !slices.Contains(d.seeds, seed) {
		d.seeds = append(d.seeds, seed)
	}
}

// maxTableName is Cassandra's limit, which a crawl's name and a record type's share.
const maxTableName = 48

// addRecord adds a record type with a name like wanted.
func (d *document) addRecord(wanted, comment string) *record {
	room := max(1, maxTableName-len(d.name)-len("__99"))
	stem := draft.Name(wanted, func(string) bool { return false })
	name := draft.Name(stem[:min(len(stem), room)], func(name string) bool {
		return slices.Contains(strings.Fields("null boolean int long float double bytes string"), name) || // Avro's own types
			slices.ContainsFunc(d.records, func(r *record) bool { return r.Name == name })
	})
	r := &record{Record: spec.Record{Name: name}, comment: comment}
	d.records = append(d.records, r)
	return r
}

// add adds f under a name like its own.
func (r *record) add(f spec.Field, example string) {
	f.Name = draft.Name(f.Name, r.has)
	f.Untyped = f.Untyped || f.JSON == "" && f.Type == table.Type{Kind: table.KindString}
	r.Fields, r.examples = append(r.Fields, f), append(r.examples, example)
}

func (r *record) has(name string) bool {
	return slices.ContainsFunc(r.Fields, func(f spec.Field) bool { return f.Name == name })
}

// maxRounds bounds settle. A page reports only so much drift at a time.
const maxRounds = 8

// settle tries the draft on its samples, and mends it until they give no drift.
func (d *document) settle(samples []extract.Page) error {
	for round, mended := 0, true; mended && round < maxRounds; round++ {
		s, err := spec.Parse(d.yaml())
		if err != nil {
			return fmt.Errorf("the draft is not a valid spec: %w", err)
		}
		s.Politeness.Robots = false // a sample that asks not to be indexed still shows the site's layout
		extractor, err := extract.New(s)
		if err != nil {
			return err
		}
		mended = false
		for i, sample := range samples {
			result, err := extractor.Extract(sample)
			if err != nil {
				return fmt.Errorf("sample %d: %w", i+1, err)
			}
			for _, drift := range result.Drift {
				d.records[slices.IndexFunc(d.records, func(r *record) bool { return r.Name == drift.Type })].accept(drift)
				mended = true
			}
		}
	}
	return nil
}

func (r *record) accept(drift table.Drift) {
	if drift.Kind != table.ChangedType {
		if !slices.Contains(r.Ignore, drift.Field) {
			r.Ignore = append(r.Ignore, drift.Field)
		}
		return
	}
	for i := range r.Fields {
		if f := &r.Fields[i]; f.Name == drift.Field {
			f.Type, f.Untyped = table.Type{Kind: table.KindJSON}, f.JSON == ""
		}
	}
}
