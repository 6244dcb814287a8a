package chaos

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"trawl/internal/trawltest"
	"trawl/internal/wiring"
	"trawl/services/api"
)

// A folder is a crawl of an endless site by trawl crawl, with an embedded store.
type folder struct {
	*trawltest.Trawl
	t    *testing.T
	site *site
	data string
}

func newFolder(t *testing.T, data string) folder {
	f := folder{trawltest.Embedded(t), t, serveSite(t, shape{pages: endless, chains: 13, rate: 10}), data}
	f.Write("spec.yaml", f.site.spec())
	return f
}

func (f folder) crawl() *trawltest.Process { return f.Start("crawl", "spec.yaml", "--data", f.data) }

// awaitRequests waits until a process has made n more requests.
func (f folder) awaitRequests(p *trawltest.Process, n int) {
	f.t.Helper()
	n += f.site.requests()
	trawltest.Eventually(f.t, "requests", func() bool {
		select {
		case <-p.Done():
			f.t.Fatalf("trawl crawl ended by itself:\n%s", p.Stderr())
		default:
		}
		return f.site.requests() >= n
	})
}

func (f folder) finish() {
	f.t.Helper()
	f.site.end()
	if r := f.crawl().Wait(); !strings.Contains(r.Stderr, "iteration 1 finished") {
		f.t.Fatalf("the last run ended with status %d:\n%s", r.Status, r.Stderr)
	}
	system, err := wiring.Open(f.t.Context(), wiring.Config{Data: f.data, Log: quiet})
	must(f.t, err)
	defer system.Close()
	judge(f.t, system.Client, f.site, licence{unseen: connections})
}

// judge compares a crawl by real processes with a simulated one that had no faults.
func judge(t *testing.T, c *api.Client, s *site, l licence) {
	t.Helper()
	got := readResult(t, c, s)
	repeats := s.checkLog(t, got, l)
	want, _ := faultFree(t, s.shape)
	got.mustEqual(t, want.result)
	t.Logf("%s; %d requests repeated", got.counts, repeats)
}

func killEmbedded(t *testing.T) {
	f, random := newFolder(t, t.TempDir()), newRandom(t)
	for range size(5, 100) {
		p := f.crawl()
		if random.IntN(4) > 0 { // the others die while starting
			f.awaitRequests(p, 1+random.IntN(20))
		}
		time.Sleep(upTo(random, 200*time.Millisecond))
		now := time.Now()
		if r := p.Stop(os.Kill); r.Status != -1 {
			t.Fatalf("trawl crawl ended by itself:\n%s", r.Stderr)
		}
		f.site.noteFault(now)
	}
	f.finish()
}

// fillDisk takes all the room on a small file system under a running crawl.
func fillDisk(t *testing.T) {
	const room = 32 << 20
	disk := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "mount", "-t", "tmpfs", "-o", "size=32m", "trawl-chaos", disk).CombinedOutput(); err != nil {
		t.Fatalf("this trial mounts a tmpfs, which takes root on Linux: %v: %s", err, out)
	}
	t.Cleanup(func() { must(t, exec.Command("umount", disk).Run()) }) //nolint:noctx // the test's context has ended

	f, random, ballast := newFolder(t, filepath.Join(disk, "data")), newRandom(t), filepath.Join(disk, "ballast")
	refuses := func(p *trawltest.Process) {
		t.Helper()
		if r := p.Wait(); r.Status != 1 || !strings.Contains(r.Stderr, "is full: make room") || strings.Count(r.Stderr, "is full") > 1 {
			t.Errorf("on a full disk, trawl crawl ended with status %d and said:\n%s", r.Status, r.Stderr)
		}
	}
	for range 5 {
		p := f.crawl()
		f.awaitRequests(p, 1+random.IntN(40))
		now := time.Now()
		if err := os.WriteFile(ballast, bytes.Repeat([]byte{1}, room), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
		refuses(p)
		refuses(f.crawl())
		f.site.noteFault(now)
		must(t, os.Remove(ballast))
	}
	f.finish()
}
