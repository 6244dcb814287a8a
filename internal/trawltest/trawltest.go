// Package trawltest runs trawl as users do: as processes, on a folder or on the real servers.
//
// The process is the test binary itself, so it needs no build and runs under the race detector.
package trawltest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"trawl/internal/clustertest"
	"trawl/internal/control"
)

const asTrawl = "TRAWLTEST_MAIN"

// Main is for TestMain: it runs the tests, or trawl in a process that a test started.
func Main(m *testing.M, trawl func() int) {
	if os.Getenv(asTrawl) != "" {
		os.Exit(trawl())
	}
	os.Exit(m.Run())
}

// A Trawl is one installation: a working folder, and a store of its own.
type Trawl struct {
	t         testing.TB
	Dir       string
	Env       []string // added to the environment of each process
	Namespace string   // empty for an embedded store
}

// Embedded returns an installation whose store is in its folder.
func Embedded(t testing.TB) *Trawl { return &Trawl{t: t, Dir: t.TempDir()} }

// Cluster returns an installation in a new namespace of the servers that scripts/cluster runs.
func Cluster(t testing.TB) *Trawl {
	return ClusterAt(t, clustertest.Kafka(t), clustertest.Cassandra(t))
}

// ClusterAt returns an installation in a new namespace of these servers.
func ClusterAt(t testing.TB, kafka, cassandra []string) *Trawl {
	tr := &Trawl{t: t, Dir: t.TempDir(), Namespace: clustertest.Namespace(t)}
	tr.Env = []string{
		"TRAWL_KAFKA=" + strings.Join(kafka, ","), "TRAWL_CASSANDRA=" + strings.Join(cassandra, ","), "TRAWL_NAMESPACE=" + tr.Namespace,
	}
	return tr
}

// BothModes runs a test on a folder and on the servers.
func BothModes(t *testing.T, test func(*testing.T, *Trawl)) {
	t.Run("embedded", func(t *testing.T) { test(t, Embedded(t)) })
	t.Run("cluster", func(t *testing.T) { test(t, Cluster(t)) })
}

// For returns the same installation for a subtest.
func (tr *Trawl) For(t testing.TB) *Trawl {
	return &Trawl{t: t, Dir: tr.Dir, Env: slices.Clone(tr.Env), Namespace: tr.Namespace}
}

// Write puts a file in the working folder, and returns its name.
func (tr *Trawl) Write(name, content string) string {
	tr.t.Helper()
	if err := os.WriteFile(filepath.Join(tr.Dir, name), []byte(content), 0o600); err != nil {
		tr.t.Fatal(err)
	}
	return name
}

// Run runs a command to its end, whatever its exit status.
func (tr *Trawl) Run(args ...string) Result {
	tr.t.Helper()
	return tr.Start(args...).Wait()
}

// Must runs a command that has to succeed, and returns its standard output.
func (tr *Trawl) Must(args ...string) string {
	tr.t.Helper()
	return tr.Expect(0, args...).Stdout
}

// Expect runs a command that has to end with this exit status.
func (tr *Trawl) Expect(status int, args ...string) Result {
	tr.t.Helper()
	r := tr.Run(args...)
	if r.Status != status {
		tr.t.Fatalf("trawl %s: exit status %d, want %d\n%s", strings.Join(args, " "), r.Status, status, r.Stderr)
	}
	return r
}

// Status returns what trawl status says of a crawl.
func (tr *Trawl) Status(crawl string) control.Overview {
	tr.t.Helper()
	return JSON[control.Overview](tr, "status", crawl, "--json")[0]
}

// JSON runs a command that has to succeed, and decodes each value that it prints.
func JSON[T any](tr *Trawl, args ...string) (values []T) {
	tr.t.Helper()
	for decoder := json.NewDecoder(bytes.NewBufferString(tr.Must(args...))); decoder.More(); {
		var v T
		if err := decoder.Decode(&v); err != nil {
			tr.t.Fatalf("trawl %s: %v", strings.Join(args, " "), err)
		}
		values = append(values, v)
	}
	return values
}
