// Package corpustest finds the public test data that tests built with the tag
// "corpus" read.
package corpustest

import (
	"os"
	"path/filepath"
	"testing"
)

// Read returns a file under the folder that TRAWL_CORPUS names.
func Read(t *testing.T, name string) []byte {
	t.Helper()
	dir := os.Getenv("TRAWL_CORPUS")
	if dir == "" {
		t.Fatal("set TRAWL_CORPUS to the folder of public test data")
	}
	data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(name)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
