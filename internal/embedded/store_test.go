package embedded_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/embedded"
	"trawl/internal/store"
	"trawl/internal/storetest"
)

var update = flag.Bool("update", false, "write the fixture of the present format afresh")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, c embedded.Config) *embedded.Store {
	t.Helper()
	s, err := embedded.Open(c)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, embedded.Config{Dir: "data", FS: vfs.NewMem()}) })
}

func TestFixture(t *testing.T) {
	const fixture = "testdata/format-1"
	if *update {
		must(t, os.RemoveAll(fixture))
		s := open(t, embedded.Config{Dir: fixture})
		storetest.WriteFixture(t, s)
		must(t, s.Close())
		must(t, open(t, embedded.Config{Dir: fixture}).Close()) // moves the log into tables
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixture)))
	storetest.CheckFixture(t, open(t, embedded.Config{Dir: dir}))
}

func TestFolderIsPrivateAndLocked(t *testing.T) {
	c := embedded.Config{Dir: filepath.Join(t.TempDir(), "new", "data")}
	s := open(t, c)
	if info, err := os.Stat(c.Dir); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info.Mode(), err)
	}
	if _, err := embedded.Open(c); !errors.Is(err, store.ErrLocked) {
		t.Errorf("a second Open gave %v", err)
	}
	must(t, s.Close())
	if _, err := s.Tally(t.Context(), store.Run{}); err == nil {
		t.Error("a closed store answered")
	}
	open(t, c)
}

func TestFolderThatIsNotOurs(t *testing.T) {
	for name, want := range map[string]string{"notes.txt": "holds other files", "pebble": "holds other files", "trawl-format-2": store.ErrTooNew.Error(), "lost+found": ""} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		if want == "" {
			open(t, embedded.Config{Dir: dir})
			continue
		}
		if _, err := embedded.Open(embedded.Config{Dir: dir}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: got %v, want %q", name, err, want)
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("with %s: the folder now holds %v", name, entries)
		}
	}
}
