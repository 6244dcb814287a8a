package cassandra

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gocql/gocql"

	"trawl/internal/store"
	"trawl/internal/table"
)

// maxIndexed is the largest value that goes into an indexed column. Cassandra refuses the whole write above 8 KiB,
// so a larger value goes into the column's [longColumn].
const maxIndexed = 8000

// cleanPageRows keeps an answer under the protocol's 256 MB, even if every row is near a megabyte.
const cleanPageRows = 250

// longColumn has a name that no field can take.
func longColumn(name string) string { return name + " (long)" }

func canBeLong(col table.Column) bool {
	return col.Index && (col.Type.List || cqlType(col.Type) == "text")
}

// cleanTableCQL names a clean table in a statement. The driver caches column types by a statement's text,
// so the text must differ for a later crawl of the same name.
func cleanTableCQL(c store.CrawlRef, recordType string) string {
	return quote(cleanTable(c, recordType)) + " /* " + c.ID.String() + " */"
}

// PutRows implements [store.Tables]. The write time is made from the generation, not the clock: a generation
// deletes its page's rows at 2g+1 and writes its own at 2g+2, so the highest wins in whatever order they arrive.
func (s *Store) PutRows(ctx context.Context, c store.CrawlRef, pages []store.PageRows) error {
	byPage := map[string][]statement{}
	for _, p := range pages {
		name, at := cleanTableCQL(c, p.Schema.Name), 2*int64(p.Generation)+1
		if p.Generation > 0 { // the first has nothing to replace, and leaves no tombstone
			remove := cql("DELETE FROM "+name+" USING TIMESTAMP ? WHERE page_url = ? AND iteration = ?", at, p.PageURL, p.Iteration)
			byPage[p.PageURL] = append(byPage[p.PageURL], remove)
		}
		insert := insertRow(name, p.Schema)
		for i, values := range p.Values {
			args := append([]any{p.PageURL, p.Iteration, p.First + i, p.FetchedAt}, bindValues(p.Schema, values)...)
			byPage[p.PageURL] = append(byPage[p.PageURL], cql(insert, append(args, at+1)...))
		}
	}
	return write(ctx, s.conn, byPage)
}

func insertRow(name string, schema table.Schema) string {
	columns := []string{"page_url", "iteration", "row_index", "fetched_at"}
	for _, col := range schema.Columns {
		columns = append(columns, quote(col.Name))
		if canBeLong(col) {
			columns = append(columns, quote(longColumn(col.Name)))
		}
	}
	return fmt.Sprintf("INSERT INTO %s (%s, null_fields) VALUES (%s?) USING TIMESTAMP ?",
		name, strings.Join(columns, ", "), strings.Repeat("?, ", len(columns)))
}

// bindValues follows the order of insertRow. It binds no nulls, which would be tombstones.
func bindValues(schema table.Schema, values table.Values) (args []any) {
	var nulls []string
	for i, col := range schema.Columns {
		if _, null := values[i].(table.Null); null {
			nulls = append(nulls, col.Name)
		}
		switch arg := toCQL(values[i]); {
		case !canBeLong(col):
			args = append(args, arg)
		case sizeOf(arg) > maxIndexed:
			args = append(args, gocql.UnsetValue, arg)
		default:
			args = append(args, arg, gocql.UnsetValue)
		}
	}
	if nulls == nil {
		return append(args, gocql.UnsetValue)
	}
	return append(args, nulls)
}

// Rows implements [store.Tables].
func (s *Store) Rows(ctx context.Context, c store.CrawlRef, schema table.Schema, iteration int) iter.Seq2[table.Row, error] {
	read := cql("SELECT * FROM "+cleanTableCQL(c, schema.Name)+" WHERE iteration = ?", iteration)
	return pager[table.Row]{statement: read, scan: scanRow(schema), rows: cleanPageRows}.all(ctx, s.conn)
}

// PageRows implements [store.Tables].
func (s *Store) PageRows(ctx context.Context, c store.CrawlRef, schema table.Schema, iteration int, pageURL string) ([]table.Row, error) {
	read := cql("SELECT * FROM "+cleanTableCQL(c, schema.Name)+" WHERE page_url = ? AND iteration = ?", pageURL, iteration)
	return collect(selectRows(ctx, s.conn, read, scanRow(schema)))
}

// scanRow matches columns by name, since the table may have more or fewer than the schema.
func scanRow(schema table.Schema) scanFunc[table.Row] {
	places := map[string]int{}
	for i, col := range schema.Columns {
		places[col.Name], places[longColumn(col.Name)] = i, i
	}
	return func(it *gocql.Iter, row *table.Row) bool {
		var nulls []string
		row.Values = make(table.Values, len(schema.Columns))
		own := []any{&row.PageURL, &row.Iteration, &row.Index, &row.FetchedAt, &nulls} // as in table.Reserved
		targets := make([]any, len(it.Columns()))
		for i, col := range it.Columns() {
			if place, ok := places[col.Name]; ok {
				targets[i] = valueTarget{&row.Values[place]}
			} else if place := slices.Index(table.Reserved, col.Name); place >= 0 {
				targets[i] = own[place]
			}
		}
		ok := it.Scan(targets...)
		for _, name := range nulls {
			if place, ok := places[name]; ok {
				row.Values[place] = table.Null{}
			}
		}
		return ok
	}
}
