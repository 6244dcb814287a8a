package embedded_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"trawl/internal/embedded"
	"trawl/internal/store"
)

const batch = 16

// checkCrawl checks a store that crawlPages wrote to until something went wrong: the pages that it reported as done
// are there, no record is ahead of its data, and the tally and the index agree with the records.
func checkCrawl(t *testing.T, s store.Store, done []int) {
	t.Helper()
	ctx := t.Context()
	var counts store.Counts
	states := map[string]store.State{}
	for r, err := range s.Scan(ctx, run, false) {
		must(t, err)
		counts.Add(r.State, 1)
		states[r.URL] = r.State
		var n int
		_, err = fmt.Sscanf(r.URL[strings.LastIndex(r.URL, "-")+1:], "%d", &n)
		must(t, err)
		if data, err := s.Blob(ctx, crawl, r.ID.String()); r.State >= store.Crawled && !bytes.Equal(data, body(n)) {
			t.Fatalf("%s is %s without its body: %v", r.URL, r.State, err)
		}
		if rows, err := s.PageRows(ctx, crawl, schema, 1, r.URL); r.State == store.Processed && len(rows) != 1 {
			t.Fatalf("%s is processed with rows %v, %v", r.URL, rows, err)
		}
	}
	for _, n := range done {
		if state := states[pageURL(n)]; state != store.Processed {
			t.Fatalf("page %d was done, and is now %s", n, state)
		}
	}
	var open int64
	for _, err := range s.Scan(ctx, run, true) {
		must(t, err)
		open++
	}
	if tally, err := s.Tally(ctx, run); err != nil || tally.Counts != counts || open != counts.Open() {
		t.Fatalf("the tally is %v (%v) with %d open, and the records are %v", tally, err, open, counts)
	}
}

// crawlInParallel has three writers crawl until they have each done so many batches, or fail.
func crawlInParallel(t *testing.T, s store.Store, batches int, finished func(page int)) (errs [3]error) {
	var wg sync.WaitGroup
	for w := range errs {
		wg.Go(func() {
			for i := 0; i < batches && errs[w] == nil; i++ {
				from := (i*len(errs) + w) * batch
				if errs[w] = crawlPages(t.Context(), s, from, batch); errs[w] == nil {
					finished(from + batch - 1)
				}
			}
		})
	}
	wg.Wait()
	return errs
}

func TestPowerLoss(t *testing.T) {
	embedded.ShrinkMemTables(t)
	mem := vfs.NewCrashableMem()
	type crash struct {
		fs   *vfs.MemFS
		done []int
	}
	var (
		mu      sync.Mutex
		done    []int
		crashes []crash
		ops     int
		random  = rand.New(rand.NewPCG(1, 2))
	)
	cutPower := errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			if ops++; ops%13 == 0 {
				clone := mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * (len(crashes) % 3), RNG: random})
				crashes = append(crashes, crash{clone, done})
			}
		}
		return nil
	})
	s := open(t, embedded.Config{Dir: "/data", FS: errorfs.Wrap(mem, cutPower)})
	errs := crawlInParallel(t, s, 6, func(page int) {
		mu.Lock()
		defer mu.Unlock()
		done = append(done, page)
	})
	must(t, errors.Join(errors.Join(errs[:]...), s.Close()))
	t.Log(len(crashes), "crashes")
	for _, c := range crashes {
		s := open(t, embedded.Config{Dir: "/data", FS: c.fs})
		checkCrawl(t, s, c.done)
		must(t, s.Close())
	}
}

