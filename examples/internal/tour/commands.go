package tour

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// Trawl runs a trawl command, which has to succeed.
func (t *Tour) Trawl(args ...string) {
	if cmd := t.startTrawl(args); cmd != nil {
		t.fail("trawl "+args[0], cmd.Wait())
	}
}

// TrawlUntil runs a trawl command that does not end by itself, and stops it as Ctrl-C would once enough is closed.
func (t *Tour) TrawlUntil(enough <-chan struct{}, args ...string) {
	cmd := t.startTrawl(args)
	if cmd == nil {
		return
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		t.fail("trawl "+args[0], cmp.Or(err, errors.New("it ended by itself")))
	case <-enough:
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows has no such signal, and a kill loses nothing either
			_ = cmd.Process.Kill()
		}
		const interrupted = 130
		if err := <-ended; runtime.GOOS != "windows" && cmd.ProcessState.ExitCode() != interrupted {
			t.fail("trawl "+args[0], err)
		}
	}
}

// Consumer builds the program in a package of this module, and runs it.
func (t *Tour) Consumer(pkg string, args ...string) {
	if t.err != nil {
		return
	}
	name := path.Base(pkg)
	program := filepath.Join(t.dir, name+".exe") // Windows needs the ending, and no other system minds it
	build := exec.CommandContext(t.ctx, "go", "build", raceFlag(), "-buildvcs=false", "-o", program, pkg)
	if out, err := build.CombinedOutput(); err != nil {
		t.fail("go build, which must run inside trawl's source folder", fmt.Errorf("%w\n%s", err, out))
		return
	}
	defer os.Remove(program)
	if cmd := t.start(name, program, args); cmd != nil {
		t.fail(name, cmd.Wait())
	}
}

// raceFlag builds a consumer as this program was built, which finds its packages compiled already.
func raceFlag() string {
	info, ok := debug.ReadBuildInfo()
	return fmt.Sprint("-race=", ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}))
}

func (t *Tour) startTrawl(args []string) *exec.Cmd {
	self, err := os.Executable()
	t.fail("find this program", err)
	return t.start("trawl", self, args)
}

// start returns nil if the tour has failed.
func (t *Tour) start(name, program string, args []string) *exec.Cmd {
	if t.err != nil {
		return nil
	}
	fmt.Fprintln(t.out, "\n$", name, quoted(args))
	cmd := exec.CommandContext(t.ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.dir, t.out, t.out
	cmd.Env = slices.Concat(os.Environ(), t.env, []string{asTrawl + "=1"})
	if t.fail(name, cmd.Start()); t.err != nil {
		return nil
	}
	return cmd
}

func (t *Tour) fail(step string, err error) {
	if t.err == nil && err != nil {
		t.err = fmt.Errorf("%s: %w", step, err)
	}
}

// quoted writes arguments as they would be typed.
func quoted(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if strings.ContainsAny(word, " ?&*") {
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
}
