package cassandra

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"testing"

	"github.com/gocql/gocql"

	"trawl/internal/clustertest"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

func TestSecuredServer(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), clustertest.SecuredCassandra(t)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(server.CAFile)))
	as := func(r Role) Config {
		return Config{Hosts: server.Addresses, Namespace: "trawl", User: r.Name, Password: r.Password, TLS: &tls.Config{RootCAs: roots}}
	}
	cfg := as(Role{server.User, server.Password})
	check(t, Migrate(ctx, cfg))

	_, err := Open(ctx, as(Role{server.User, "wrong"}))
	wantError(t, err, "password are incorrect")
	untrusting := cfg
	untrusting.TLS = new(tls.Config)
	_, err = Open(ctx, untrusting)
	wantError(t, err, "certificate")

	admin, c, schema := open(t, cfg), newCrawl(), table.Schema{Name: "page"}
	must(admin.Prepare(ctx, c, []spec.Family{{Name: spec.Contents}, {Name: "score"}}, []table.Schema{schema}, false))
	analyst, scorer := Role{"ann", "it's secret"}, Role{"Scorer-1", "secret too"}
	wantError(t, admin.GrantFamily(ctx, Role{"o'scorer", "secret"}, c, "score"), "letters, digits")
	check(t, admin.GrantAnalyst(ctx, analyst, c, []string{schema.Name}))
	wantError(t, admin.GrantFamily(ctx, Role{Name: scorer.Name}, c, "score"), "doesn't exist")
	check(t, admin.GrantFamily(ctx, scorer, c, "score"))
	check(t, admin.GrantFamily(ctx, Role{Name: scorer.Name}, c, "score"))

	key := func(family string) store.CellKey { return store.CellKey{Row: "r", Family: family, Time: store.Now()} }
	put := func(family string) func(*Store) error {
		return func(s *Store) error { return s.PutCells(ctx, c, []store.Cell{{CellKey: key(family)}}, true) }
	}
	get := func(family string) func(*Store) error {
		return func(s *Store) error { _, err := s.CellsAt(ctx, c, []store.CellKey{key(family)}); return err }
	}
	stores := map[Role]*Store{analyst: open(t, as(analyst)), scorer: open(t, as(scorer))}
	for _, tc := range []struct {
		action  string
		do      func(*Store) error
		allowed Role
	}{
		{"read rows", func(s *Store) error { _, err := collect(s.Rows(ctx, c, schema, 1)); return err }, analyst},
		{"write scores", put("score"), scorer},
		{"read scores", get("score"), scorer},
		{"write contents", put(spec.Contents), Role{}},
		{"read contents", get(spec.Contents), Role{}},
		{"read bodies", func(s *Store) error { _, err := s.Blob(ctx, c, "k"); return err }, Role{}},
		{"read specs", func(s *Store) error { _, err := store.Crawls(s).All(ctx); return err }, Role{}},
		{"write rows", func(s *Store) error {
			return s.PutRows(ctx, c, []store.PageRows{{Rows: table.Rows{Schema: schema}, PageURL: "u", Generation: 1}})
		}, Role{}},
	} {
		for role, s := range stores {
			if err := tc.do(s); role == tc.allowed && err != nil || role != tc.allowed && !hasCode(err, gocql.ErrCodeUnauthorized) {
				t.Errorf("%s tried to %s and got %v", role.Name, tc.action, err)
			}
		}
	}
}
