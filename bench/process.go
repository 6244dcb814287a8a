//go:build linux

package main

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// usage is what a piece of work cost.
type usage struct {
	wall, cpu time.Duration
	servers   time.Duration // CPU time of Kafka and Cassandra
	rss       int64         // peak, in bytes
}

// plus returns the cost of one thing after another.
func (u usage) plus(v usage) usage {
	return usage{u.wall + v.wall, u.cpu + v.cpu, u.servers + v.servers, max(u.rss, v.rss)}
}

func (u usage) rate(n int) float64 { return float64(n) / u.wall.Seconds() }

// median returns the run with the median wall time.
func median(runs []usage) usage {
	return slices.SortedFunc(slices.Values(runs), func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })[len(runs)/2]
}

// A process is killed when its case ends.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr string // files, so that nothing here runs while the process does
	done           chan struct{}
	usage          usage // once it is done
}

func (t *trial) command(name string, args ...string) *exec.Cmd {
	return exec.CommandContext(t.ctx, name, args...)
}

func (t *trial) start(cmd *exec.Cmd) *process {
	stdout, stderr := must(os.CreateTemp(t.dir, "stdout")), must(os.CreateTemp(t.dir, "stderr"))
	defer stdout.Close()
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	p := &process{cmd: cmd, stdout: stdout.Name(), stderr: stderr.Name(), done: make(chan struct{})}

	// Linux starts a child's peak memory at its parent's, so ours is reset first.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))

	started := time.Now()
	check(cmd.Start())
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // the status is read from ProcessState
		state := cmd.ProcessState
		p.usage = usage{wall: time.Since(started), cpu: state.UserTime() + state.SystemTime(), rss: int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10} //nolint:unconvert // 32 bits on some machines
	}()
	t.cleanup.add(func() { p.stop(os.Kill) })
	return p
}

// output runs a program that has to succeed.
func (t *trial) output(name string, args ...string) string {
	return t.start(t.command(name, args...)).wait().output()
}

// wait waits for an exit with status 0.
func (p *process) wait() *process {
	<-p.done
	if !p.cmd.ProcessState.Success() {
		p.fail()
	}
	return p
}

func (p *process) fail() {
	log := append(must(os.ReadFile(p.stdout)), must(os.ReadFile(p.stderr))...)
	expect(false, "%.300s: %s\n%s", p.cmd, p.cmd.ProcessState, log[max(0, len(log)-3000):])
}

// expectRunning fails the case if the process has ended.
func (p *process) expectRunning() {
	select {
	case <-p.done:
		p.fail()
	default:
	}
}

func (p *process) stop(sig os.Signal) {
	_ = p.cmd.Process.Signal(sig) // it may have ended
	<-p.done
}

func (p *process) output() string { return string(must(os.ReadFile(p.stdout))) }

func procFile(pid int, name string) []byte {
	return must(os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name))
}

// cpuTime returns what a running process has used so far.
func cpuTime(pid int) time.Duration {
	const tick, utime, stime = 10 * time.Millisecond, 11, 12 // see proc_pid_stat(5); counted from after the name
	stat := procFile(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	return time.Duration(must(strconv.Atoi(fields[utime]))+must(strconv.Atoi(fields[stime]))) * tick
}

func peakRSS(pid int) int64 {
	_, rest, _ := strings.Cut(string(procFile(pid, "status")), "VmHWM:")
	return must(strconv.ParseInt(strings.Fields(rest)[0], 10, 64)) << 10
}
