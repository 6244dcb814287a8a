package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/table"
)

const (
	maxTableName = 48 // Cassandra's limit
	maxCrawlName = maxTableName - len("__"+Contents)
	maxFieldName = 128
)

// Two underscores part a crawl's name from a family's, so no name that goes into a table's may hold them.
var (
	crawlName  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*$`)
	typeName   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*$`)
	familyName = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)
	fieldName  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
)

// avroPrimitives cannot name an Avro record.
var avroPrimitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}

// TableName returns the name of a record type's clean table, which needs no quotes in CQL.
// Two crawls can map to one name, as a-b and a_b do.
func TableName(crawl, recordType string) string {
	return strings.ToLower(strings.ReplaceAll(crawl, "-", "_") + "_" + recordType)
}

func checkCrawlName(name string) error {
	switch {
	case len(name) > maxCrawlName:
		return fmt.Errorf("a crawl's name has at most %d characters", maxCrawlName)
	case !crawlName.MatchString(name):
		return fmt.Errorf("%q cannot name a crawl: start with a letter, and use letters and digits joined by single hyphens or underscores", name)
	}
	return nil
}

func checkTypeName(crawl, name string) error {
	switch {
	case !typeName.MatchString(name):
		return fmt.Errorf("%q cannot name a record type: start with a letter, and use letters and digits joined by single underscores", name)
	case slices.Contains(avroPrimitives, name):
		return fmt.Errorf("%q is a type in Avro; choose another name", name)
	}
	return checkTableName(TableName(crawl, name))
}

func checkFamilyName(crawl, name string) error {
	switch {
	case !familyName.MatchString(name):
		return fmt.Errorf("%q cannot name a family: start with a letter, and use lower-case letters and digits joined by single underscores", name)
	case slices.Contains(keepKeys, name):
		return fmt.Errorf("%q is a key of keep; choose another name", name)
	}
	return checkTableName(TableName(crawl, "_"+name))
}

func checkTableName(name string) error {
	if len(name) > maxTableName {
		return fmt.Errorf("the table's name, %s, is longer than %d characters; shorten this name or the crawl's", name, maxTableName)
	}
	return nil
}

func checkFieldName(name string) error {
	switch {
	case len(name) > maxFieldName:
		return fmt.Errorf("a field's name has at most %d characters", maxFieldName)
	case !fieldName.MatchString(name):
		return fmt.Errorf("%q cannot name a field: start with a letter, and use letters, digits and underscores", name)
	case slices.Contains(table.Reserved, strings.ToLower(name)):
		return fmt.Errorf("every table has a column %s already; choose another name", strings.ToLower(name))
	}
	return nil
}

// names finds names that differ only in case, which neither CQL nor HTTP tells apart.
type names map[string]string

func (taken names) claim(n node) {
	lower := strings.ToLower(n.value)
	if other, ok := taken[lower]; ok {
		n.fail("%q is already used, as %q", n.value, other)
	}
	taken[lower] = n.value
}
