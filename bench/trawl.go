//go:build linux

package main

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A trawl is one installation, with a new store that goes when the case ends.
type trawl struct {
	t         *trial
	program   string
	env       []string
	data      string // of an embedded store
	namespace string // of a cluster
	pids      []int  // of its servers
	migration usage
	serving   []*process
	address   string // of its API
}

// install returns an installation in the case's mode. On a cluster it runs trawl migrate, with these flags.
func (t *trial) install(flags ...string) *trawl { return t.installAs(t.mode, flags...) }

func (t *trial) installAs(m mode, flags ...string) *trawl {
	tr := &trawl{t: t, program: os.Getenv("TRAWL_BIN")}
	if tr.program == "" {
		tr.program = t.build(".", ".")
	}
	tr.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TRAWL_") })
	if m == embedded {
		tr.data = filepath.Join(must(os.MkdirTemp(t.dir, "store")), "data")
		tr.env = append(tr.env, "TRAWL_DATA="+tr.data)
		return tr
	}
	s := t.needServers()
	tr.namespace, tr.pids = "bench_"+strings.ToLower(rand.Text()[:10]), s.pids
	tr.env = append(tr.env, "TRAWL_KAFKA="+s.kafka, "TRAWL_CASSANDRA="+s.cassandra, "TRAWL_NAMESPACE="+tr.namespace)
	t.cleanup.add(func() {
		var both sync.WaitGroup
		both.Go(func() { tidy("scripts/cluster", "cqlsh", "-e", "DROP KEYSPACE IF EXISTS "+tr.namespace) })
		both.Go(func() {
			tidy("scripts/cluster", "kafka", "topics", "--delete", "--if-exists", "--topic", tr.namespace+`\..*`)
		})
		both.Wait()
	})
	tr.migration = tr.run(append([]string{"migrate"}, flags...)...).usage
	return tr
}

func (tr *trawl) start(args ...string) *process {
	cmd := tr.t.command(tr.program, args...)
	cmd.Env, cmd.Dir = tr.env, tr.t.dir
	return tr.t.start(cmd)
}

// run runs a command that has to succeed.
func (tr *trawl) run(args ...string) *process {
	p := tr.start(args...)
	before := totalCPU(tr.pids)
	p.wait().usage.servers = totalCPU(tr.pids) - before
	return p
}

// crawl times a spec's first iteration. On a cluster, its tables are made beforehand.
func (tr *trawl) crawl(spec string, flags ...string) usage {
	if tr.namespace != "" {
		tr.run("apply", spec)
	}
	return tr.run(append([]string{"crawl", spec}, flags...)...).usage
}

// measure returns what the serving processes and the servers use during work, and the largest of the former's peaks so far.
func (tr *trawl) measure(work func()) usage {
	var pids []int
	for _, p := range tr.serving {
		pids = append(pids, p.cmd.Process.Pid)
	}
	cpu, servers, started := totalCPU(pids), totalCPU(tr.pids), time.Now()
	work()
	u := usage{wall: time.Since(started), cpu: totalCPU(pids) - cpu, servers: totalCPU(tr.pids) - servers}
	for _, pid := range pids {
		u.rss = max(u.rss, peakRSS(pid))
	}
	return u
}

func totalCPU(pids []int) (total time.Duration) {
	for _, pid := range pids {
		total += cpuTime(pid)
	}
	return total
}

// diskUse returns the size of an embedded store's files.
func (tr *trawl) diskUse() (size int64) {
	check(filepath.WalkDir(tr.data, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			size += must(entry.Info()).Size()
		}
		return err
	}))
	return size
}

// A family is a line of trawl page stats.
type family struct {
	Family               string
	Cells, Bodies, Bytes int64
}

func (tr *trawl) contents(crawl string) family {
	for line := range lines(tr.run("page", "stats", crawl, "--json").stdout) {
		if f := decode[family](line); f.Family == "contents" {
			return f
		}
	}
	return family{}
}
