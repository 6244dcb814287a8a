package control

import (
	"context"
	"slices"
	"strings"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

// extend adds the spec's record types and families to the crawl's, and makes their tables.
func (c *Control) extend(ctx context.Context, crawl *store.Crawl, s *spec.Spec, dryRun bool) ([]string, error) {
	for _, schema := range s.Schemas() {
		if err := mergeSchema(crawl, schema); err != nil {
			return nil, err
		}
	}
	for _, f := range s.Families {
		if !slices.Contains(crawl.Families, f.Name) {
			crawl.Families = append(crawl.Families, f.Name)
		}
	}
	others, err := store.Crawls(c.Store).All(ctx)
	if err != nil {
		return nil, err
	}
	mine := tableNames(*crawl)
	for _, other := range others {
		for _, name := range tableNames(other) {
			if other.Name != crawl.Name && slices.Contains(mine, name) {
				return nil, Errorf(Invalid, "the table %s belongs to crawl %s; rename this crawl or its record type", name, other.Name)
			}
		}
	}
	return c.Store.Prepare(ctx, crawl.CrawlRef, s.Families, crawl.Tables, dryRun)
}

func tableNames(c store.Crawl) (names []string) {
	for _, t := range c.Tables {
		names = append(names, strings.ToLower(spec.TableName(c.Name, t.Name)))
	}
	for _, family := range c.Families {
		names = append(names, strings.ToLower(spec.TableName(c.Name, "_"+family)))
	}
	return names
}

// mergeSchema adds a schema's new columns. A column that the spec has dropped stays, with its data.
func mergeSchema(crawl *store.Crawl, s table.Schema) error {
	i := slices.IndexFunc(crawl.Tables, func(t table.Schema) bool { return t.Name == s.Name })
	if i < 0 {
		crawl.Tables = append(crawl.Tables, s)
		return nil
	}
	stored := &crawl.Tables[i]
	stored.Key = s.Key
	for _, column := range s.Columns {
		switch j := stored.Column(column.Name); {
		case j < 0:
			stored.Columns = append(stored.Columns, column)
		case stored.Columns[j].Type != column.Type:
			return Errorf(Invalid, "records.%s.fields.%s is stored as %s, and making it %s would reinterpret its data; "+
				"give the field a new name, such as %s_2, and run trawl reparse %s to fill it from the stored pages",
				s.Name, column.Name, stored.Columns[j].Type, column.Type, column.Name, crawl.Name)
		default:
			stored.Columns[j].Index = stored.Columns[j].Index || column.Index
		}
	}
	return nil
}
