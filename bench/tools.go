//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	scrapyRelease = "scrapy==2.19.0"
	pywbRelease   = "pywb==2.10.0" // brings warcio
	collyModule   = "bench/peers/colly"
)

func cacheDir(name string) string { return filepath.Join(must(os.UserCacheDir()), "trawl", name) }

// build returns the program of a Go package, which it builds once in a session, without cgo as a release is.
func (t *trial) build(module, pkg string) string {
	if t.built[pkg] == "" {
		program := filepath.Join(tempDir(&t.undo), "program")
		t.output("env", "CGO_ENABLED=0", "go", "build", "-C", module, "-buildvcs=false", "-o", program, pkg)
		t.built[pkg] = program
	}
	return t.built[pkg]
}

// python returns the bin folder of a virtual environment that holds a release.
func (t *trial) python(release string) string {
	venv := filepath.Join(cacheDir("bench"), release)
	if _, err := os.Stat(venv + "/complete"); err != nil {
		t.output("python3", "-m", "venv", venv)
		t.output(venv+"/bin/pip", "install", "--quiet", release)
		check(os.WriteFile(venv+"/complete", nil, 0o600))
	}
	return venv + "/bin/"
}

// servers are the Kafka and Cassandra of scripts/cluster.
type servers struct {
	kafka, cassandra string
	pids             []int
}

// needServers starts the servers for the session, unless they run already.
func (t *trial) needServers() *servers {
	if t.servers != nil {
		return t.servers
	}
	if t.command("scripts/cluster", "status").Run() != nil {
		t.output("scripts/cluster", "up")
		t.undo.add(func() { tidy("scripts/cluster", "down") })
	}
	env := map[string]string{}
	for word := range strings.FieldsSeq(t.output("scripts/cluster", "env")) {
		name, value, _ := strings.Cut(word, "=")
		env[name] = value
	}
	s := &servers{kafka: env["TRAWL_TEST_KAFKA"], cassandra: env["TRAWL_TEST_CASSANDRA"]}
	for _, file := range must(filepath.Glob(cmp.Or(os.Getenv("TRAWL_CLUSTER_DIR"), cacheDir("cluster")) + "/*/pid")) {
		s.pids = append(s.pids, must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(file)))))))
	}
	t.servers = s
	return s
}

// tidy runs a command that clears up, even after an interrupt.
func tidy(name string, args ...string) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	if out, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
}
