package webtable

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// Latest returns each URL's newest version, or the zero Version where there is none.
func (t *Table) Latest(ctx context.Context, c store.CrawlRef, urls []weburl.URL) ([]Version, error) {
	keys := make([]store.CellKey, len(urls))
	for i, u := range urls {
		keys[i] = versionKey(u.Key(), time.Time{})
	}
	return t.versionsAt(ctx, c, keys)
}

// Named returns the version that each record names, or the zero Version where it names none or that one is gone.
func (t *Table) Named(ctx context.Context, c store.CrawlRef, records []store.Record) ([]Version, error) {
	keys := make([]store.CellKey, len(records))
	for i, r := range records {
		keys[i] = versionKey(weburl.Stored(r.URL).Key(), r.Fetched)
	}
	versions, err := t.versionsAt(ctx, c, keys)
	for i, v := range versions {
		if !v.Time.Equal(records[i].Fetched) {
			versions[i] = Version{}
		}
	}
	return versions, err
}

// At returns the URL's newest version that is not after the time, or [store.ErrNotFound]. The zero time means the latest.
func (t *Table) At(ctx context.Context, c store.CrawlRef, u weburl.URL, at time.Time) (Version, error) {
	v, err := t.version(ctx, c, u, at)
	if err == nil && v.IsZero() {
		err = fmt.Errorf("stored version of %s: %w", u, store.ErrNotFound)
	}
	return v, err
}

func (t *Table) version(ctx context.Context, c store.CrawlRef, u weburl.URL, at time.Time) (Version, error) {
	versions, err := t.versionsAt(ctx, c, []store.CellKey{versionKey(u.Key(), at)})
	if err != nil {
		return Version{}, err
	}
	return versions[0], nil
}

func (t *Table) versionsAt(ctx context.Context, c store.CrawlRef, keys []store.CellKey) ([]Version, error) {
	cells, err := t.store.CellsAt(ctx, c, keys)
	if err != nil {
		return nil, err
	}
	versions := make([]Version, len(cells))
	for i, cell := range cells {
		if versions[i], err = decodeVersion(cell); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Versions yields a URL's versions, newest first.
func (t *Table) Versions(ctx context.Context, c store.CrawlRef, u weburl.URL) iter.Seq2[Version, error] {
	return func(yield func(Version, error) bool) {
		for cell, err := range t.store.Cells(ctx, c, spec.Contents, u.Key()) {
			var v Version
			if err == nil {
				if cell.Column != versionColumn {
					continue
				}
				v, err = decodeVersion(cell)
			}
			if !yield(v, err) || err != nil {
				return
			}
		}
	}
}

// batchSize is how many rows share one round trip to the store.
const batchSize = 128

// Scan yields, in key order, the latest version of each page of a domain and its subdomains ("example.com"),
// or under the start of a URL ("https://example.com/docs/"). The empty text scans the whole crawl.
func (t *Table) Scan(ctx context.Context, c store.CrawlRef, within string) iter.Seq2[Version, error] {
	return func(yield func(Version, error) bool) {
		prefixes, err := scanPrefixes(within)
		if err != nil {
			yield(Version{}, err)
			return
		}
		for _, prefix := range prefixes {
			for rows, err := range batches(t.store.ScanRows(ctx, c, prefix)) {
				var versions []Version
				if err == nil {
					versions, err = t.latestOfRows(ctx, c, rows)
				}
				if err != nil {
					yield(Version{}, err)
					return
				}
				for _, v := range versions {
					if !yield(v, nil) {
						return
					}
				}
			}
		}
	}
}

func (t *Table) latestOfRows(ctx context.Context, c store.CrawlRef, rows []string) ([]Version, error) {
	keys := make([]store.CellKey, len(rows))
	for i, row := range rows {
		keys[i] = versionKey(row, time.Time{})
	}
	versions, err := t.versionsAt(ctx, c, keys)
	return slices.DeleteFunc(versions, Version.IsZero), err
}

func scanPrefixes(within string) ([]string, error) {
	if within == "" {
		return []string{""}, nil
	}
	if !strings.Contains(within, "/") {
		if prefixes := weburl.DomainPrefixes(within); len(prefixes) > 0 {
			return prefixes, nil
		}
	} else if u, err := weburl.ParseTyped(within); err == nil {
		return []string{u.Key()}, nil
	}
	return nil, fmt.Errorf("cannot scan %q: give a domain, such as example.com, or the start of a URL, such as https://example.com/docs/", within)
}

// batches groups a sequence into slices of up to batchSize, which the caller may keep. An error ends it.
func batches[T any](seq iter.Seq2[T, error]) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		var batch []T
		for v, err := range seq {
			if err != nil {
				yield(nil, err)
				return
			}
			if batch = append(batch, v); len(batch) == batchSize {
				if !yield(batch, nil) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

// columns groups cells into the versions of one column of one row. An error ends it.
func columns(cells iter.Seq2[store.Cell, error]) iter.Seq2[[]store.Cell, error] {
	return func(yield func([]store.Cell, error) bool) {
		var column []store.Cell
		for cell, err := range cells {
			if err != nil {
				yield(nil, err)
				return
			}
			if len(column) > 0 && (cell.Row != column[0].Row || cell.Column != column[0].Column) {
				if !yield(column, nil) {
					return
				}
				column = nil
			}
			column = append(column, cell)
		}
		if len(column) > 0 {
			yield(column, nil)
		}
	}
}
