package storetest

import (
	"testing"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"trawl/internal/store"
)

func (s suite) docs(t *testing.T) {
	ctx, set := t.Context(), store.SetKey{Crawl: uuid.New(), Name: "set"}
	swap := func(old int64, doc store.Doc) bool { return get(s.SwapDoc(ctx, set, old, doc))(t) }
	first := store.Doc{Name: "b", Version: 7, Value: []byte(`{"n":1}`)}
	second := store.Doc{Name: "b", Version: 3, Value: []byte(`{"n":2}`)}

	same(t, "a missing document's version", get(s.Doc(ctx, set, "b"))(t).Version, 0)
	same(t, "replacing a missing document", swap(7, first), false)
	same(t, "creating", swap(0, first), true)
	same(t, "creating again", swap(0, second), false)
	same(t, "replacing another version", swap(8, second), false)
	same(t, "document", get(s.Doc(ctx, set, "b"))(t), first)
	same(t, "replacing", swap(7, second), true)

	want := []store.Doc{{Name: "B"}, {Name: "a"}, {Name: "a/é"}, second, {Name: longURL}}
	for _, i := range []int{4, 1, 2, 0} {
		want[i].Version, want[i].Value = 1, []byte("1")
		swap(0, want[i])
	}
	for _, other := range []store.SetKey{{Crawl: set.Crawl, Name: "set2"}, {Name: set.Crawl.String()}} {
		same(t, "creating in another set", get(s.SwapDoc(ctx, other, 0, first))(t), true)
	}
	same(t, "documents", all(t, s.ListDocs(ctx, set)), want)

	same(t, "deleting another version", swap(7, store.Doc{Name: "b"}), false)
	for doc, err := range s.ListDocs(ctx, set) {
		check(t, err)
		same(t, "deleting", swap(doc.Version, store.Doc{Name: doc.Name}), true)
	}
	same(t, "documents left", all(t, s.ListDocs(ctx, set)), nil)
	same(t, "creating after deleting", swap(0, first), true)
}

func (s suite) docsRace(t *testing.T) {
	const writers, each = 4, 8
	counters := store.NewSet[int](s, uuid.New(), "counters")
	var g errgroup.Group
	g.SetLimit(writers)
	for range writers * each {
		g.Go(func() error {
			_, err := counters.Update(t.Context(), "n", func(n *int, _ bool) error { *n++; return nil })
			return err
		})
	}
	check(t, g.Wait())
	same(t, "count", get(counters.Get(t.Context(), "n"))(t), writers*each)
	same(t, "creating what exists", get(counters.Create(t.Context(), "n", 1))(t), writers*each)
	same(t, "creating", get(counters.Create(t.Context(), "m", 1))(t), 1)
}