// TestPowerLossWhileOpening cuts the power at every write of an Open, which starts a new manifest.
func TestPowerLossWhileOpening(t *testing.T) {
	embedded.ShrinkMemTables(t)
	mem := vfs.NewCrashableMem()
	s := open(t, embedded.Config{Dir: "/data", FS: mem})
	must(t, errors.Join(crawlPages(t.Context(), s, 0, 1), s.Close()))

	var mu sync.Mutex
	var crashes []*vfs.MemFS
	random := rand.New(rand.NewPCG(1, 2))
	cutPower := errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		for i := 0; i < 4 && op.Kind.ReadOrWrite() == errorfs.OpIsWrite; i++ {
			crashes = append(crashes, mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: random}))
		}
		return nil
	})
	must(t, open(t, embedded.Config{Dir: "/data", FS: errorfs.Wrap(mem, cutPower)}).Close())
	for _, fs := range crashes {
		s := open(t, embedded.Config{Dir: "/data", FS: fs})
		checkCrawl(t, s, []int{0})
		must(t, s.Close())
	}
}

// TestFullDisk fills the disk at one write after another, from the first of Open to the last of Close.
func TestFullDisk(t *testing.T) {
	embedded.ShrinkMemTables(t)
	for room := int64(0); ; room += 1 + room/12 {
		mem := vfs.NewMem()
		var writes atomic.Int64
		fill := errorfs.InjectorFunc(func(op errorfs.Op) error {
			takesRoom := op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose && op.Kind != errorfs.OpRemove
			if takesRoom && writes.Add(1) > room {
				return &fs.PathError{Op: "write", Path: op.Path, Err: syscall.ENOSPC}
			}
			return nil
		})
		done, err := crawlUntilFull(t, errorfs.Wrap(mem, fill))
		if err == nil {
			t.Log("a whole run takes", writes.Load(), "writes")
			return
		}
		if !errors.Is(err, syscall.ENOSPC) || !strings.HasPrefix(err.Error(), "the disk that holds /data is full: make room") {
			t.Fatalf("with room for %d writes: %v", room, err)
		}
		s := open(t, embedded.Config{Dir: "/data", FS: mem})
		checkCrawl(t, s, done)
		must(t, crawlPages(t.Context(), s, 0, 1))
		must(t, s.Close())
	}
}

func crawlUntilFull(t *testing.T, fsys vfs.FS) (done []int, err error) {
	fatal := make(chan error, 1)
	s, err := embedded.Open(embedded.Config{Dir: "/data", FS: fsys, OnFatal: func(err error) { fatal <- err }})
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	errs := crawlInParallel(t, s, 6, func(page int) {
		mu.Lock()
		defer mu.Unlock()
		done = append(done, page)
	})
	if errors.Join(errs[:]...) != nil {
		told := <-fatal
		for _, err := range errs {
			if err != nil && !errors.Is(err, told) {
				t.Fatalf("a writer got %q, and OnFatal %q", err, told)
			}
		}
	}
	return done, s.Close()
}

func folderSize(t *testing.T, dir string) (size int64) {
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	return size
}

func TestDeletingFreesDisk(t *testing.T) {
	const pages = 1000
	ctx, c := t.Context(), embedded.Config{Dir: t.TempDir()}
	session := func(work func(s store.Store) error) int64 {
		s := open(t, c)
		must(t, errors.Join(work(s), s.Close()))
		return folderSize(t, c.Dir)
	}
	full := session(func(s store.Store) error { return crawlPages(ctx, s, 0, pages) })
	if bodies := int64(pages * len(body(0))); full > bodies*11/10 {
		t.Errorf("%d bytes of bodies take %d", bodies, full)
	}
	// Each session deletes too little to be worth a rewrite.
	var half int64
	for from := 0; from < pages; from += pages / 10 {
		half = session(func(s store.Store) error {
			var keys []string
			for n := from; n < from+pages/10; n += 2 {
				keys = append(keys, run.ID(pageURL(n)).String())
			}
			return s.DeleteBlobs(ctx, crawl, keys)
		})
	}
	if half > full*6/10 {
		t.Errorf("with half of the bodies deleted, %d of %d bytes are left", half, full)
	}
	if none := session(func(s store.Store) error { return s.Drop(ctx, crawl) }); none > full/100 {
		t.Errorf("after Drop, %d of %d bytes are left", none, full)
	}
}
