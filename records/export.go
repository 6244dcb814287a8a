package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadExport calls handle with each row of a JSON Lines export, as a page of its own, and stops at the first error.
// An export of a single record type does not name it, so its rows get recordType.
func ReadExport(r io.Reader, recordType string, handle func(Page) error) error {
	lines := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop))) // Windows shells redirect in UTF-16
	for index := 0; ; index++ {
		page, err := nextPage(lines, recordType, index)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("row %d is not from a JSON Lines export: %w", index+1, err)
		}
		if err := handle(page); err != nil {
			return err
		}
	}
}

// ReadFile is [ReadExport] for the file at path.
func ReadFile(path, recordType string, handle func(Page) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := ReadExport(file, recordType, handle); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func nextPage(lines *json.Decoder, recordType string, index int) (Page, error) {
	var line json.RawMessage
	if err := lines.Decode(&line); err != nil {
		return Page{}, err
	}
	var origin struct {
		Type      string    `json:"_type"`
		URL       string    `json:"page_url"`
		Iteration int       `json:"iteration"`
		FetchedAt time.Time `json:"fetched_at"`
	}
	if err := json.Unmarshal(line, &origin); err != nil {
		return Page{}, err
	}
	if origin.URL == "" {
		return Page{}, errors.New("it has no page_url")
	}
	recordType = cmp.Or(origin.Type, recordType)
	return Page{
		URL: origin.URL, Version: Version{Iteration: origin.Iteration}, FetchedAt: origin.FetchedAt,
		Types: []string{recordType}, Rows: []Row{{recordType, index, line}},
	}, nil
}
