package cassandra

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

var (
	textType = table.Type{Kind: table.KindString}
	intType  = table.Type{Kind: table.KindInt}
)

func TestCrawlTables(t *testing.T) {
	t.Parallel()
	ctx, cfg := t.Context(), migrated(t)
	s := open(t, cfg)
	prepare := func(c store.CrawlRef, schemas ...table.Schema) ([]string, error) {
		return s.Prepare(ctx, c, nil, schemas, false)
	}
	put := func(c store.CrawlRef, schema table.Schema, url string, values ...table.Value) {
		t.Helper()
		rows := table.Rows{Schema: schema, Values: []table.Values{values}}
		check(t, s.PutRows(ctx, c, []store.PageRows{{Rows: rows, PageURL: url, Iteration: 1, FetchedAt: store.Now()}}))
		if got := must(s.PageRows(ctx, c, schema, 1, url)); len(got) != 1 || !reflect.DeepEqual(got[0].Values, table.Values(values)) {
			t.Errorf("page %s did not come back as it was stored: %.200v", url, got)
		}
	}

	t.Run("keywords, indexes and long values", func(t *testing.T) {
		c := store.CrawlRef{ID: uuid.New(), Name: "My-Shop"}
		schema := table.Schema{Name: "table", Columns: []table.Column{
			{Name: "select", Type: textType, Index: true},
			{Name: "from", Type: table.Type{Kind: table.KindString, List: true}, Index: true},
		}}
		must(prepare(c, schema))
		long := table.String(strings.Repeat("é", maxIndexed))
		put(c, schema, "short", table.String("hat"), table.List{table.String("a")})
		put(c, schema, "limit", long[:maxIndexed], table.List{})
		put(c, schema, "long", long, table.List{long})
		put(c, schema, "many", table.Null{}, slices.Repeat(table.List{table.String("")}, 3000))
		for _, where := range []string{`page_url = 'short'`, `"select" = 'hat'`, `"from" = ['a']`, `iteration = 1 AND "select" = 'hat'`} {
			got := must(collect(selectRows(ctx, s.conn, cql("SELECT page_url FROM my_shop_table WHERE "+where), scanOne[string])))
			if !slices.Equal(got, []string{"short"}) {
				t.Errorf("WHERE %s gave %q", where, got)
			}
		}

		schema.Columns[0].Index = false
		must(prepare(c, schema))
		put(c, schema, "unindexed", long, nil)
		schema.Columns[0].Index = true
		must(prepare(c, schema))
		if rows := must(collect(s.Rows(ctx, c, schema, 1))); len(rows) != 5 {
			t.Errorf("%d of 5 rows are left once the index is back", len(rows))
		}
		if again := must(prepare(c, schema)); len(again) > 0 {
			t.Errorf("a repeat ran %q", again)
		}
	})

	t.Run("a name belongs to one crawl at a time", func(t *testing.T) {
		first, second := store.CrawlRef{ID: uuid.New(), Name: "a_b"}, store.CrawlRef{ID: uuid.New(), Name: "a"}
		schema := table.Schema{Name: "c", Columns: []table.Column{{Name: "n", Type: intType}}}
		retyped := table.Schema{Name: "c", Columns: []table.Column{{Name: "n", Type: textType}}}
		must(prepare(first, schema))
		_, err := prepare(second, table.Schema{Name: "b_c"})
		wantError(t, err, "a_b_c is taken", "rename")
		_, err = prepare(first, retyped)
		wantError(t, err, "stored as bigint", "new name")
		check(t, s.Drop(ctx, second))
		put(first, schema, "u", table.Int(1))

		check(t, s.Drop(ctx, first))
		first.ID = uuid.New()
		must(prepare(first, retyped))
		put(first, retyped, "u", table.String("one"))
	})

	t.Run("family options", func(t *testing.T) {
		c := store.CrawlRef{ID: uuid.New(), Name: strings.Repeat("n", 38)} // the longest that a spec allows
		for _, tc := range []struct {
			family             spec.Family
			compressor, cached string
		}{
			{spec.Family{Name: "score", Compression: "best", Cache: true}, "ZstdCompressor", "100"},
			{spec.Family{Name: "score", Compression: "none"}, "false", "NONE"},
		} {
			must(s.Prepare(ctx, c, []spec.Family{tc.family}, nil, false))
			must(collect(s.Cells(ctx, c, "score", "row")))
			read := cql("SELECT toJson(compression), toJson(caching) FROM system_schema.tables WHERE keyspace_name = ? AND table_name = ?",
				cfg.Namespace, familyTable(c, "score"))
			if got := fmt.Sprint(must(s.selectMap(ctx, read))); !strings.Contains(got, tc.compressor) || !strings.Contains(got, tc.cached) {
				t.Errorf("%+v gave %s", tc.family, got)
			}
		}
	})
}
