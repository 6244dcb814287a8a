package store

import (
	"fmt"

	"trawl/internal/pack"
)

// AppendRecord appends a record in the form that back ends store, which leaves out its ID.
func AppendRecord(buf []byte, r *Record) []byte {
	w := pack.Writer(buf)
	for _, n := range [...]int{int(r.State), int(r.Kind), r.Generation, r.Depth, r.Attempts, r.Strikes, r.Status} {
		w.Int(n)
	}
	for _, s := range [...]string{r.URL, r.Parent, r.Cursor, r.Reason} {
		w.Text(s)
	}
	w.Time(r.NotBefore)
	w.Time(r.Fetched)
	w.Time(r.Created)
	w.Time(r.Updated)
	w.Bool(r.Notified)
	w.Bool(r.Deleted)
	w.Int(len(r.Via))
	for _, id := range r.Via {
		w.Bytes(id[:])
	}
	w.Int(len(r.Carried))
	for name, value := range r.Carried {
		w.Text(name)
		w.Text(value)
	}
	w.Int(len(r.Parts))
	for _, part := range r.Parts {
		w.Int(part)
	}
	return w
}

// DecodeRecord reads what [AppendRecord] wrote. No bytes give an Absent record.
func DecodeRecord(id ID, v []byte) (Record, error) {
	p := pack.NewReader(v)
	r := Record{
		ID: id, State: State(p.Int()), Kind: Kind(p.Int()),
		Generation: p.Int(), Depth: p.Int(), Attempts: p.Int(), Strikes: p.Int(), Status: p.Int(),
		URL: p.Text(), Parent: p.Text(), Cursor: p.Text(), Reason: p.Text(),
		NotBefore: p.Time(), Fetched: p.Time(), Created: p.Time(), Updated: p.Time(),
		Notified: p.Bool(), Deleted: p.Bool(),
	}
	for range p.Len() {
		var via ID
		copy(via[:], p.Bytes())
		r.Via = append(r.Via, via)
	}
	if n := p.Len(); n > 0 {
		r.Carried = make(map[string]string, n)
		for range n {
			name := p.Text()
			r.Carried[name] = p.Text()
		}
	}
	for range p.Len() {
		r.Parts = append(r.Parts, p.Int())
	}
	if err := p.Err(); err != nil {
		return Record{}, fmt.Errorf("record %s: %w", id, err)
	}
	return r, nil
}
