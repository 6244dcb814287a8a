package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/xhit/go-str2duration/v2"

	"trawl/internal/linewriter"
	"trawl/internal/rowjson"
	"trawl/internal/value"
)

// A printer writes answers for people, or as JSON.
type printer struct {
	out    io.Writer
	asJSON bool
}

// printer gives a command the --json flag.
func (a *app) printer(cmd *cobra.Command) *printer {
	p := &printer{out: a.stdout}
	cmd.Flags().BoolVar(&p.asJSON, "json", false, "print JSON, one object a line")
	return p
}

func writeJSON[T any](w io.Writer, v T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := w.Write(append(rowjson.AppendJSON(nil, []byte(text.String())), '\n'))
	return err
}

// printStream prints items as they come, a line each.
func printStream[T any](p *printer, items iter.Seq2[T, error], line func(T) string) (err error) {
	out := linewriter.New(p.out, nil)
	defer func() { err = errors.Join(err, out.Close()) }()
	for item, err := range items {
		switch {
		case err != nil:
		case p.asJSON:
			err = writeJSON(out, item)
		default:
			_, err = fmt.Fprintln(out, safe(line(item)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printTable prints items in aligned columns under a heading.
func printTable[T any](p *printer, items []T, heading []string, cells func(T) []string) error {
	if p.asJSON {
		for _, item := range items {
			if err := writeJSON(p.out, item); err != nil {
				return err
			}
		}
		return nil
	}
	rows := [][]string{heading}
	for _, item := range items {
		rows = append(rows, cells(item))
	}
	return align(p.out, rows)
}

// printOne prints an item as labelled lines, leaving out those with no value.
func printOne[T any](p *printer, item T, lines [][]string) error {
	if p.asJSON {
		return writeJSON(p.out, item)
	}
	var filled [][]string
	for _, line := range lines {
		if line[1] != "" {
			filled = append(filled, line)
		}
	}
	return align(p.out, filled)
}

func align(w io.Writer, rows [][]string) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = safe(cell)
		}
		fmt.Fprintln(out, strings.Join(row, "\t"))
	}
	return out.Flush()
}

var english = message.NewPrinter(language.English)

func count[N int | int64](n N) string { return english.Sprintf("%d", n) }

// stamp writes a time as --at and --since take it back.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// unless returns text, or nothing if it would say nothing.
func unless(empty bool, text string) string {
	if empty {
		return ""
	}
	return text
}

// A timeFlag takes a time in any spelling that a record's timestamp may have.
type timeFlag struct{ *time.Time }

func (f timeFlag) Type() string   { return "time" }
func (f timeFlag) String() string { return stamp(*f.Time) }

func (f timeFlag) Set(text string) (err error) {
	if ago, err := str2duration.ParseDuration(text); err == nil {
		*f.Time = time.Now().Add(-ago.Abs())
		return nil
	}
	if *f.Time, err = value.Timestamp(text, value.Context{FetchedAt: time.Now()}); err != nil {
		return errors.New(`write a time as 2027-01-31, 2027-01-31T08:00:00Z, 36h or "2 days ago"`)
	}
	return nil
}
