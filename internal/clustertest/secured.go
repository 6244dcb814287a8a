package clustertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Secured is a throwaway server that demands TLS and a password.
type Secured struct {
	Addresses      []string
	CAFile         string // the certificate to trust, in PEM
	User, Password string // an account that may do anything
	Restart        func() // kills the server, starts it again and waits until it answers
}

// SecuredKafka starts a broker that takes SASL PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512,
// and stops it when the test ends.
func SecuredKafka(t testing.TB) Secured {
	t.Helper()
	Kafka(t)
	return startSecured(t, "kafka")
}

// SecuredCassandra starts a node that checks permissions, and stops it when the test ends.
func SecuredCassandra(t testing.TB) Secured {
	t.Helper()
	Cassandra(t)
	return startSecured(t, "cassandra")
}

func startSecured(t testing.TB, server string) Secured {
	t.Helper()
	product := strings.ToUpper(server)
	root, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		t.Fatalf("find the module's folder: %v", err)
	}
	env := append(os.Environ(), "TRAWL_CLUSTER_SECURE=1", "TRAWL_CLUSTER_NODES=1", "TRAWL_CLUSTER_DIR="+t.TempDir(),
		fmt.Sprintf("TRAWL_CLUSTER_%s_PORT=%d", product, freePortPair(t)))
	cluster := func(args ...string) string {
		//nolint:noctx // It also runs in Cleanup, when the test's context has ended.
		cmd := exec.Command(filepath.Join(strings.TrimSpace(string(root)), "scripts", "cluster"), args...)
		cmd.Env = env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("scripts/cluster %s: %v\n%s", args[0], err, out)
		}
		return string(out)
	}
	t.Cleanup(func() { cluster("kill", server) })
	cluster("up", server)

	exports := map[string]string{}
	for line := range strings.Lines(cluster("env")) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export TRAWL_TEST_"), "=")
		exports[name] = value
	}
	return Secured{
		Addresses: []string{exports[product]},
		CAFile:    exports["CA"],
		User:      exports["USER"],
		Password:  exports["PASSWORD"],
		Restart: func() {
			cluster("kill", server)
			cluster("start", server)
		},
	}
}

// freePortPair returns a free port whose successor is free too. It looks below the
// ephemeral range, where no outgoing connection takes them while the server starts.
func freePortPair(t testing.TB) int {
	t.Helper()
	free := func(port int) bool {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && l.Close() == nil
	}
	for port := 20000 + os.Getpid()%5000*2; port < 32000; port += 2 {
		if free(port) && free(port+1) {
			return port
		}
	}
	t.Fatal("no two ports in a row are free")
	return 0
}
