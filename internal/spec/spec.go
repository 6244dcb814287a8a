// Package spec reads and checks the YAML file that describes a crawl.
package spec

import (
	"time"

	"trawl/internal/table"
)

// A Spec describes a crawl. One from [Parse] is valid and has its defaults filled in.
// Text of the form ${NAME} is kept as written, so that a stored spec holds no secret.
type Spec struct {
	Name      string
	Seeds     []string
	SeedsFile string
	Sitemaps  []string
	Feeds     []string
	FeedsFile string
	Sequence  *Sequence

	Schedule   *Schedule
	Revisit    Revisit
	Copy       Copy
	Scope      Scope
	Follow     []Follow
	Politeness Politeness
	Request    Request
	Identities []Identity
	Responses  []Response
	Render     *Render
	Records    []Record // in the order written
	Anchors    Anchors
	Families   []Family // the built-in ones first
	Keep       Keep
	Notify     []Notify
}

// Revisit says which URLs a later iteration fetches.
type Revisit string

// Copy says whether a page's images, styles, scripts and media are stored too.
type Copy string

// Anchors says which inbound links the Webtable keeps.
type Anchors string

// The values of Revisit, Copy and Anchors. The first of each is the default.
const (
	RevisitAll Revisit = "all"
	RevisitNew Revisit = "new"

	CopyShallow Copy = "shallow"
	CopyDeep    Copy = "deep"

	AnchorSites Anchors = "sites" // links between sites, one cell for each referring site
	AnchorPages Anchors = "pages" // every referring page
	AnchorNone  Anchors = "none"
)

// A Sequence makes URLs from ids.
type Sequence struct {
	URL  string // holds {id}
	From int64
	To   *int64 // inclusive; nil follows the head for ever
	Next *Next  // nil counts up by one
	Poll time.Duration
}

// Next takes a sequence's next id from a response.
type Next struct {
	Selector
	Add int64
}

// A Schedule starts iterations.
type Schedule struct {
	Cron     string
	Timezone string
	Deadline time.Duration // zero for none
}

// Scope says which URLs belong to the crawl.
type Scope struct {
	Domains         []string
	Include         []string
	Exclude         []string
	StripParams     []string
	Depth           *int  // nil for no limit
	MaxPages        int64 // zero for no limit
	MaxPagesPerHost int64
}

// A Selector picks values from a page. With none of CSS, XPath and JSON it picks the current row's node.
// CSS or XPath together with JSON reads the JSON that is embedded in the element.
type Selector struct {
	CSS   string
	XPath string
	JSON  string
	Attr  string
	Regex string // keeps the first group, or the whole match
	Up    int    // start this many enclosing objects or elements above the row
}

// A Follow rule names the links to take from the pages that it matches.
type Follow struct {
	Match string
	Selector
	URL       string // a template in which {value} is each selected value; empty if the values are links
	SameDepth bool
	Carry     map[string]Selector
}

// A Rate is a number of requests a second. Unlimited is +Inf.
type Rate float64

// Politeness holds the ceilings for each host, over all identities.
type Politeness struct {
	Rate        Rate
	Connections int
	Robots      bool   // obey robots.txt and robots directives
	Contact     string // goes into the User-Agent
}

// Request shapes every request to the crawl's own hosts.
type Request struct {
	Method  string
	Body    string // in a sequence, {id} is the id
	Headers map[string]string
	Cookies map[string]string
	MaxBody int64 // bytes, before and after decoding
	Timeout time.Duration
	Retries int
}

// An Identity is an API key or a proxy that the operator holds.
type Identity struct {
	Name    string
	Query   map[string]string
	Headers map[string]string
	Proxy   string
	Rate    Rate // zero for no ceiling of its own
}

// A Response rule recognises an error that arrives as status 200.
// With neither Is nor Not, it holds when the selector finds something.
type Response struct {
	Match string
	Selector
	Is, Not *string
	Then    Action
}

// An Action is what a Response rule asks for.
type Action string

// The actions.
const (
	Retry    Action = "retry"
	Skip     Action = "skip"
	Throttle Action = "throttle"
)

// Render names the pages to load in a browser.
type Render struct {
	Match   string
	WaitFor string
}

// A Record is a record type: what becomes rows of one clean table.
type Record struct {
	Name    string
	Match   string
	Preset  Preset
	Each    Selector // zero for one row a page
	Key     []string
	OnDrift OnDrift
	Ignore  []string
	Fields  []Field // the preset's first, then as written
}

// A Preset supplies fields that need no selectors.
type Preset string

// OnDrift says what a page that differs from its schema leads to.
type OnDrift string

// The values of Preset and OnDrift.
const (
	PresetPage    Preset = "page"
	PresetArticle Preset = "article"
	PresetProduct Preset = "product"

	DriftNotify OnDrift = "notify"
	DriftBlock  OnDrift = "block"
)

// A Field is one column and where its value comes from.
type Field struct {
	Name string
	Selector
	FromPreset bool // the value is the preset's field of this name
	Carried    string
	Type       table.Type
	Untyped    bool // no type was written, so any scalar is taken as text
	Locale     string
	Remove     []string
	Required   bool
	Index      bool
}

// Schema returns the columns of the record type's table.
func (r Record) Schema() table.Schema {
	s := table.Schema{Name: r.Name, Key: r.Key}
	for _, f := range r.Fields {
		s.Columns = append(s.Columns, table.Column{Name: f.Name, Type: f.Type, Index: f.Index})
	}
	return s
}

// The Webtable's built-in families.
const (
	Contents = "contents"
	Anchor   = "anchor"
	Language = "language"
)

// A Family is a column family of the Webtable.
type Family struct {
	Name        string
	Compression string // none, fast or best
	Cache       bool
	Keep        Retention
}

// Retention limits versions by count, age or both. Zero keeps them all.
type Retention struct {
	Versions int
	Age      time.Duration
}

// Keep says what may be deleted. Each family's share is in [Family.Keep].
type Keep struct {
	Retention               // for iterations, and for families with none of their own
	Raw       time.Duration // drops bodies of this age, even the latest
}

// Notify is a place for notifications: a webhook, or mail.
type Notify struct {
	Webhook string
	SMTP    string // smtp://user:password@host:port, or smtps://
	From    string
	To      []string
}

// Overrides are the flags of one iteration. Zero values change nothing.
type Overrides struct {
	Include     []string `json:"include,omitempty"`
	Exclude     []string `json:"exclude,omitempty"`
	Depth       *int     `json:"depth,omitempty"`
	MaxPages    int64    `json:"max_pages,omitempty"`
	Rate        string   `json:"rate,omitempty"`
	Connections int      `json:"connections,omitempty"`
	Preset      Preset   `json:"preset,omitempty"`
}
