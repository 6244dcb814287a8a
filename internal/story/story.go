// Package story gives near-duplicate articles one id, such as a wire story
// that several papers print under their own headlines. It never compares
// pairs: similar texts share keys, and an index maps each key to an id.
package story

import (
	"context"
	"fmt"
	"slices"
)

// Index maps keys to story ids. Many processes share one, and a key keeps the
// first id that it is given.
type Index interface {
	// Get returns the ids of those keys that have one.
	Get(ctx context.Context, keys []string) (map[string]string, error)
	// PutIfAbsent atomically gives key the id unless it has one, and returns the id it then has.
	PutIfAbsent(ctx context.Context, key, id string) (string, error)
}

// Assign returns the story id of the article whose signature came from Keys,
// or "" if the signature is empty. The same signature always gets the same id.
func Assign(ctx context.Context, index Index, signature []string) (string, error) {
	if len(signature) == 0 {
		return "", nil
	}
	known, err := index.Get(ctx, signature)
	if err != nil {
		return "", fmt.Errorf("look up story: %w", err)
	}
	self, bands := signature[0], signature[1:]
	if id, ok := known[self]; ok {
		return id, nil
	}
	id := self
	if i := slices.IndexFunc(bands, func(k string) bool { return known[k] != "" }); i >= 0 {
		id = known[bands[i]]
	}
	for _, key := range bands {
		if known[key] != "" {
			continue
		}
		winner, err := index.PutIfAbsent(ctx, key, id)
		if err != nil {
			return "", fmt.Errorf("record story: %w", err)
		}
		if id == self {
			id = winner
		}
	}
	id, err = index.PutIfAbsent(ctx, self, id)
	if err != nil {
		return "", fmt.Errorf("record story: %w", err)
	}
	return id, nil
}
