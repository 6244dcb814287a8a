package cassandra

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gocql/gocql"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

func cleanTable(c store.CrawlRef, recordType string) string {
	return spec.TableName(c.Name, recordType)
}

// Webtable tables have part of the crawl's id in their names, so they meet neither clean tables nor a namesake's.
func familyTable(c store.CrawlRef, family string) string {
	return cleanTable(c, fmt.Sprintf("%x_%s", c.ID[:4], family))
}

func blobTable(c store.CrawlRef) string  { return familyTable(c, "_blobs") }
func indexTable(c store.CrawlRef) string { return familyTable(c, "_rows") }

// ownerMark begins the comment of each table of a crawl.
func ownerMark(c store.CrawlRef) string { return fmt.Sprintf("trawl crawl %s (%s): ", c.Name, c.ID) }

// Prepare implements [store.Store].
func (s *Store) Prepare(ctx context.Context, c store.CrawlRef, families []spec.Family, schemas []table.Schema, dryRun bool) ([]string, error) {
	statements, err := s.plan(ctx, c, families, schemas)
	if err != nil || dryRun || len(statements) == 0 {
		return statements, err
	}
	err = s.withSchemaLock(ctx, func(ctx context.Context) error {
		// The lock's last holder may have done some of it.
		if statements, err = s.plan(ctx, c, families, schemas); err != nil {
			return err
		}
		return s.runDDL(ctx, statements)
	})
	if err != nil {
		return nil, err
	}
	return statements, nil
}

func (s *Store) plan(ctx context.Context, c store.CrawlRef, families []spec.Family, schemas []table.Schema) ([]string, error) {
	comments, err := s.tableComments(ctx)
	if err != nil {
		return nil, err
	}
	p := planner{conn: s.conn, crawl: c, comments: comments}
	p.webtable(blobTable(c), "key text PRIMARY KEY, data blob", "", "page bodies", "compression = {'enabled': false}")
	p.webtable(indexTable(c), "segment int, row_key text, PRIMARY KEY (segment, row_key)", "", "row keys in order", "")
	for _, f := range families {
		p.family(f)
	}
	for _, schema := range schemas {
		if err := p.cleanTable(ctx, schema); err != nil {
			return nil, err
		}
	}
	return p.statements, nil
}

// A planner lists the statements that take the keyspace from what it has to what a crawl needs.
type planner struct {
	*conn
	crawl      store.CrawlRef
	comments   map[string]string // of the tables that exist
	statements []string
}

func (p *planner) add(format string, args ...any) {
	p.statements = append(p.statements, fmt.Sprintf(format, args...))
}

// webtable creates a table, or sets its options if its description, which must reflect them, has changed.
func (p *planner) webtable(name, columns, order, description, options string) {
	comment := ownerMark(p.crawl) + description
	with := "comment = " + literal(comment)
	if options != "" {
		with += " AND " + options
	}
	if old, exists := p.comments[name]; !exists {
		p.add("CREATE TABLE IF NOT EXISTS %s (%s) WITH %s%s", p.qualified(name), columns, order, with)
	} else if old != comment {
		p.add("ALTER TABLE %s WITH %s", p.qualified(name), with)
	}
}

func (p *planner) family(f spec.Family) {
	compression, cachedRows := "{'class': 'LZ4Compressor'}", "NONE"
	switch f.Compression {
	case "none":
		compression = "{'enabled': false}"
	case "best":
		compression = "{'class': 'ZstdCompressor', 'compression_level': 9}"
	}
	if f.Cache {
		cachedRows = "100"
	}
	p.webtable(familyTable(p.crawl, f.Name),
		"row_key text, shard int, qualifier text, time timestamp, value blob, PRIMARY KEY ((row_key, shard), qualifier, time)",
		"CLUSTERING ORDER BY (qualifier ASC, time DESC) AND ",
		fmt.Sprintf("family %s, compression %s, cache %t", f.Name, cmp.Or(f.Compression, "fast"), f.Cache),
		fmt.Sprintf("compression = %s AND caching = {'keys': 'ALL', 'rows_per_partition': '%s'}", compression, cachedRows))
}

