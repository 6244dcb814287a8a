package webtable

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"trawl/internal/pack"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// The columns of the contents family.
const (
	versionColumn = ""
	uploadColumn  = "upload" // names the chunks of a body that no version points to yet
)

// A Version is one fetch of a URL. The zero Version stands for none.
type Version struct {
	URL         weburl.URL // canonical
	Time        time.Time  // what the fetch's record holds in Fetched
	Iteration   int        // zero if not known
	Method      string     // empty for GET
	Status      int
	Header      http.Header
	NotModified bool // the server answered 304, and the rest is carried over from the version before
	Body        Body
	Rendered    Body // the DOM from a browser; zero if the page was not rendered

	life life
}

// life is how far keep.raw has come with a version's bodies. The numbers are stored.
type life int

const (
	live     life = iota
	expiring      // no new version may share them
	collected
)

// A Body describes stored bytes.
type Body struct {
	Hash   [sha256.Size]byte
	Size   int64     // as received
	Stored int64     // after compression
	Since  time.Time // when these bytes were fetched; before its version's time if the page was unchanged

	key      string
	chunks   int
	inBucket bool
}

// IsZero reports whether there is no body, as opposed to an empty one.
func (b Body) IsZero() bool { return b.Since.IsZero() }

// IsZero reports whether v stands for no version.
func (v Version) IsZero() bool { return v.Time.IsZero() }

// Collected reports whether keep.raw has taken the version's bodies.
func (v Version) Collected() bool { return v.life != live }

// Validators returns the values for If-None-Match and If-Modified-Since. They are empty unless
// the version could stand in for the page after a 304.
func (v Version) Validators() (etag, lastModified string) {
	if v.Status != http.StatusOK || v.Method != "" || v.Collected() {
		return "", ""
	}
	return v.Header.Get("Etag"), v.Header.Get("Last-Modified")
}

func (v Version) bodies() [2]Body { return [2]Body{v.Body, v.Rendered} }

func versionKey(row string, at time.Time) store.CellKey {
	return store.CellKey{Row: row, Family: spec.Contents, Column: versionColumn, Time: at}
}

func (v Version) cell(row string) store.Cell {
	w := make(pack.Writer, 0, 512)
	w.Int(int(v.life))
	w.Int(v.Iteration)
	w.Text(v.Method)
	w.Int(v.Status)
	w.Bool(v.NotModified)
	w.Int(len(v.Header))
	for _, name := range slices.Sorted(maps.Keys(v.Header)) {
		w.Text(name)
		w.Int(len(v.Header[name]))
		for _, value := range v.Header[name] {
			w.Text(value)
		}
	}
	v.Body.write(&w)
	v.Rendered.write(&w)
	return store.Cell{CellKey: versionKey(row, v.Time), Value: w}
}

func decodeVersion(c store.Cell) (Version, error) {
	if c.Time.IsZero() {
		return Version{}, nil
	}
	u, err := weburl.FromKey(c.Row)
	if err != nil {
		return Version{}, err
	}
	r := pack.NewReader(c.Value)
	v := Version{URL: u, Time: c.Time, life: life(r.Int()), Iteration: r.Int(), Method: r.Text(), Status: r.Int(), NotModified: r.Bool()}
	names := r.Len()
	v.Header = make(http.Header, names)
	for range names {
		name := r.Text()
		for range r.Len() {
			v.Header[name] = append(v.Header[name], r.Text())
		}
	}
	v.Body, v.Rendered = readBody(r), readBody(r)
	if err := r.Err(); err != nil {
		return Version{}, fmt.Errorf("version of %s: %w", u, err)
	}
	return v, nil
}

func (b Body) write(w *pack.Writer) {
	w.Time(b.Since)
	if b.IsZero() {
		return
	}
	w.Bytes(b.Hash[:])
	w.Int64(b.Size)
	w.Int64(b.Stored)
	w.Text(b.key)
	w.Int(b.chunks)
	w.Bool(b.inBucket)
}

func readBody(r *pack.Reader) Body {
	b := Body{Since: r.Time()}
	if b.IsZero() {
		return b
	}
	copy(b.Hash[:], r.Bytes())
	b.Size, b.Stored, b.key, b.chunks, b.inBucket = r.Int64(), r.Int64(), r.Text(), r.Int(), r.Bool()
	return b
}
