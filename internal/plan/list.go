package plan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"

	"trawl/internal/store"
	"trawl/internal/weburl"
)

// listBlob is how much of a list goes into one blob.
const listBlob = store.MaxBlob / 4

// A ListFile is a list of URLs that is ready to be stored.
type ListFile struct {
	blobs [][]byte
}

// Add appends a URL.
func (f *ListFile) Add(u weburl.URL) {
	if len(f.blobs) == 0 || len(f.blobs[len(f.blobs)-1]) > listBlob {
		f.blobs = append(f.blobs, nil)
	}
	last := &f.blobs[len(f.blobs)-1]
	*last = append(append(*last, u.String()...), '\n')
}

// List returns the name under which the file is stored, which follows from its content.
func (f *ListFile) List() store.List {
	if len(f.blobs) == 0 {
		return store.List{}
	}
	h := sha256.New()
	for _, b := range f.blobs {
		h.Write(b)
	}
	return store.List{Digest: hex.EncodeToString(h.Sum(nil)[:16]), Blobs: len(f.blobs)}
}

// Save stores the file.
func (f *ListFile) Save(ctx context.Context, s store.Webtable, c store.CrawlRef) error {
	for i, key := range ListKeys(f.List()) {
		if err := s.PutBlobs(ctx, c, []store.Blob{{Key: key, Data: slices.Clip(f.blobs[i])}}); err != nil {
			return err
		}
	}
	return nil
}

// ListKeys returns the keys of a list's blobs.
func ListKeys(l store.List) []string {
	keys := make([]string, l.Blobs)
	for i := range keys {
		keys[i] = fmt.Sprintf("list/%s/%d", l.Digest, i)
	}
	return keys
}

// ReadList yields the URLs of a stored list.
func ReadList(ctx context.Context, s store.Webtable, c store.CrawlRef, l store.List) iter.Seq2[weburl.URL, error] {
	return func(yield func(weburl.URL, error) bool) {
		for _, key := range ListKeys(l) {
			data, err := s.Blob(ctx, c, key)
			if err != nil {
				yield(weburl.URL{}, fmt.Errorf("read the list of URLs: %w", err))
				return
			}
			for line := range strings.FieldsSeq(string(data)) {
				if !yield(weburl.Stored(line), nil) {
					return
				}
			}
		}
	}
}
