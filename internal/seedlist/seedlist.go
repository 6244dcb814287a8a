// Package seedlist reads a file of URLs as people save it: from an editor or a
// spreadsheet, with comments, quotes, headings and missing schemes.
package seedlist

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"trawl/internal/coding"
	"trawl/internal/weburl"
)

// maxLine leaves room for a spreadsheet's other columns beside the longest URL.
const maxLine = 1 << 20

var (
	errNotText   = errors.New("not UTF-8 text; save the file as plain text or CSV, in UTF-8")
	errNotURL    = errors.New("not a URL; write one such as https://example.com/, or start the line with #")
	errSeveral   = errors.New("holds several URLs; put each on a line of its own")
	errColumns   = errors.New("seems to hold more columns; add a heading row such as url,name, or keep only the URLs")
	errNoURLs    = errors.New("no line holds a URL; write one on each line, such as https://example.com/")
	errOpenQuote = errors.New("a quoted cell is never closed")
	errLongLine  = fmt.Errorf("longer than %d bytes; put each URL on a line of its own", maxLine)
)

// LineError names a line that could not be read. It does not quote the line,
// which may hold a secret.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Read yields the URLs of a list, in order. A bad line yields a *LineError,
// and reading goes on if the caller does. Any other error is the last.
func Read(r io.Reader) iter.Seq2[weburl.URL, error] {
	return func(yield func(weburl.URL, error) bool) {
		lines := bufio.NewScanner(coding.TextReader("", r))
		lines.Buffer(nil, maxLine)
		lines.Split(coding.ScanLines)
		var l list
		n := 1
		for ; lines.Scan() && lines.Err() == nil; n++ {
			u, err := l.read(lines.Text())
			if err != nil {
				err = &LineError{n, err}
			}
			if (err != nil || !u.IsZero()) && !yield(u, err) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(weburl.URL{}, &LineError{n, errLongLine})
		case err != nil:
			yield(weburl.URL{}, err)
		case l.open != "":
			yield(weburl.URL{}, &LineError{n - strings.Count(l.open, "\n"), errOpenQuote})
		case l.headed && !l.started:
			yield(weburl.URL{}, errNoURLs)
		}
	}
}

// list is what the lines so far have shown of a file's layout.
type list struct {
	separator rune // between columns, once a heading has shown it
	headed    bool
	started   bool   // past the headings
	open      string // the lines of a row whose quoted cell goes on
}

var (
	// addressLike finds a scheme, a dotted name, a port or localhost.
	addressLike = regexp.MustCompile(`:/|[\pL\pN]\.[\pL\pN]|\S:\d|(?i)^localhost\b`)
	// unheadedColumn finds a separator where a URL would hardly have one.
	unheadedColumn = regexp.MustCompile(`^[^/]*[,;]|/[,;]|[,;].*\s|\.(html?|php|xml)[,;][^=]*$`)
	secondURL      = regexp.MustCompile(`(?i)(\s|^[^?]*[,;])(https?://|www\.)`)
)

// read returns the URL of a line, or the zero URL for a line that needs none.
func (l *list) read(line string) (weburl.URL, error) {
	if line, l.open = l.open+line, ""; l.endsInQuotes(line) {
		if len(line) >= maxCell {
			return weburl.URL{}, errOpenQuote
		}
		l.open = line + "\n"
		return weburl.URL{}, nil
	}
	line = strings.TrimSpace(line)
	bare := strings.Trim(line, " \t\ufeff\"',;")
	switch {
	case bare == "" || bare[0] == '#' || strings.HasPrefix(bare, "```"):
		return weburl.URL{}, nil
	case strings.ContainsAny(line, "\x00\ufffd"):
		l.started = true
		return weburl.URL{}, errNotText
	case !l.started && !addressLike.MatchString(bare):
		l.headed, l.separator = true, 0
		if i := strings.IndexAny(line, ",;\t"); i >= 0 {
			l.separator = rune(line[i])
		}
		return weburl.URL{}, nil
	}
	l.started = true
	cell := addressCell(l.cells(line))
	switch {
	case cell == "":
		return weburl.URL{}, errNotURL
	case strings.ContainsAny(cell, " ,;") && secondURL.MatchString(cell):
		return weburl.URL{}, errSeveral
	}
	if l.separator == 0 && strings.ContainsAny(cell, ",;") && unheadedColumn.MatchString(cell) {
		return weburl.URL{}, errColumns
	}
	return weburl.ParseTyped(cell)
}

// maxCell is the most that a spreadsheet holds in one.
const maxCell = 32 << 10

// endsInQuotes reports whether a row's last cell is quoted and has a line break in it, as a spreadsheet writes notes.
func (l *list) endsInQuotes(row string) bool {
	if l.separator == 0 || strings.Count(row, `"`)%2 == 0 {
		return false
	}
	rest := strings.ReplaceAll(row, `""`, "")
	last := strings.LastIndexByte(rest, '"')
	return last == 0 || rune(rest[last-1]) == l.separator
}

// cells splits a line into columns. Commas and semicolons occur in URLs, so
// they separate only where a heading or quotes show that they do.
func (l *list) cells(line string) []string {
	separator := l.separator
	if separator == 0 && line[0] == '"' {
		if _, rest, _ := strings.Cut(line[1:], `"`); strings.IndexAny(rest, ",;") == 0 {
			separator = rune(rest[0])
		}
	}
	if separator != 0 {
		row := csv.NewReader(bufio.NewReaderSize(strings.NewReader(line), len(line)))
		row.Comma, row.LazyQuotes = separator, true
		if cells, err := row.Read(); err == nil {
			return cells
		}
	}
	return strings.Split(line, "\t")
}

// addressCell returns the first cell with a scheme, or else the first that
// looks like an address, without its quotes and comment.
func addressCell(cells []string) string {
	best := ""
	for _, cell := range cells {
		cell, _, _ = strings.Cut(cell, " #")
		cell = strings.Trim(cell, " \u00a0\ufeff\"“”‘’<>,;")
		if len(cell) > 1 && cell[0] == '\'' {
			cell = strings.TrimSuffix(cell[1:], "'")
		}
		if strings.HasPrefix(cell, "#") {
			break
		}
		if strings.Contains(cell, "://") {
			return cell
		}
		if best == "" && addressLike.MatchString(cell) {
			best = cell
		}
	}
	return best
}
