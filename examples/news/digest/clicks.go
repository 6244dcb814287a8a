package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readClicks returns the URLs that each reader has opened.
func readClicks(path string) (map[string][]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	column := func(name string) int {
		return slices.IndexFunc(rows[0], func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
	}
	if len(rows) == 0 || column("reader") < 0 || column("url") < 0 {
		return nil, fmt.Errorf("%s: the first line must name the columns reader and url, separated by commas", path)
	}
	who, what := column("reader"), column("url")
	clicks := map[string][]string{}
	for _, row := range rows[1:] {
		if reader := strings.TrimSpace(row[who]); reader != "" {
			clicks[reader] = append(clicks[reader], strings.TrimSpace(row[what]))
		}
	}
	return clicks, nil
}
