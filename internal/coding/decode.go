// Package coding turns a body as it came off the wire into text: it undoes
// content codings, within a limit, and character encodings.
package coding

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// AcceptEncoding is the Accept-Encoding value that offers what Decode can undo.
const AcceptEncoding = "gzip, deflate, br, zstd"

// maxLayers is one more than a server and a careless proxy apply between them.
const maxLayers = 3

var (
	// ErrTooLarge reports a body that decodes to more than its limit.
	ErrTooLarge = errors.New("decoded body is too large")
	// ErrUnsupported reports a content coding that was not offered.
	ErrUnsupported = errors.New("unsupported content coding")
)

// Decode returns a reader of body with the header's content codings undone.
// It fails with ErrTooLarge once any layer gives more than limit bytes.
// Closing it frees the decoders for reuse, and does not close body.
func Decode(header http.Header, body io.Reader, limit int64) (io.ReadCloser, error) {
	codings, err := codingsOf(header)
	if err != nil {
		return nil, err
	}
	if len(codings) == 0 {
		return &decoder{Reader: &capped{r: body, limit: limit}}, nil
	}
	return undo(codings, body, limit)
}

// Gunzip is Decode for a file that may be gzipped, whatever its name and
// headers say: a body without gzip's magic number passes unchanged.
func Gunzip(body io.Reader, limit int64) (io.ReadCloser, error) {
	return undo([]opener{openGzip}, body, limit)
}

// Bytes is Decode for a body in memory. With no coding it returns body itself.
func Bytes(header http.Header, body []byte, limit int64) ([]byte, error) {
	codings, err := codingsOf(header)
	if err != nil {
		return nil, err
	}
	if len(codings) == 0 && int64(len(body)) <= limit {
		return body, nil
	}
	r, err := Decode(header, bytes.NewReader(body), limit)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	const usualRatio = 5
	out := bytes.NewBuffer(make([]byte, 0, min(usualRatio*int64(len(body)), limit)+bytes.MinRead))
	if _, err := out.ReadFrom(r); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// codingsOf lists the codings in the order in which they were applied.
func codingsOf(header http.Header) ([]opener, error) {
	var codings []opener
	for _, value := range header["Content-Encoding"] {
		for name := range strings.SplitSeq(value, ",") {
			name = strings.ToLower(strings.TrimSpace(name))
			if open, ok := openers[name]; ok {
				codings = append(codings, open)
			} else if !changesNothing(name) {
				return nil, fmt.Errorf("%w %.40q", ErrUnsupported, name)
			}
		}
	}
	if len(codings) > maxLayers {
		return nil, fmt.Errorf("%w: more than %d layers", ErrUnsupported, maxLayers)
	}
	return codings, nil
}

// changesNothing knows the values that servers send with a plain body,
// including a charset put in the wrong header.
func changesNothing(name string) bool {
	switch name {
	case "", "identity", "none", "binary", "7bit", "8bit", "text", "plain", "chunked", "aws-chunked":
		return true
	}
	enc, _ := charset.Lookup(name)
	return enc != nil
}

func undo(codings []opener, body io.Reader, limit int64) (io.ReadCloser, error) {
	d := &decoder{Reader: body}
	for _, open := range slices.Backward(codings) {
		src := bufio.NewReader(d.Reader)
		layer := io.Reader(src)
		// An empty body, as a redirect has, is empty in every coding.
		_, err := src.Peek(1)
		if err == nil {
			layer, err = open(d, src)
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
		if err != nil {
			return nil, errors.Join(err, d.Close())
		}
		d.Reader = &capped{r: layer, limit: limit}
	}
	return d, nil
}

// decoder reads the innermost layer, and remembers what to release.
type decoder struct {
	io.Reader
	release []func()
}

func (d *decoder) Close() error {
	for _, release := range d.release {
		release()
	}
	*d = decoder{Reader: http.NoBody}
	return nil
}

// capped fails, where io.LimitReader would end as if the body were whole.
type capped struct {
	r           io.Reader
	read, limit int64
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.read += int64(n); c.read > c.limit {
		return 0, fmt.Errorf("%w: over %d bytes", ErrTooLarge, c.limit)
	}
	return n, err
}
