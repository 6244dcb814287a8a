package cassandra

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gocql/gocql"

	"trawl/internal/storetest"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixture of the current format into testdata")

// A dump is a keyspace: its DDL, and each table's rows as the protocol encodes them.
type dump struct {
	DDL    []string
	Tables map[string][]map[string]raw
}

const keyspaceInDump = "KEYSPACE_NAME"

type raw []byte

func (r raw) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return r, nil }

func (r *raw) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	if data != nil {
		*r = append(raw{}, data...)
	}
	return nil
}

func scanRaw(it *gocql.Iter, row *map[string]raw) bool {
	values, targets := make([]raw, len(it.Columns())), make([]any, len(it.Columns()))
	for i := range values {
		targets[i] = &values[i]
	}
	ok := it.Scan(targets...)
	*row = map[string]raw{}
	for i, col := range it.Columns() {
		if values[i] != nil {
			(*row)[col.Name] = values[i]
		}
	}
	return ok
}

func dumpKeyspace(t *testing.T, c *conn) dump {
	d := dump{Tables: map[string][]map[string]raw{}}
	for _, row := range must(collect(selectRows(t.Context(), c, cql("DESCRIBE KEYSPACE "+c.keyspace), scanRaw))) {
		text := strings.Join(strings.Fields(string(row["create_statement"])), " ")
		d.DDL = append(d.DDL, strings.ReplaceAll(text, c.keyspace, keyspaceInDump))
	}
	for name := range must(c.tableComments(t.Context())) {
		d.Tables[name] = must(collect(selectRows(t.Context(), c, cql("SELECT * FROM "+c.qualified(name)), scanRaw)))
	}
	return d
}

func (d dump) load(t *testing.T, c *conn) {
	for _, text := range d.DDL {
		check(t, c.exec(t.Context(), cql(strings.ReplaceAll(text, keyspaceInDump, c.keyspace))))
	}
	for name, rows := range d.Tables {
		for _, row := range rows {
			var columns []string
			var args []any
			for column, value := range row {
				columns, args = append(columns, quote(column)), append(args, value)
			}
			text := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) USING TIMESTAMP 1",
				c.qualified(name), strings.Join(columns, ", "), strings.Repeat(", ?", len(args)-1))
			check(t, c.exec(t.Context(), cql(text, args...)))
		}
	}
}

func TestEveryFormatStillOpens(t *testing.T) {
	t.Parallel()
	path := func(version int) string { return filepath.Join("testdata", fmt.Sprintf("format%d.json", version)) }
	if *writeFixture {
		s := open(t, migrated(t))
		storetest.WriteFixture(t, s)
		check(t, os.WriteFile(path(len(migrations)), must(json.MarshalIndent(dumpKeyspace(t, s.conn), "", "\t")), 0o644))
	}
	for i := range migrations {
		var d dump
		check(t, json.Unmarshal(must(os.ReadFile(path(i+1))), &d))
		cfg := newConfig(t)
		probe := must(cfg.probe(t.Context()))
		d.load(t, probe)
		check(t, probe.Close())
		check(t, Migrate(t.Context(), cfg))
		storetest.CheckFixture(t, open(t, cfg))
	}
}
