package warc

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"trawl/internal/coding"
)

// Check fails with ErrFormat unless file begins as a WARC does. It returns a reader of the whole file.
func Check(file io.Reader) (io.Reader, error) {
	var read bytes.Buffer
	plain, err := coding.Gunzip(io.TeeReader(file, &read), math.MaxInt64-1)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFormat, err)
	}
	defer plain.Close()
	start := make([]byte, 64)
	n, _ := io.ReadFull(plain, start) // a short file is judged by what it has
	if !bytes.HasPrefix(bytes.TrimLeft(start[:n], "\r\n"), []byte("WARC/")) {
		return nil, fmt.Errorf("%w: it starts with %.16q", ErrFormat, start[:n])
	}
	return io.MultiReader(&read, file), nil
}
