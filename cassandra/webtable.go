package cassandra

import (
	"context"
	"fmt"
	"iter"

	"github.com/gocql/gocql"

	"trawl/internal/spec"
	"trawl/internal/store"
)

// anchorShards splits the inbound links of a page: ten million make partitions of 40,000.
// It is part of the stored format.
const anchorShards = 256

// A cellPartition is the partition key of every family's table. Only anchors use shards other than zero,
// so the other cells of a row are one mutation.
type cellPartition struct {
	row   string
	shard int
}

func partitionOf(k store.CellKey) cellPartition {
	if k.Family == spec.Anchor {
		return cellPartition{k.Row, shardOf(k.Column, anchorShards)}
	}
	return cellPartition{row: k.Row}
}

func selectCells(c store.CrawlRef, family string) string {
	return "SELECT row_key, qualifier, time, value FROM " + quote(familyTable(c, family))
}

func scanCell(family string) scanFunc[store.Cell] {
	return func(it *gocql.Iter, cell *store.Cell) bool {
		cell.Family = family
		return it.Scan(&cell.Row, &cell.Column, &cell.Time, &cell.Value)
	}
}

// PutCells implements [store.Webtable]. Every write is durable, and anchors are atomic one by one.
func (s *Store) PutCells(ctx context.Context, c store.CrawlRef, cells []store.Cell, _ bool) error {
	inserts := map[cellPartition][]statement{}
	for _, cell := range cells {
		p := partitionOf(cell.CellKey)
		text := "INSERT INTO " + quote(familyTable(c, cell.Family)) + " (row_key, shard, qualifier, time, value) VALUES (?, ?, ?, ?, ?)"
		if cell.Value == nil {
			cell.Value = []byte{} // a null would be a tombstone
		}
		inserts[p] = append(inserts[p], cql(text, p.row, p.shard, cell.Column, cell.Time, cell.Value))
	}
	return write(ctx, s.conn, inserts)
}

// DeleteCells implements [store.Webtable].
func (s *Store) DeleteCells(ctx context.Context, c store.CrawlRef, keys []store.CellKey) error {
	deletes := map[cellPartition][]statement{}
	for _, k := range keys {
		p := partitionOf(k)
		text := "DELETE FROM " + quote(familyTable(c, k.Family)) + " WHERE row_key = ? AND shard = ? AND qualifier = ? AND time = ?"
		deletes[p] = append(deletes[p], cql(text, p.row, p.shard, k.Column, k.Time))
	}
	return write(ctx, s.conn, deletes)
}

// CellsAt implements [store.Webtable]. The newest version is nearly always the one wanted, and those of many
// rows come in one read, so only keys that want an older one get a read of their own.
func (s *Store) CellsAt(ctx context.Context, c store.CrawlRef, keys []store.CellKey) ([]store.Cell, error) {
	type column struct {
		family, name string
		shard        int
	}
	cells := make([]store.Cell, len(keys))
	byColumn := map[column][]*store.Cell{}
	for i, k := range keys {
		cells[i].CellKey = k
		col := column{k.Family, k.Column, partitionOf(k).shard}
		byColumn[col] = append(byColumn[col], &cells[i])
	}
	var reads [][]*store.Cell
	for _, wanted := range byColumn {
		reads = append(reads, chunked(wanted, maxKeysPerIn)...)
	}
	return cells, each(ctx, reads, func(ctx context.Context, wanted []*store.Cell) error { return s.fillCells(ctx, c, wanted) })
}

// fillCells replaces keys that differ only in row and time with their cells.
func (s *Store) fillCells(ctx context.Context, c store.CrawlRef, wanted []*store.Cell) error {
	first := wanted[0].CellKey
	text := selectCells(c, first.Family) + " WHERE row_key IN ? AND shard = ? AND qualifier = ?"
	shard, scan := partitionOf(first).shard, scanCell(first.Family)
	rows := make([]string, len(wanted))
	for i, cell := range wanted {
		rows[i] = cell.Row
	}
	newest := map[string]store.Cell{}
	for cell, err := range selectRows(ctx, s.conn, cql(text+" PER PARTITION LIMIT 1", rows, shard, first.Column), scan) {
		if err != nil {
			return err
		}
		newest[cell.Row] = cell
	}
	var older []*store.Cell
	for _, cell := range wanted {
		if found := newest[cell.Row]; !cell.Time.IsZero() && found.Time.After(cell.Time) {
			older = append(older, cell)
		} else {
			cell.Time, cell.Value = found.Time, found.Value
		}
	}
	return each(ctx, older, func(ctx context.Context, cell *store.Cell) error {
		found, _, err := selectRow(ctx, s.conn, cql(text+" AND time <= ? LIMIT 1", []string{cell.Row}, shard, cell.Column, cell.Time), scan)
		cell.Time, cell.Value = found.Time, found.Value
		return err
	})
}

// Cells implements [store.Webtable].
func (s *Store) Cells(ctx context.Context, c store.CrawlRef, family, row string) iter.Seq2[store.Cell, error] {
	shards := 1
	if family == spec.Anchor {
		shards = anchorShards
	}
	return selectRows(ctx, s.conn, cql(selectCells(c, family)+" WHERE row_key = ? AND shard IN ?", row, upTo(shards)), scanCell(family))
}

// AllCells implements [store.Webtable].
func (s *Store) AllCells(ctx context.Context, c store.CrawlRef, family string) iter.Seq2[store.Cell, error] {
	return selectRows(ctx, s.conn, cql(selectCells(c, family)), scanCell(family))
}

// PutBlobs implements [store.Webtable].
func (s *Store) PutBlobs(ctx context.Context, c store.CrawlRef, blobs []store.Blob) error {
	text := "INSERT INTO " + quote(blobTable(c)) + " (key, data) VALUES (?, ?)"
	return each(ctx, blobs, func(ctx context.Context, b store.Blob) error { return s.exec(ctx, cql(text, b.Key, b.Data)) })
}

// Blob implements [store.Webtable].
func (s *Store) Blob(ctx context.Context, c store.CrawlRef, key string) ([]byte, error) {
	data, found, err := selectRow(ctx, s.conn, cql("SELECT data FROM "+quote(blobTable(c))+" WHERE key = ?", key), scanOne[[]byte])
	if err == nil && !found {
		err = fmt.Errorf("blob %s: %w", key, store.ErrNotFound)
	}
	return data, err
}

// DeleteBlobs implements [store.Webtable].
func (s *Store) DeleteBlobs(ctx context.Context, c store.CrawlRef, keys []string) error {
	text := "DELETE FROM " + quote(blobTable(c)) + " WHERE key = ?"
	return each(ctx, keys, func(ctx context.Context, key string) error { return s.exec(ctx, cql(text, key)) })
}
