package warc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/textproto"
	"strconv"
	"strings"
)

// ErrFormat reports a file that is not a WARC, or is damaged.
var ErrFormat = errors.New("not a readable WARC file")

// maxHead is the size of a header that net/http's server accepts. Real ones have a few kilobytes.
const maxHead = 1 << 20

// A reader splits an uncompressed WARC into records.
type reader struct {
	in    *bufio.Reader
	block block
}

// A block reads a record's content, and remembers whether the file let it down.
type block struct {
	in   io.Reader
	left int64
	err  error
}

func (b *block) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	n, err := b.in.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	if errors.Is(err, io.EOF) {
		if b.left == 0 {
			return n, nil
		}
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		b.err = err
	}
	return n, err
}

// next returns the fields of the next record, whose content is then in r.block, or io.EOF.
func (r *reader) next() (http.Header, error) {
	if _, err := io.Copy(io.Discard, &r.block); err != nil {
		return nil, err
	}
	version, fields, err := readHead(r.in, "WARC/")
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(version, "WARC/1.") && !strings.HasPrefix(version, "WARC/0.") {
		return nil, fmt.Errorf("unknown version %.20q", version)
	}
	length, err := strconv.ParseUint(fields.Get("Content-Length"), 10, 63)
	if err != nil {
		return nil, errors.New("it has no valid Content-Length")
	}
	r.block = block{in: r.in, left: int64(length)}
	return fields, nil
}

// readHead reads a first line with the given start, and fields up to an empty line. It returns io.EOF if only
// line ends are left.
func readHead(in *bufio.Reader, start string) (first string, fields http.Header, err error) {
	for {
		next, err := in.Peek(1)
		if err != nil {
			return "", nil, err
		}
		if next[0] != '\r' && next[0] != '\n' {
			break
		}
		_, _ = in.Discard(1) // it is buffered
	}
	if next, _ := in.Peek(len(start)); string(next) != start {
		return "", nil, fmt.Errorf("it starts with %q, not %q", next, start)
	}
	var head []byte
	for !bytes.HasSuffix(head, []byte("\n\r\n")) && !bytes.HasSuffix(head, []byte("\n\n")) {
		line, err := in.ReadSlice('\n')
		switch head = append(head, line...); {
		case len(head) > maxHead:
			return "", nil, fmt.Errorf("its header has more than %d bytes", maxHead)
		case errors.Is(err, io.EOF):
			return "", nil, io.ErrUnexpectedEOF
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return "", nil, err
		}
	}
	line, rest, _ := bytes.Cut(head, []byte("\n"))
	mime, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(rest))).ReadMIMEHeader()
	return string(bytes.TrimSpace(line)), http.Header(mime), err
}

// readResponse parses a recorded HTTP response. Unlike [http.ReadResponse] it takes any protocol version,
// and lets the record decide the body's length.
func readResponse(content io.Reader) (status int, header http.Header, body io.Reader, err error) {
	in := bufio.NewReader(content)
	for status < http.StatusOK { // interim responses are recorded too
		var first string
		if first, header, err = readHead(in, "HTTP/"); err != nil {
			return 0, nil, nil, err
		}
		if _, err := fmt.Sscanf(first, "%s %d", new(string), &status); err != nil || status < 100 || status > 999 {
			return 0, nil, nil, fmt.Errorf("bad status line %.40q", first)
		}
	}
	body = in
	if strings.EqualFold(header.Get("Transfer-Encoding"), "chunked") {
		body = httputil.NewChunkedReader(in)
	}
	header.Del("Transfer-Encoding")
	return status, header, body, nil
}
