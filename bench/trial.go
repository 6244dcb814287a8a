//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// patience bounds a case, far above what the longest needs.
const patience = 30 * time.Minute

// A session is what the cases of one invocation share.
type session struct {
	scale float64
	runs  int
	undo  undo

	built     map[string]string // programs, by package
	servers   *servers
	baselines map[mode]baseline
}

// A trial is a running case. As in a test, a failed check ends it at once.
type trial struct {
	*session
	benchmark
	ctx     context.Context
	dir     string
	cleanup undo
}

type failure struct{ error }

func (s *session) try(ctx context.Context, b benchmark) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t := &trial{session: s, benchmark: b, ctx: ctx}
	defer func() {
		r := recover()
		t.cleanup.run()
		if f, ok := r.(failure); ok {
			err = f.error
		} else if r != nil {
			panic(r)
		}
	}()
	t.dir = tempDir(&t.cleanup)
	b.run(t)
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

// undo is a list of things to do at the end, last first.
type undo []func()

func (u *undo) add(f func()) { *u = append(*u, f) }

func (u *undo) run() {
	for _, f := range slices.Backward(*u) {
		f()
	}
}

func tempDir(u *undo) string {
	dir := must(os.MkdirTemp("", "trawl-bench-"))
	u.add(func() { os.RemoveAll(dir) })
	return dir
}

// scaled returns a size under the -scale flag.
func (t *trial) scaled(n int) int { return max(2, int(float64(n)*t.scale)) }

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

// write formats a file in the case's folder, and returns its path.
func (t *trial) write(name, format string, args ...any) string {
	check(os.WriteFile(t.path(name), fmt.Appendf(nil, format, args...), 0o600))
	return t.path(name)
}

func (t *trial) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
		check(t.ctx.Err())
	}
}

// await asks ever more rarely, so that it costs little and still ends within 2% of the moment.
func (t *trial) await(holds func() bool) {
	for started := time.Now(); !holds(); {
		t.sleep(max(5*time.Millisecond, time.Since(started)/50))
	}
}
