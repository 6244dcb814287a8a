//go:build linux

// Bench times the trawl binary beside its peers, and prints a Markdown table. Run it with scripts/bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
)

type mode string

const (
	embedded mode = "embedded"
	cluster  mode = "cluster"
)

// A benchmark is one case in one mode.
type benchmark struct {
	name    string
	mode    mode
	seconds int // roughly, on two quiet cores
	run     func(*trial)
	about   string
}

func (b benchmark) String() string { return b.name + "/" + string(b.mode) }

// long is the length from which a case runs only when it is asked for.
const long = 120

func main() {
	s := &session{built: map[string]string{}, baselines: map[mode]baseline{}}
	flag.Float64Var(&s.scale, "scale", 1, "multiply the cases' sizes by this; below 1, the test web is one site")
	flag.IntVar(&s.runs, "runs", 3, "take the median of this many runs, where a case repeats")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: scripts/bench [FLAGS] [list | all | embedded | cluster | CASE | CASE/MODE]...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.Arg(0) == "list" {
		list()
		return
	}
	chosen, err := choose(flag.Args())
	if err == nil && (s.scale <= 0 || s.scale > 10 || s.runs < 1) {
		err = errors.New("-scale is above 0 and at most 10, and -runs at least 1")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if !s.runAll(chosen) {
		os.Exit(1)
	}
}

func list() {
	for _, b := range benchmarks {
		mark := " "
		if b.seconds >= long {
			mark = "*"
		}
		fmt.Printf("%-21s %4d s %s %s\n", b, b.seconds, mark, b.about)
	}
	fmt.Println("\n* runs only when named, or with all")
}

func choose(names []string) (chosen []benchmark, _ error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(benchmarks), func(b benchmark) bool { return b.seconds >= long }), nil
	}
	for _, name := range names {
		before := len(chosen)
		for _, b := range benchmarks {
			if name == "all" || name == b.name || name == b.String() || name == string(b.mode) && b.seconds < long {
				chosen = append(chosen, b)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("there is no case %q: see scripts/bench list", name)
		}
	}
	return chosen, nil
}

// runAll reports whether every case passed its checks.
func (s *session) runAll(chosen []benchmark) bool {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	defer s.undo.run()
	load, _ := os.ReadFile("/proc/loadavg") // only for the heading
	fmt.Printf("%d cores, load %.4s at the start, scale %g.\n\n%s\n", runtime.NumCPU(), load, s.scale, heading)
	passed := true
	for _, b := range chosen {
		if ctx.Err() != nil {
			return false
		}
		started := time.Now()
		if err := s.try(ctx, b); err != nil {
			fmt.Printf("| %s | %s | | | | | | FAILED |\n", b.name, b.mode)
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", b, err)
			passed = false
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", b, time.Since(started).Seconds())
	}
	return passed
}
