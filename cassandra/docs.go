package cassandra

import (
	"context"
	"iter"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"trawl/internal/store"
)

const (
	selectDocs = "SELECT name, version, value FROM docs WHERE crawl = ? AND set_name = ?"
	whereDoc   = " WHERE crawl = ? AND set_name = ? AND name = ?"
)

func scanDoc(it *gocql.Iter, d *store.Doc) bool { return it.Scan(&d.Name, &d.Version, &d.Value) }

// Doc implements [store.Docs].
func (s *Store) Doc(ctx context.Context, set store.SetKey, name string) (store.Doc, error) {
	doc, _, err := selectRow(ctx, s.conn, cql(selectDocs+" AND name = ?", set.Crawl[:], set.Name, name), scanDoc)
	doc.Name = name
	return doc, err
}

// ListDocs implements [store.Docs].
func (s *Store) ListDocs(ctx context.Context, set store.SetKey) iter.Seq2[store.Doc, error] {
	return selectRows(ctx, s.conn, cql(selectDocs, set.Crawl[:], set.Name), scanDoc)
}

// SwapDoc implements [store.Docs].
func (s *Store) SwapDoc(ctx context.Context, set store.SetKey, old int64, doc store.Doc) (bool, error) {
	read := cql("SELECT history FROM docs"+whereDoc, set.Crawl[:], set.Name, doc.Name)
	var h history
	if old != 0 { // a new document has none
		var err error
		if h, _, err = selectRow(ctx, s.conn, read, scanOne[history]); err != nil || h.version() != old {
			return false, err
		}
	}
	change := cql("UPDATE docs SET version = ?, history = ?, value = ?"+whereDoc+" IF version = ?",
		doc.Version, h.then(doc.Version), doc.Value, set.Crawl[:], set.Name, doc.Name, orNull(old))
	if doc.Version == 0 {
		change = cql("DELETE FROM docs"+whereDoc+" IF version = ?", set.Crawl[:], set.Name, doc.Name, orNull(old))
	}
	return s.swap(ctx, swap{table: "docs", from: old, to: doc.Version, statements: []statement{change}, history: read})
}

func (s *Store) dropDocs(ctx context.Context, crawl uuid.UUID) error {
	scan := func(it *gocql.Iter, set *store.SetKey) bool { return it.Scan((*[16]byte)(&set.Crawl), &set.Name) }
	sets, err := collect(selectRows(ctx, s.conn, cql("SELECT DISTINCT crawl, set_name FROM docs WHERE crawl = ? ALLOW FILTERING", crawl[:]), scan))
	if err != nil {
		return err
	}
	return each(ctx, sets, func(ctx context.Context, set store.SetKey) error {
		// Only a statement about one row can carry a condition, and this one always holds.
		_, _, err := s.conditional(ctx, "docs",
			cql("DELETE FROM docs"+whereDoc+" IF version != 0", crawl[:], set.Name, "any"),
			cql("DELETE FROM docs WHERE crawl = ? AND set_name = ?", crawl[:], set.Name))
		return err
	})
}