func (p *planner) cleanTable(ctx context.Context, schema table.Schema) error {
	name, comment := cleanTable(p.crawl, schema.Name), ownerMark(p.crawl)+"records of type "+schema.Name
	old, exists := p.comments[name]
	if exists && old != comment {
		return fmt.Errorf("table %s.%s is taken (its comment is %q): rename the crawl or the record type %s", p.keyspace, name, old, schema.Name)
	}
	p.comments[name] = comment
	columns, err := p.newColumns(ctx, name, schema)
	if err != nil {
		return err
	}
	if !exists {
		columns = slices.Concat([]string{"page_url text", "iteration int", "row_index int", "fetched_at timestamp"}, columns, []string{"null_fields frozen<set<text>>"})
		p.add("CREATE TABLE IF NOT EXISTS %s (%s, PRIMARY KEY (page_url, iteration, row_index)) WITH comment = %s",
			p.qualified(name), strings.Join(columns, ", "), literal(comment))
	} else if len(columns) > 0 {
		p.add("ALTER TABLE %s ADD IF NOT EXISTS (%s)", p.qualified(name), strings.Join(columns, ", "))
	}
	return p.indexes(ctx, name, schema)
}

// newColumns returns the definitions of the columns that a table lacks.
func (p *planner) newColumns(ctx context.Context, name string, schema table.Schema) (columns []string, err error) {
	types, err := p.selectMap(ctx, cql("SELECT column_name, type FROM system_schema.columns WHERE keyspace_name = ? AND table_name = ?", p.keyspace, name))
	if err != nil {
		return nil, err
	}
	for _, col := range schema.Columns {
		names, want := []string{col.Name}, cqlType(col.Type)
		if canBeLong(col) {
			names = append(names, longColumn(col.Name))
		}
		for _, column := range names {
			if has, exists := types[column]; !exists {
				columns = append(columns, quote(column)+" "+want)
			} else if has != want {
				return nil, fmt.Errorf("field %s of %s is stored as %s and cannot become %s: give the field a new name", col.Name, schema.Name, has, col.Type)
			}
		}
	}
	return columns, nil
}

// indexes also drops the index of a field that no longer wants one, since it would refuse that field's long values.
func (p *planner) indexes(ctx context.Context, name string, schema table.Schema) error {
	existing, err := p.selectMap(ctx, cql("SELECT index_name, kind FROM system_schema.indexes WHERE keyspace_name = ? AND table_name = ?", p.keyspace, name))
	if err != nil {
		return err
	}
	for _, col := range append([]table.Column{{Name: "iteration", Index: true}}, schema.Columns...) {
		// Index names are shared by the keyspace, and the checksum keeps a_b.c apart from a.b_c.
		index, target := fmt.Sprintf("by_%s_%08x", col.Name, shardOf(name, 1<<31)), quote(col.Name)
		if col.Type.List {
			target = "FULL(" + target + ")"
		}
		if _, exists := existing[index]; col.Index && !exists {
			p.add("CREATE INDEX IF NOT EXISTS %s ON %s (%s) USING 'sai'", quote(index), p.qualified(name), target)
		} else if !col.Index && exists {
			p.add("DROP INDEX IF EXISTS %s", p.qualified(index))
		}
	}
	return nil
}

func (s *Store) dropTables(ctx context.Context, c store.CrawlRef) error {
	return s.withSchemaLock(ctx, func(ctx context.Context) error {
		comments, err := s.tableComments(ctx)
		if err != nil {
			return err
		}
		var drops []string
		for _, name := range slices.Sorted(maps.Keys(comments)) {
			if strings.HasPrefix(comments[name], ownerMark(c)) {
				drops = append(drops, "DROP TABLE IF EXISTS "+s.qualified(name))
			}
		}
		return s.runDDL(ctx, drops)
	})
}

func (c *conn) qualified(name string) string { return quote(c.keyspace) + "." + quote(name) }

func (c *conn) tableComments(ctx context.Context) (map[string]string, error) {
	return c.selectMap(ctx, cql("SELECT table_name, comment FROM system_schema.tables WHERE keyspace_name = ?", c.keyspace))
}

// selectMap reads two text columns as keys and values.
func (c *conn) selectMap(ctx context.Context, st statement) (map[string]string, error) {
	m := map[string]string{}
	for pair, err := range selectRows(ctx, c, st, func(it *gocql.Iter, pair *[2]string) bool { return it.Scan(&pair[0], &pair[1]) }) {
		if err != nil {
			return nil, err
		}
		m[pair[0]] = pair[1]
	}
	return m, nil
}
