// Package story gives near-duplicate articles one id, such as a wire story
// that several papers print under their own headlines. It never compares all
// pairs: similar texts share keys, and an index leads from a key to a story.
package story

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Index maps keys to short ASCII values. Many processes share one, and a key
// keeps the first value that it is given.
type Index interface {
	// Get returns the values of those keys that have one.
	Get(ctx context.Context, keys []string) (map[string]string, error)
	// PutIfAbsent atomically gives key the value unless it has one, and returns the value it then has.
	PutIfAbsent(ctx context.Context, key, value string) (string, error)
}

// Assign returns the story id of the article whose signature came from Keys,
// or "" if the signature is empty. The same signature always gets the same id.
//
// The index holds two kinds of entry. An article's own key holds its story id,
// and is written last. A band's key holds an id and the sketch of the first
// article in that band, so that a chance match can be told from a copy.
func Assign(ctx context.Context, index Index, signature []string) (string, error) {
	if len(signature) == 0 {
		return "", nil
	}
	id, err := assign(ctx, index, signature[0], signature[1:])
	if err != nil {
		return "", fmt.Errorf("assign story: %w", err)
	}
	return id, nil
}

func assign(ctx context.Context, index Index, sketch string, bands []string) (string, error) {
	own := key([]byte(sketch))
	entries, err := index.Get(ctx, slices.Concat(bands, []string{own}))
	if err != nil {
		return "", err
	}
	if id, ok := entries[own]; ok {
		return id, nil
	}
	id := own
	adopt := func(entry string) {
		if theirID, theirSketch, _ := strings.Cut(entry, " "); similar(sketch, theirSketch) {
			id = theirID
		}
	}
	for _, band := range bands {
		adopt(entries[band])
	}
	// Everyone claims bands in the same order and takes up each winner's id. So
	// racing copies agree at the first band they all share, and from then on
	// none of them has any other id to write.
	for _, band := range bands {
		entry, ok := entries[band]
		if !ok {
			if entry, err = index.PutIfAbsent(ctx, band, id+" "+sketch); err != nil {
				return "", err
			}
		}
		adopt(entry)
	}
	if id != own {
		// A race's loser leaves its first id in its early bands. That id is its
		// own key, which holds the id that it settled on.
		settled, err := index.Get(ctx, []string{id})
		if err != nil {
			return "", err
		}
		id = cmp.Or(settled[id], id)
	}
	return index.PutIfAbsent(ctx, own, id)
}
