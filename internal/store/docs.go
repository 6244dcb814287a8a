package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/google/uuid"
)

// Docs keeps small documents that change by compare-and-set.
type Docs interface {
	// Doc returns a document. One that does not exist has version zero.
	Doc(ctx context.Context, set SetKey, name string) (Doc, error)
	// SwapDoc stores doc if the stored version is old, and reports whether it did. Version zero deletes it.
	SwapDoc(ctx context.Context, set SetKey, old int64, doc Doc) (bool, error)
	// ListDocs yields a set's documents in order of name.
	ListDocs(ctx context.Context, set SetKey) iter.Seq2[Doc, error]
}

// A SetKey names a set of documents. A set is one partition, so it must stay small.
type SetKey struct {
	Crawl uuid.UUID // zero for a set that no crawl owns
	Name  string
}

// A Doc is a JSON value with a version. Versions are random, so one also tells whose write applied.
type Doc struct {
	Name    string
	Version int64
	Value   []byte
}

// What an edit passed to [Set.Update] returns to leave the document alone, or to delete it.
var (
	Unchanged = errors.New("unchanged") //nolint:errname,revive,staticcheck // a signal, like fs.SkipDir
	Remove    = errors.New("remove")    //nolint:errname,revive,staticcheck // likewise
)

// A Set is a set of documents of one type.
type Set[T any] struct {
	docs Docs
	key  SetKey
}

// NewSet returns the set with the given owner and name.
func NewSet[T any](docs Docs, crawl uuid.UUID, name string) Set[T] {
	return Set[T]{docs, SetKey{crawl, name}}
}

// Get returns the named document, or [ErrNotFound].
func (s Set[T]) Get(ctx context.Context, name string) (T, error) {
	doc, err := s.docs.Doc(ctx, s.key, name)
	if err == nil && doc.Version == 0 {
		err = ErrNotFound
	}
	if err != nil {
		return *new(T), err
	}
	return s.decode(doc)
}

// All returns the documents in order of name.
func (s Set[T]) All(ctx context.Context) ([]T, error) {
	var all []T
	for doc, err := range s.docs.ListDocs(ctx, s.key) {
		if err != nil {
			return nil, err
		}
		v, err := s.decode(doc)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// Update changes a document atomically and returns the result. It calls edit again whenever another writer got in first.
func (s Set[T]) Update(ctx context.Context, name string, edit func(v *T, exists bool) error) (T, error) {
	for {
		doc, err := s.docs.Doc(ctx, s.key, name)
		if err != nil {
			return *new(T), err
		}
		v, err := s.decode(doc)
		if err != nil {
			return v, err
		}
		next := Doc{Name: name}
		switch err := edit(&v, doc.Version != 0); {
		case errors.Is(err, Unchanged), errors.Is(err, Remove) && doc.Version == 0:
			return v, nil
		case errors.Is(err, Remove):
		case err != nil:
			return v, err
		default:
			next.Version = newVersion()
			if next.Value, err = json.Marshal(v); err != nil {
				return v, err
			}
		}
		if swapped, err := s.docs.SwapDoc(ctx, s.key, doc.Version, next); swapped || err != nil {
			return v, err
		}
	}
}

// Create stores a document that is unlikely to exist, and returns the one that is stored then: v, or an earlier one.
func (s Set[T]) Create(ctx context.Context, name string, v T) (T, error) {
	value, err := json.Marshal(v)
	if err != nil {
		return v, err
	}
	if created, err := s.docs.SwapDoc(ctx, s.key, 0, Doc{name, newVersion(), value}); created || err != nil {
		return v, err
	}
	return s.Get(ctx, name)
}

func newVersion() int64 { return rand.Int64() | 1 }

// Put stores a document, whatever was there.
func (s Set[T]) Put(ctx context.Context, name string, v T) error {
	_, err := s.Update(ctx, name, func(old *T, _ bool) error { *old = v; return nil })
	return err
}

// Delete removes a document if it exists.
func (s Set[T]) Delete(ctx context.Context, name string) error {
	_, err := s.Update(ctx, name, func(*T, bool) error { return Remove })
	return err
}

func (s Set[T]) decode(doc Doc) (v T, err error) {
	if doc.Version == 0 {
		return v, nil
	}
	if err := json.Unmarshal(doc.Value, &v); err != nil {
		return v, fmt.Errorf("document %s/%s: %w", s.key.Name, doc.Name, err)
	}
	return v, nil
}
