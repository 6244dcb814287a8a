package parser

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"trawl/internal/store"
	"trawl/internal/story"
	"trawl/internal/table"
)

// assignStories fills in a result's story ids.
func (b *batch) assignStories(ctx context.Context, r result) error {
	for _, s := range r.stories {
		id, err := story.Assign(ctx, storyIndex{b.Store, b.plan.Run.Crawl}, s.Signature)
		if err != nil {
			return err
		}
		if id != "" {
			r.Tables[s.Table].Values[s.Row][s.Column] = table.String(id)
		}
	}
	return nil
}

// A storyIndex keeps a crawl's story keys as documents, each in a set of its own so that parsers never contend.
type storyIndex struct {
	docs  store.Docs
	crawl uuid.UUID
}

func (x storyIndex) set(key string) store.Set[string] {
	return store.NewSet[string](x.docs, x.crawl, "story/"+key)
}

func (x storyIndex) Get(ctx context.Context, keys []string) (map[string]string, error) {
	ids := map[string]string{}
	for _, key := range keys {
		if id, err := x.set(key).Get(ctx, "id"); err == nil {
			ids[key] = id
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return ids, nil
}

func (x storyIndex) PutIfAbsent(ctx context.Context, key, id string) (string, error) {
	return x.set(key).Create(ctx, "id", id)
}
