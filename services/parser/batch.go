package parser

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"trawl/internal/drift"
	"trawl/internal/extract"
	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/store"
	"trawl/internal/table"
	"trawl/internal/webtable"
	"trawl/schemas"
	"trawl/topics"
)

// flushBytes bounds the results that a batch holds, whatever the size of its pages.
const flushBytes = 4 << 20

// A batch gathers what pages of one run give, so that it is stored in a few writes.
type batch struct {
	*Parser
	plan      *plan.Plan
	extractor *extract.Extractor
	links     *frontier.Batch
	alone     bool // its caller holds every turn

	mu          sync.Mutex
	annotations []webtable.Annotation
	drift       drift.Sightings
	messages    []topics.Message
	size        int
}

func (p *Parser) newBatch(pl *plan.Plan) (*batch, error) {
	extractor, ok := p.extractors.Get(pl.Rules)
	if !ok {
		var err error
		if extractor, err = extract.New(pl.Spec); err != nil {
			return nil, err
		}
		p.extractors.Add(pl.Rules, extractor)
	}
	return &batch{Parser: p, plan: pl, extractor: extractor, links: p.Frontier.Batch(pl)}, nil
}

// A verdict is an error that ends one record, as opposed to one of the store or the bus, which is tried again.
type verdict struct {
	state  store.State
	reason string
}

func (v *verdict) Error() string { return v.reason }

func skipped(format string, args ...any) error {
	return &verdict{store.Skipped, fmt.Sprintf(format, args...)}
}

func stuck(format string, args ...any) error {
	return &verdict{store.Stuck, fmt.Sprintf(format, args...)}
}

// A result is what a page gave, with its drift and the cells that still wait for a story id.
type result struct {
	schemas.ParsedRecord
	drift   []table.Drift
	stories []extract.Story
}

// parse adds one page's links and result to the batch. It holds a turn while it computes, and not while it waits.
func (b *batch) parse(ctx context.Context, j job) error {
	result := result{ParsedRecord: schemas.ParsedRecord{
		Ref: schemas.RefTo(b.plan.Run, j.Record), Crawl: b.plan.Crawl.Name, Revision: b.plan.Crawl.Revision,
		FetchedAt: j.Fetched, Outcome: store.Processed,
	}}
	p, err := b.load(ctx, j)
	if err == nil {
		err = b.guarded(ctx, p, &result)
	}
	if v, ok := errors.AsType[*verdict](err); ok {
		result.Outcome, result.Reason = v.state, v.reason
	} else if err != nil {
		return err
	}
	if err := b.assignStories(ctx, result); err != nil {
		return err
	}
	messages, err := result.Messages()
	if err != nil {
		result.Outcome, result.Reason, result.Tables = store.Stuck, err.Error(), nil
		if messages, err = result.Messages(); err != nil {
			return err
		}
	}
	b.mu.Lock()
	b.drift.Add(j.URL, result.drift)
	b.messages = append(b.messages, messages...)
	for _, m := range messages {
		b.size += len(m.Value)
	}
	b.mu.Unlock()
	return b.flush(ctx, flushBytes)
}

// guarded lets a page that trips a bug cost only itself.
func (b *batch) guarded(ctx context.Context, p page, result *result) (err error) {
	if !b.alone {
		if err := b.turns.Acquire(ctx, 1); err != nil {
			return err
		}
		defer b.turns.Release(1)
	}
	defer b.Parsing.Since(time.Now(), 1)
	defer func() {
		if cause := recover(); cause != nil {
			b.Log.Error("the parser crashed on a page", "url", p.URL, "panic", cause, "stack", string(debug.Stack()))
			err = stuck("the parser crashed on this page: %v", cause)
		}
	}()
	return b.read(ctx, p, result)
}

func (b *batch) annotate(a webtable.Annotation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.annotations = append(b.annotations, a)
	b.size += 128 * len(a.Links)
}

// flush stores what the batch holds if that is at least so many bytes: results last, since they say that the rest is stored.
func (b *batch) flush(ctx context.Context, atLeast int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size < atLeast {
		return nil
	}
	if err := b.Pages.Annotate(ctx, b.plan.Crawl.CrawlRef, b.plan.Spec.Anchors, b.annotations); err != nil {
		return err
	}
	if err := b.links.Commit(ctx); err != nil {
		return err
	}
	if err := b.drift.Note(ctx, b.Store, b.plan); err != nil {
		return err
	}
	if err := b.Bus.Publish(ctx, topics.ParsedRecord, b.messages...); err != nil {
		return err
	}
	b.annotations, b.messages, b.size = nil, nil, 0
	return nil
}
