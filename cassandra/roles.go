package cassandra

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"trawl/internal/store"
)

// A Role is a Cassandra account. With a password, the grants create it if it is missing. One that exists keeps its own.
type Role struct{ Name, Password string }

// Cassandra puts a role's name into statements of its own without escaping it.
var roleName = regexp.MustCompile(`^[\w.@-]+$`)

// GrantAnalyst lets a role read a crawl's clean tables of the given record types.
func (s *Store) GrantAnalyst(ctx context.Context, role Role, c store.CrawlRef, types []string) error {
	var grants []string
	for _, recordType := range types {
		grants = append(grants, "SELECT ON TABLE "+s.qualified(cleanTable(c, recordType)))
	}
	return s.grant(ctx, role, grants)
}

// GrantFamily lets a role read and write one family of a crawl's Webtable.
func (s *Store) GrantFamily(ctx context.Context, role Role, c store.CrawlRef, family string) error {
	return s.grant(ctx, role, []string{"SELECT, MODIFY ON TABLE " + s.qualified(familyTable(c, family))})
}

func (s *Store) grant(ctx context.Context, role Role, grants []string) error {
	if !roleName.MatchString(role.Name) {
		return errors.New("a role's name takes only letters, digits and any of _.@-")
	}
	if role.Password != "" {
		// Not through runDDL, whose errors quote the statement.
		create := fmt.Sprintf("CREATE ROLE IF NOT EXISTS %s WITH LOGIN = true AND PASSWORD = %s", literal(role.Name), literal(role.Password))
		if err := s.exec(ctx, cql(create)); err != nil {
			return fmt.Errorf("create role %s (%w): this needs a user who may create roles, on a Cassandra with PasswordAuthenticator and CassandraAuthorizer", role.Name, err)
		}
	}
	// Open reads the keyspace's version.
	statements := []string{"GRANT SELECT ON TABLE " + s.qualified("meta") + " TO " + literal(role.Name)}
	for _, grant := range grants {
		statements = append(statements, "GRANT "+grant+" TO "+literal(role.Name))
	}
	return s.runDDL(ctx, statements)
}
