package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/store"
)

// A store's folder holds Pebble's folder and an empty file whose name gives the format, which so appears whole or not at all.
const (
	pebbleDir    = "pebble"
	formatPrefix = "trawl-format-"
	formatFile   = formatPrefix + "1"
)

// litter is what a file system or a desktop leaves in a folder that its owner would call empty.
var litter = []string{"lost+found", ".DS_Store", "Thumbs.db", "desktop.ini", ".gitignore", ".gitkeep"}

// claimFolder checks or creates a store's folder, and locks it.
func claimFolder(fsys vfs.FS, dir string) (*pebble.Lock, error) {
	names, err := fsys.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot use %s as the data folder: %w", dir, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(litter, name) })
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, formatPrefix) && name != formatFile }):
		return nil, fmt.Errorf("the store in %s was %w: upgrade trawl, or choose another folder with --data", dir, store.ErrTooNew)
	case len(names) > 0 && !slices.Contains(names, formatFile):
		return nil, fmt.Errorf("%s holds other files and no trawl store: give --data a new or empty folder", dir)
	case !slices.Contains(names, pebbleDir):
		if err := createFolder(fsys, dir); err != nil {
			return nil, diskError(dir, err)
		}
	}
	lock, err := pebble.LockDirectory(fsys.PathJoin(dir, pebbleDir), fsys)
	if _, unwritable := errors.AsType[*fs.PathError](err); unwritable {
		return nil, diskError(dir, err)
	} else if err != nil {
		return nil, fmt.Errorf("the store in %s is %w: stop that one, or choose another folder with --data", dir, store.ErrLocked)
	}
	return lock, nil
}

func createFolder(fsys vfs.FS, dir string) error {
	const private = 0o700
	if err := fsys.MkdirAll(dir, private); err != nil {
		return err
	}
	if fsys == vfs.Default {
		// A volume that belongs to someone else may be written to all the same, and Pebble's folder is private anyway.
		if err := os.Chmod(dir, private); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if err := syncAndClose(fsys.Create(fsys.PathJoin(dir, formatFile), vfs.WriteCategoryUnspecified)); err != nil {
		return err
	}
	for _, parent := range []string{dir, fsys.PathDir(dir)} {
		if err := syncAndClose(fsys.OpenDir(parent)); err != nil {
			return err
		}
	}
	return fsys.MkdirAll(fsys.PathJoin(dir, pebbleDir), private)
}

func syncAndClose(f vfs.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
