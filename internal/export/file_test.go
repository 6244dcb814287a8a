package export

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func put(text string, then error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, then)
	}
}

func TestAFileIsReplacedOnlyWhenComplete(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "out.csv"), filepath.Join(dir, "link.csv")
	holds := func(want string) {
		t.Helper()
		got, err := os.ReadFile(path)
		if all, _ := os.ReadDir(dir); err != nil || string(got) != want || len(all) != 2 {
			t.Errorf("the file holds %q (%v), want %q; the folder holds %v", got, err, want, all)
		}
	}
	check(t, ToFile(path, put("first", nil)))
	check(t, os.Chmod(path, 0o640))
	check(t, os.Symlink(path, link))

	if err := ToFile(path, put("half", io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	holds("first")
	check(t, ToFile(link, put("", nil)))
	holds("")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o640 {
		t.Errorf("the file is now %v, %v", info, err)
	}
}

func TestAPlaceThatTakesNoFileIsRefusedAtOnce(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "no", "such.csv")} {
		if ToFile(path, nil) == nil {
			t.Errorf("%s was taken", path)
		}
	}
}
