package embedded

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/store"
)

// A disk stands between Pebble and the file system, because Pebble answers a failed write with a panic or an
// endless retry. From the first failure on, a disk drops every change and tells Pebble that it worked. The folder
// stays as a crash would have left it, Pebble can be closed, and [Store.with] gives callers the error.
type disk struct {
	vfs.FS
	dir    string
	once   sync.Once
	failed chan struct{}
	cause  error // set before failed is closed
}

func newDisk(fsys vfs.FS, dir string) *disk {
	return &disk{FS: fsys, dir: dir, failed: make(chan struct{})}
}

func diskError(dir string, err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk that holds %s is full: make room, then run the same command to go on (%w)", dir, err)
	}
	return fmt.Errorf("the store in %s cannot use its disk: %w", dir, err)
}

type brokenError struct{ error }

func (e brokenError) Unwrap() []error { return []error{e.error, store.ErrBroken} }

func (d *disk) fail(err error) {
	d.once.Do(func() {
		d.cause = brokenError{diskError(d.dir, err)}
		close(d.failed)
	})
}

func (d *disk) err() error {
	select {
	case <-d.failed:
		return d.cause
	default:
		return nil
	}
}

// change runs op unless the disk has failed. It never returns an error.
func (d *disk) change(op func() error) error {
	if d.err() == nil {
		if err := op(); err != nil {
			d.fail(err)
		}
	}
	return nil
}

func (d *disk) writable(open func() (vfs.File, error)) (vfs.File, error) {
	f := &file{File: vfs.NewMemFile(nil), disk: d}
	return f, d.change(func() error {
		opened, err := open()
		if err == nil {
			f.File = opened
		}
		return err
	})
}

// orderMarker syncs the folder before a change to the file that names the current manifest. Pebble syncs it only
// afterwards, so a file system that reorders entries could keep a marker and lose its manifest.
func (d *disk) orderMarker(name string) {
	if strings.HasPrefix(d.PathBase(name), "marker.manifest.") {
		_ = d.change(func() error { return syncAndClose(d.FS.OpenDir(d.PathDir(name))) })
	}
}

func (d *disk) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	d.orderMarker(name)
	f, err := d.writable(func() (vfs.File, error) { return d.FS.Create(name, c) })
	if strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".blob") {
		f = &tableFile{f, bufio.NewWriterSize(f, 128<<10)}
	}
	return f, err
}

func (d *disk) ReuseForWrite(from, to string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return d.writable(func() (vfs.File, error) { return d.FS.ReuseForWrite(from, to, c) })
}

func (d *disk) OpenDir(name string) (vfs.File, error) {
	return d.writable(func() (vfs.File, error) { return d.FS.OpenDir(name) })
}

func (d *disk) MkdirAll(name string, perm fs.FileMode) error {
	return d.change(func() error { return d.FS.MkdirAll(name, perm) })
}

func (d *disk) Rename(from, to string) error {
	return d.change(func() error { return d.FS.Rename(from, to) })
}

// Remove passes on its errors, which Pebble survives: on Windows, a virus scanner may hold the file.
func (d *disk) Remove(name string) error {
	d.orderMarker(name)
	if d.err() != nil {
		return nil
	}
	return d.FS.Remove(name)
}

type file struct {
	vfs.File
	disk *disk
}

func (f *file) Write(p []byte) (int, error) {
	return len(p), f.disk.change(func() error {
		_, err := f.File.Write(p)
		return err
	})
}

func (f *file) Sync() error     { return f.disk.change(f.File.Sync) }
func (f *file) SyncData() error { return f.disk.change(f.File.SyncData) }

func (f *file) SyncTo(length int64) (full bool, err error) {
	err = f.disk.change(func() (err error) {
		full, err = f.File.SyncTo(length)
		return err
	})
	return full, err
}

// Preallocate does nothing: a log's share would be 18 MB, in a store that may hold ten pages.
func (f *file) Preallocate(int64, int64) error { return nil }

func (f *file) Close() error {
	if err := f.File.Close(); err != nil {
		f.disk.fail(err)
	}
	return nil
}

// A tableFile joins Pebble's 4 KB writes, which saves a tenth of the store's CPU time.
type tableFile struct {
	vfs.File
	w *bufio.Writer
}

func (f *tableFile) Write(p []byte) (int, error) { return f.w.Write(p) }
func (f *tableFile) Sync() error                 { return errors.Join(f.w.Flush(), f.File.Sync()) }
func (f *tableFile) SyncData() error             { return errors.Join(f.w.Flush(), f.File.SyncData()) }
func (f *tableFile) Close() error                { return errors.Join(f.w.Flush(), f.File.Close()) }

func (f *tableFile) SyncTo(length int64) (full bool, err error) {
	if err := f.w.Flush(); err != nil {
		return false, err
	}
	return f.File.SyncTo(length)
}
