package embedded

import (
	"bytes"
	"context"
	"iter"

	"trawl/internal/pack"
	"trawl/internal/store"
)

func setKey(set store.SetKey) key { return docKind.of(set.Crawl).text(set.Name) }

func decodeDoc(name string, v []byte) (store.Doc, error) {
	r := pack.NewReader(v)
	doc := store.Doc{Name: name, Version: r.Int64(), Value: bytes.Clone(r.Bytes())}
	return doc, r.Err()
}

func (t *txn) doc(set store.SetKey, name string) (store.Doc, error) {
	v, _ := t.get(setKey(set).text(name))
	return decodeDoc(name, v)
}

// Doc implements [store.Docs].
func (s *Store) Doc(ctx context.Context, set store.SetKey, name string) (doc store.Doc, err error) {
	err = s.view(ctx, func(t *txn) (err error) {
		doc, err = t.doc(set, name)
		return err
	})
	return doc, err
}

// SwapDoc implements [store.Docs].
func (s *Store) SwapDoc(ctx context.Context, set store.SetKey, old int64, doc store.Doc) (swapped bool, err error) {
	err = s.update(ctx, &s.docsMu, synced, func(t *txn) error {
		stored, err := t.doc(set, doc.Name)
		if err != nil || stored.Version != old {
			return err
		}
		swapped = true
		if doc.Version == 0 {
			t.delete(setKey(set).text(doc.Name))
			return nil
		}
		var w pack.Writer
		w.Int64(doc.Version)
		w.Bytes(doc.Value)
		t.set(setKey(set).text(doc.Name), w)
		return nil
	})
	return swapped && err == nil, err
}

// ListDocs implements [store.Docs].
func (s *Store) ListDocs(ctx context.Context, set store.SetKey) iter.Seq2[store.Doc, error] {
	prefix := setKey(set)
	return scan(ctx, s, prefix, func(_ *txn, k, v []byte) (store.Doc, error) {
		f := fields(k[len(prefix):])
		return decodeDoc(f.text(), v)
	})
}
