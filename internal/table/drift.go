package table

// A DriftKind is a way in which pages stop matching a schema.
type DriftKind string

// The kinds of drift.
const (
	NewField      DriftKind = "new_field"      // in JSON or structured data, neither declared nor ignored
	NewElement    DriftKind = "new_element"    // in HTML, beside declared fields; counts only when many pages have it
	ChangedType   DriftKind = "changed_type"   // a value that its declared type cannot hold
	MissingField  DriftKind = "missing_field"  // a required field that is absent
	FillCollapsed DriftKind = "fill_collapsed" // a field that the last iteration filled and this one does not
)

// Drift is one difference between a page and a schema. Type, Kind and Field identify it across pages.
type Drift struct {
	Type   string    `json:"type"` // the record type
	Kind   DriftKind `json:"kind"`
	Field  string    `json:"field"`            // a field's name, or the path or selector of an undeclared one
	Detail string    `json:"detail,omitempty"` // what was seen, with a short sample
	Fix    string    `json:"fix,omitempty"`    // lines of spec that would accept it
	Blocks bool      `json:"blocks,omitempty"` // it leaves the page's record STUCK
}

var headlines = map[DriftKind]string{
	NewField:      "new field",
	NewElement:    "new element",
	ChangedType:   "changed type of field",
	MissingField:  "missing required field",
	FillCollapsed: "collapsed fill rate of field",
}

// Headline names the change in a few words that are the same for every page.
func (d Drift) Headline() string { return d.Type + ": " + headlines[d.Kind] + " " + d.Field }
