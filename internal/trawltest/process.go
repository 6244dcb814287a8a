package trawltest

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait, far above what a loaded machine needs.
const patience = 4 * time.Minute

// A Process is a running trawl. It is killed when its test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// A Result is what a process left.
type Result struct {
	Stdout, Stderr string
	Status         int // -1 if a signal ended it
}

// Start starts a command.
func (tr *Trawl) Start(args ...string) *Process {
	tr.t.Helper()
	self, err := os.Executable()
	if err != nil {
		tr.t.Fatal(err)
	}
	p := &Process{t: tr.t, cmd: exec.CommandContext(tr.t.Context(), self, args...), done: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TRAWL_") })
	p.cmd.Env = slices.Concat(inherited, []string{asTrawl + "=1", "GORACE=atexit_sleep_ms=0"}, tr.Env)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = tr.Dir, &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		tr.t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // the status is read from ProcessState
	}()
	tr.t.Cleanup(func() {
		<-p.done
		if log := p.Stderr(); strings.Contains(log, "WARNING: DATA RACE") || strings.Contains(log, "\ngoroutine ") {
			tr.t.Errorf("trawl %s crashed or raced:\n%s", strings.Join(args, " "), log)
		}
	})
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stderr returns what the process has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop sends a signal and waits for the process to end.
func (p *Process) Stop(sig os.Signal) Result {
	p.t.Helper()
	p.Signal(sig)
	return p.Wait()
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatalf("trawl %s has not ended after %s:\n%s", strings.Join(p.cmd.Args[1:], " "), patience, p.Stderr())
	}
	return Result{p.stdout.String(), p.Stderr(), p.cmd.ProcessState.ExitCode()}
}

// Eventually waits for something that another process brings about, which fake time cannot reach.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline, wait := time.Now().Add(patience), 10*time.Millisecond; !holds(); wait = min(2*wait, 500*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(wait)
	}
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
