package webtable

import (
	"bytes"
	"context"
	"hash/crc32"
	"iter"
	"strings"
	"time"

	"trawl/internal/pack"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// An Annotation is what parsing one page adds to the Webtable.
type Annotation struct {
	URL       weburl.URL
	Iteration int
	FetchedAt time.Time // its record's Fetched
	Language  string    // empty if not known
	Links     []Link    // in scope or not; Annotate picks those that the spec keeps
}

// A Link is a link on a page.
type Link struct {
	URL  weburl.URL
	Text string
}

// An Anchor is a link seen from its target.
type Anchor struct {
	From string     // the referring site, or the referring page under anchors: pages
	Page weburl.URL // the page that holds the link
	Text string
	Seen time.Time // when that page was fetched
}

// maxAnchorText is a long headline. More than that is a whole teaser wrapped in a link.
const maxAnchorText = 300

// Annotate stores pages' languages, and their links as anchors of the targets. Repeating it changes nothing.
func (t *Table) Annotate(ctx context.Context, c store.CrawlRef, anchors spec.Anchors, pages []Annotation) error {
	if err := t.putLanguages(ctx, c, pages); err != nil || anchors == spec.AnchorNone {
		return err
	}
	return t.putAnchors(ctx, c, t.bestAnchors(c, anchors, pages))
}

// putLanguages writes only the languages that differ from what the page had at the time.
func (t *Table) putLanguages(ctx context.Context, c store.CrawlRef, pages []Annotation) error {
	var keys []store.CellKey
	var languages []string
	for _, p := range pages {
		if p.Language != "" {
			keys = append(keys, store.CellKey{Row: p.URL.Key(), Family: spec.Language, Time: p.FetchedAt})
			languages = append(languages, p.Language)
		}
	}
	stored, err := t.store.CellsAt(ctx, c, keys)
	if err != nil {
		return err
	}
	var changed []store.Cell
	for i, cell := range stored {
		if string(cell.Value) != languages[i] {
			changed = append(changed, store.Cell{CellKey: keys[i], Value: []byte(languages[i])})
		}
	}
	return t.store.PutCells(ctx, c, changed, false)
}

// Language returns a page's language at a time, or the latest for the zero time. It is empty if not known.
func (t *Table) Language(ctx context.Context, c store.CrawlRef, u weburl.URL, at time.Time) (string, error) {
	cells, err := t.store.CellsAt(ctx, c, []store.CellKey{{Row: u.Key(), Family: spec.Language, Time: at}})
	if err != nil {
		return "", err
	}
	return string(cells[0].Value), nil
}

// rank stands in for an anchor cell's time. A store keeps the newest cell on top without any compare-and-set, so
// racing writers agree on the winner: the latest iteration, then a link with text, then a hash of page and text.
func rank(iteration int, page weburl.URL, text string) time.Time {
	r := int64(iteration)<<32 | int64(crc32.ChecksumIEEE([]byte(page.String()+" "+text))>>1|1)
	if text != "" {
		r |= 1 << 31
	}
	return time.UnixMilli(r).UTC()
}

// bestAnchors coalesces the links into one cell for each slot, and leaves out those known to lose.
func (t *Table) bestAnchors(c store.CrawlRef, anchors spec.Anchors, pages []Annotation) []store.Cell {
	var cells []store.Cell
	index := map[slot]int{}
	for _, p := range pages {
		site, authority := p.URL.Site(), p.URL.Authority()
		for _, link := range p.Links {
			from := site
			if anchors == spec.AnchorPages {
				from = p.URL.String()
			} else if link.URL.Authority() == authority || link.URL.Site() == site {
				continue
			}
			text := strings.ToValidUTF8(link.Text[:min(len(link.Text), maxAnchorText)], "")
			s, ranked := slot{c.ID, link.URL.Key(), from}, rank(p.Iteration, p.URL, text)
			if link.URL == p.URL || t.anchors.passed(s, ranked.Add(time.Millisecond)) {
				continue
			}
			var w pack.Writer
			w.Text(p.URL.String())
			w.Text(text)
			w.Time(p.FetchedAt)
			cell := store.Cell{CellKey: store.CellKey{Row: s.row, Family: spec.Anchor, Column: from, Time: ranked}, Value: w}
			if i, ok := index[s]; !ok {
				index[s] = len(cells)
				cells = append(cells, cell)
			} else if beats(cell, cells[i]) {
				cells[i] = cell
			}
		}
	}
	return cells
}

func beats(a, b store.Cell) bool {
	return a.Time.After(b.Time) || a.Time.Equal(b.Time) && bytes.Compare(a.Value, b.Value) > 0
}

// putAnchors writes the cells that beat what is stored, and removes what they beat.
func (t *Table) putAnchors(ctx context.Context, c store.CrawlRef, cells []store.Cell) error {
	keys := make([]store.CellKey, len(cells))
	for i, cell := range cells {
		keys[i] = cell.CellKey
		keys[i].Time = time.Time{}
	}
	best, err := t.store.CellsAt(ctx, c, keys)
	if err != nil {
		return err
	}
	var winners []store.Cell
	var losers []store.CellKey
	for i, cell := range cells {
		if !beats(cell, best[i]) {
			continue
		}
		if old := best[i]; !old.Time.IsZero() && old.Time.Before(cell.Time) {
			losers = append(losers, old.CellKey)
		}
		winners, best[i] = append(winners, cell), cell
	}
	if err := t.store.PutCells(ctx, c, winners, false); err != nil {
		return err
	}
	for _, cell := range best {
		t.anchors.raise(slot{c.ID, cell.Row, cell.Column}, cell.Time)
	}
	return t.store.DeleteCells(ctx, c, losers)
}

// Anchors yields the links to a URL, one for each referrer.
func (t *Table) Anchors(ctx context.Context, c store.CrawlRef, u weburl.URL) iter.Seq2[Anchor, error] {
	return func(yield func(Anchor, error) bool) {
		var a Anchor
		for cell, err := range t.store.Cells(ctx, c, spec.Anchor, u.Key()) {
			if err == nil {
				if cell.Column == a.From {
					continue // it lost a race
				}
				a, err = decodeAnchor(cell)
			}
			if !yield(a, err) || err != nil {
				return
			}
		}
	}
}

func decodeAnchor(cell store.Cell) (Anchor, error) {
	r := pack.NewReader(cell.Value)
	a := Anchor{From: cell.Column, Page: weburl.Stored(r.Text()), Text: r.Text(), Seen: r.Time()}
	return a, r.Err()
}
