package extract

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"trawl/internal/extract/jsondoc"
	"trawl/internal/table"
	"trawl/internal/value"
	"trawl/internal/weburl"
)

// A mismatch is a value that is not of its field's type.
type mismatch struct {
	seen item
	err  error
}

var (
	errKind = errors.New("another JSON type")
	// These two come with a value, which is kept.
	errQuoted   = errors.New("a string holds it")
	errUnquoted = errors.New("not a string")
)

// convertAll returns the value of f, given the items that its selector picked.
func (p *page) convertAll(f *field, picked []item) (table.Value, *mismatch) {
	if len(picked) == 0 {
		return nil, nil
	}
	if !f.Type.List {
		v, err := p.convert(f, &picked[0])
		if err != nil {
			return v, &mismatch{picked[0], err}
		}
		return v, nil
	}
	if only := picked[0]; len(picked) == 1 && only.isJSON() {
		switch only.json.Kind() {
		case jsondoc.Null:
			return table.Null{}, nil
		case jsondoc.Array:
			if f.Type.Kind != table.KindJSON || f.selector.path.IsSingular() {
				picked = nil
				for _, element := range only.json.Children() {
					picked = append(picked, item{json: element})
				}
			}
		}
	}
	return p.convertList(f, picked)
}

// convertList leaves out nulls. One element that cannot be read costs the list, as a shorter one would mislead.
func (p *page) convertList(f *field, picked []item) (table.Value, *mismatch) {
	list := make(table.List, 0, len(picked))
	var wrong *mismatch
	for i, size := 0, 0; i < len(picked) && size <= maxRowBytes; i++ { // past that size, the row is refused
		v, err := p.convert(f, &picked[i])
		if err != nil {
			if wrong = (&mismatch{picked[i], err}); v == nil {
				return nil, wrong
			}
		}
		if _, null := v.(table.Null); v != nil && !null {
			list = append(list, v)
			size += sizeOf(v)
		}
	}
	return list, wrong
}

func (p *page) convert(f *field, it *item) (table.Value, error) {
	switch kind := f.Type.Kind; {
	case it.isJSON():
		return p.convertJSON(f, it)
	case it.isElement() && kind == table.KindMarkdown:
		return p.markdown(it.node)
	case it.isElement() && kind == table.KindURL && target(it.node) != "":
		return p.url(target(it.node))
	case it.isElement() && kind == table.KindTimestamp:
		if moment, ok := attribute(it.node, "datetime"); ok {
			return p.parse(f, moment, true)
		}
	case kind == table.KindJSON:
		if s := p.script(it.source()); s != nil {
			s.isTaken = true
			return p.convertJSON(f, &item{json: s.Root()})
		}
		return nil, errors.New("not JSON")
	}
	return p.parse(f, it.String(), it.isAttr || !it.json.IsZero())
}

func (p *page) convertJSON(f *field, it *item) (table.Value, error) {
	have, want := it.json.Kind(), f.Type.Kind
	switch {
	case have == jsondoc.Null:
		return table.Null{}, nil
	case want == table.KindJSON:
		return table.String(it.json.JSON()), nil
	case it.json.IsContainer():
		return nil, errKind
	case want == table.KindInt && have == jsondoc.Number:
		if n, ok := it.json.Int(); ok {
			return table.Int(n), nil
		}
	case want == table.KindBool && have == jsondoc.Number, want == table.KindURL && have != jsondoc.String:
		if it.json.Text() != "0" && it.json.Text() != "1" || want == table.KindURL {
			return nil, errKind
		}
	}
	v, err := p.parse(f, it.json.Text(), true)
	// JSON in a page is written for browsers, which mind no types. An API's has a contract.
	if p.format != formatJSON || f.Untyped || err != nil {
		return v, err
	}
	switch {
	case have == jsondoc.String && (want == table.KindInt || want == table.KindFloat || want == table.KindBool) && f.Locale == "":
		err = errQuoted
	case have != jsondoc.String && (want == table.KindString || want == table.KindMarkdown):
		err = errUnquoted
	}
	return v, err
}

var machineNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)

// parse reads text as f's kind. Text that is meant for programs has a decimal point, whatever the page's language.
func (p *page) parse(f *field, text string, forPrograms bool) (table.Value, error) {
	switch f.Type.Kind {
	case table.KindString:
		return table.String(value.Collapse(text)), nil
	case table.KindMarkdown:
		return p.textAsMarkdown(text)
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	c := value.Context{Locale: cmp.Or(f.Locale, p.language()), FetchedAt: p.FetchedAt}
	if forPrograms && (f.Locale == "" || p.format == formatJSON) && machineNumber.MatchString(text) {
		c.Locale = value.Machine.Locale
	}
	switch f.Type.Kind {
	case table.KindInt:
		n, err := value.Int(text, c)
		return unless(err, table.Int(n))
	case table.KindFloat:
		n, err := value.Float(text, c)
		return unless(err, table.Float(n))
	case table.KindDecimal:
		n, err := value.Decimal(text, c)
		return unless(err, table.Decimal{Decimal: n})
	case table.KindBool:
		b, err := value.Bool(text, c)
		return unless(err, table.Bool(b))
	case table.KindTimestamp:
		t, err := value.Timestamp(text, c)
		return unless(err, table.Time{Time: t.UTC().Truncate(time.Millisecond)})
	}
	return p.url(text)
}

func unless(err error, v table.Value) (table.Value, error) {
	if err != nil {
		return nil, err
	}
	return v, nil
}

// url makes a reference absolute. One of another scheme, such as mailto, already is.
func (p *page) url(ref string) (table.Value, error) {
	u, err := p.resolve([]byte(ref))
	if errors.Is(err, weburl.ErrScheme) {
		return table.String(strings.TrimSpace(ref)), nil
	}
	return unless(err, table.String(u.String()))
}

func (p *page) markdown(n *html.Node) (table.Value, error) {
	text, err := value.Markdown(n, p.base().String())
	return unless(err, table.String(text))
}

var htmlTag = regexp.MustCompile(`</[a-zA-Z][^<>]*>|<(?i:br|img)\b[^<>]*>`)

// textAsMarkdown converts a string of HTML, as APIs and feeds hold them. Other text is kept.
func (p *page) textAsMarkdown(text string) (table.Value, error) {
	if !htmlTag.MatchString(text) {
		return table.String(strings.TrimSpace(text)), nil
	}
	tree, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return p.markdown(tree)
}

// sample quotes the start of a text, for a message.
func sample(text string) string {
	return strconv.Quote(shorten(text, 60))
}

// shorten cuts text to about limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
