package schemas

import (
	"fmt"
	"time"

	"trawl/internal/table"
	"trawl/topics"
)

// Message encodes r as it is, in one message. See [ParsedRecord.Messages] for a result of any size.
func (r ParsedRecord) Message() (topics.Message, error) {
	parts, err := r.pack()
	if err != nil {
		return topics.Message{}, err
	}
	if len(parts) > 1 {
		return topics.Message{}, ErrTooLarge
	}
	return r.encode(parts[0])
}

// Messages encodes a page's whole result in as few parts as will fit, and numbers them, whatever r.Part and r.Parts say.
// Each row is in one part, and the other fields are in all. The same result is always cut in the same places.
// A row is never cut: one that fills a message by itself is an [ErrTooLarge].
func (r ParsedRecord) Messages() ([]topics.Message, error) {
	parts, err := r.pack()
	if err != nil {
		return nil, err
	}
	msgs := make([]topics.Message, len(parts))
	for i, p := range parts {
		r.Part, r.Parts = i, len(parts)
		if msgs[i], err = r.encode(p); err != nil {
			return nil, err
		}
	}
	return msgs, nil
}

// A part holds the tables of one message.
type part struct {
	tables []any
	size   int
}

func (r ParsedRecord) encode(p part) (topics.Message, error) {
	return parsedWriter.encode(r.ID.String(), r.Ref, datum{
		"crawl": text(r.Crawl), "revision": r.Revision, "fetched_ms": r.FetchedAt.UnixMilli(), "part": r.Part, "parts": r.Parts,
		"outcome": r.Outcome.String(), "reason": reason(r.Reason), "cursor": text(r.Cursor), "tables": p.tables,
	}, p.size)
}

// Upper bounds on what lengths, counts and numbers add to the text that they go with.
const (
	messageFraming = 256
	tableFraming   = 32
	rowFraming     = 3
)

// A packer fills one part after another.
type packer struct {
	full []part
	part
	room int // of an empty part
}

func (p *packer) fits(size int) bool { return p.size+size <= p.room }

func (p *packer) next() { p.full, p.part = append(p.full, p.part), part{} }

// take counts size bytes against this part, or against a new one.
func (p *packer) take(size int) {
	if !p.fits(size) && p.size > 0 {
		p.next()
	}
	p.size += size
}

func (r ParsedRecord) pack() ([]part, error) {
	p := packer{room: topics.MaxMessage - messageFraming - len(text(r.URL)) - len(text(r.Crawl)) - len(reason(r.Reason)) - len(text(r.Cursor))}
	for _, rows := range r.Tables {
		if err := p.addTable(rows); err != nil {
			return nil, fmt.Errorf("record type %s: %w", rows.Schema.Name, err)
		}
	}
	return append(p.full, p.part), nil
}

func (p *packer) addTable(t table.Rows) error {
	schema := rowSchemaOf(t.Schema)
	heading := tableFraming + len(t.Schema.Name) + len(schema)
	first, rows := t.First, make([]any, 0, len(t.Values))
	flush := func() {
		p.tables = append(p.tables, datum{"type": t.Schema.Name, "schema": schema, "first": first, "rows": rows})
		first, rows = first+len(rows), rows[len(rows):]
	}
	p.take(heading)
	last := 128 // rows of one table tend to be alike in size
	for i, values := range t.Values {
		row, err := AppendRow(make([]byte, 0, last+last/4), t.Schema.Columns, values)
		if err != nil {
			return err
		}
		last = len(row)
		size := rowFraming + len(row)
		if heading+size > p.room {
			return fmt.Errorf("row %d takes %d KB, which is %w (%d KB): select less of the page",
				t.First+i+1, size>>10, ErrTooLarge, topics.MaxMessage>>10)
		}
		if !p.fits(size) {
			if len(rows) > 0 {
				flush()
			}
			p.next()
			p.size = heading
		}
		p.size += size
		rows = append(rows, row)
	}
	flush()
	return nil
}

// DecodeParsedRecord reads a message of the parsed-record topic. Its tables' schemas are shared, and must not be changed.
func DecodeParsedRecord(m topics.Message) (ParsedRecord, error) {
	ref, d, err := decode(topics.ParsedRecord, m)
	if err != nil {
		return ParsedRecord{}, err
	}
	r := ParsedRecord{
		Ref: ref, Crawl: get[string](d, "crawl"), Revision: getInt(d, "revision"),
		FetchedAt: time.UnixMilli(get[int64](d, "fetched_ms")).UTC(), Part: getInt(d, "part"), Parts: getInt(d, "parts"),
		Outcome: getState(d, "outcome"), Reason: get[string](d, "reason"), Cursor: get[string](d, "cursor"),
	}
	for _, item := range get[[]any](d, "tables") {
		d, _ := item.(datum)
		rows, err := decodeTable(d)
		if err != nil {
			return ParsedRecord{}, fmt.Errorf("corrupt %s message: record type %.64q: %w", topics.ParsedRecord, get[string](d, "type"), err)
		}
		r.Tables = append(r.Tables, rows)
	}
	return r, nil
}

func decodeTable(d datum) (table.Rows, error) {
	schema, err := parseRowSchema(get[string](d, "schema"))
	if err != nil {
		return table.Rows{}, err
	}
	t := table.Rows{Schema: schema, First: getInt(d, "first")}
	for _, item := range get[[]any](d, "rows") {
		row, _ := item.([]byte)
		values, err := DecodeRow(row, schema.Columns)
		if err != nil {
			return t, err
		}
		t.Values = append(t.Values, values)
	}
	return t, nil
}
