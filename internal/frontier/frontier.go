// Package frontier is how work enters a run: it starts and reopens iterations, admits URLs and issues their records.
package frontier

import (
	"context"
	"maps"
	"slices"
	"sync"

	"trawl/internal/plan"
	"trawl/internal/scope"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

// A Frontier admits URLs. It is safe for concurrent use.
type Frontier struct {
	env    stage.Env
	seen   seenCache
	budget sync.Mutex // spares this process's batches from contending for max_pages
}

// New returns a frontier.
func New(env stage.Env) *Frontier { return &Frontier{env: env} }

// A Link is a URL that asks to join a run.
type Link struct {
	scope.Candidate
	Carried map[string]string
	Via     []store.ID // for a redirect's target, the records that led here
	// CarriedOver marks a URL that an earlier iteration admitted and did not finish, so that no rule is asked again.
	CarriedOver bool
}

// admitBatch bounds the records in one call to the store.
const admitBatch = 2048

// Admit gives a record to each link that the plan's rules let in, and issues the new records.
// Repeating it changes nothing. A link that max_pages keeps out gets no record, and the iteration becomes Limited.
func (f *Frontier) Admit(ctx context.Context, p *plan.Plan, links ...Link) error {
	b := f.Batch(p)
	b.Add(links...)
	return b.Commit(ctx)
}

// A Batch gathers the links of many pages, so that they cost one write. Add is safe for concurrent use.
type Batch struct {
	frontier *Frontier
	plan     *plan.Plan
	runKey   seenKey

	mu    sync.Mutex
	links []Link
	place map[string]int // by canonical URL
}

// Batch returns an empty batch.
func (f *Frontier) Batch(p *plan.Plan) *Batch {
	return &Batch{frontier: f, plan: p, runKey: runKey(p.Run), place: map[string]int{}}
}

// Add keeps the links that are in scope and not known already. Most are known, so that is asked first.
func (b *Batch) Add(links ...Link) {
	for _, l := range links {
		l.URL = b.plan.Scope.Clean(l.URL)
		canonical := l.URL.Canonical()
		if !l.Redirect && b.frontier.seen.covers(b.runKey.with(canonical), b.claim(l)) {
			continue
		}
		if l.CarriedOver || b.plan.Scope.Check(l.Candidate) == "" {
			b.keep(canonical, l)
		}
	}
}

func (b *Batch) keep(canonical string, l Link) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i, ok := b.place[canonical]
	if !ok {
		b.place[canonical] = len(b.links)
		b.links = append(b.links, l)
		return
	}
	kept := &b.links[i]
	if l.Depth < kept.Depth {
		kept.Depth, kept.Parent = l.Depth, l.Parent
	}
	if rank[l.Kind] > rank[kept.Kind] {
		kept.Kind = l.Kind
	}
	if len(kept.Carried) == 0 {
		kept.Carried = l.Carried
	}
	if len(kept.Via) == 0 {
		kept.Via = l.Via
	}
}

// Commit admits what was added, and empties the batch.
func (b *Batch) Commit(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for links := range slices.Chunk(b.links, admitBatch) {
		if err := b.admit(ctx, links); err != nil {
			return err
		}
	}
	b.links = b.links[:0]
	clear(b.place)
	return nil
}

func (b *Batch) admit(ctx context.Context, links []Link) error {
	env, run := b.frontier.env, b.plan.Run
	all := links
	links, err := b.screen(ctx, links)
	if err != nil {
		return err
	}
	ids := b.ids(links)
	changed, err := env.Store.Change(ctx, run, ids, func(i int, r *store.Record) bool { return b.apply(links[i], r) })
	if err != nil {
		return err
	}
	if err := Issue(ctx, env.Bus, run, changed); err != nil {
		return err
	}
	for _, l := range all {
		b.frontier.seen.add(b.runKey.with(l.URL.Canonical()), b.claim(l))
	}
	return nil
}

func (b *Batch) ids(links []Link) []store.ID {
	ids := make([]store.ID, len(links))
	for i, l := range links {
		ids[i] = b.plan.Run.ID(l.URL.Canonical())
	}
	return ids
}

// apply creates a link's record, or improves the one that it has.
func (b *Batch) apply(l Link, r *store.Record) bool {
	if r.State == store.Absent {
		*r = store.Record{
			ID: r.ID, URL: l.URL.String(), Kind: l.Kind, Depth: l.Depth, Parent: l.Parent.String(),
			Via: l.Via, Carried: maps.Clone(l.Carried), Created: store.Now(),
		}
		r.Move(store.Queued, "")
		return true
	}
	// A chain may come back to a URL of its own, as when a site sets a cookie. Via grows with each hop,
	// which bounds the loop and makes a repeated hop change nothing.
	if slices.Contains(l.Via, r.ID) && len(l.Via) > len(r.Via) {
		r.URL, r.Via = l.URL.String(), l.Via
		r.Reopen(store.Queued, "")
		return true
	}
	has := b.claimOf(r.Depth, r.Kind, r.Carried)
	if has.covers(b.claim(l)) {
		return false
	}
	if l.Depth < r.Depth {
		r.Depth, r.Parent = l.Depth, l.Parent.String()
	}
	if rank[l.Kind] > rank[r.Kind] {
		r.Kind = l.Kind
	}
	if len(r.Carried) == 0 {
		r.Carried = maps.Clone(l.Carried)
	}
	if r.Parsable() {
		r.Reopen(store.Crawled, "")
	}
	return true
}

// Issue publishes each open record to the topic of its next step, unless it has to wait.
func Issue(ctx context.Context, bus topics.Bus, run store.Run, records []store.Record) error {
	var fetch []schemas.FrontierURL
	var parse []schemas.RawPage
	now := store.Now()
	for _, r := range records {
		switch {
		case r.NotBefore.After(now):
		case r.State == store.Queued:
			fetch = append(fetch, schemas.FrontierURL{Ref: schemas.RefTo(run, r), Issued: now})
		case r.State == store.Crawled:
			parse = append(parse, schemas.RawPage{Ref: schemas.RefTo(run, r)})
		}
	}
	if err := stage.Publish(ctx, bus, topics.Frontier, fetch); err != nil {
		return err
	}
	return stage.Publish(ctx, bus, topics.RawPage, parse)
}

// Root returns the link for a URL that no page led to.
func Root(u weburl.URL, kind store.Kind) Link {
	return Link{Candidate: scope.Candidate{URL: u, Kind: kind}}
}
