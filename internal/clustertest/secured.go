package clustertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// A Server is a throwaway server, which is stopped when its test ends.
type Server struct {
	Addresses      []string
	CAFile         string         // the certificate to trust, in PEM
	User, Password string         // an account that may do anything
	Restart        func()         // kills the server, starts it again and waits until it answers
	Kill           func(node int) // kills one Cassandra node, counted from 1
}

// Own starts a "kafka" or a "cassandra" that the test may break. Only Cassandra can have three nodes.
func Own(t testing.TB, server string, nodes int) Server {
	t.Helper()
	Kafka(t)
	return start(t, server, "TRAWL_CLUSTER_SECURE=0", "TRAWL_CLUSTER_NODES="+strconv.Itoa(nodes))
}

// KafkaRelease starts a broker of another release than the usual one.
func KafkaRelease(t testing.TB, version string) Server {
	t.Helper()
	Kafka(t)
	return start(t, "kafka", "TRAWL_CLUSTER_SECURE=0", "TRAWL_CLUSTER_KAFKA_VERSION="+version)
}

// SecuredKafka starts a broker that takes SASL PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512,
// and stops it when the test ends.
func SecuredKafka(t testing.TB) Server {
	t.Helper()
	Kafka(t)
	return startSecured(t, "kafka")
}

// SecuredCassandra starts a node that checks permissions, and stops it when the test ends.
func SecuredCassandra(t testing.TB) Server {
	t.Helper()
	Cassandra(t)
	return startSecured(t, "cassandra")
}

func startSecured(t testing.TB, server string) Server {
	t.Helper()
	return start(t, server, "TRAWL_CLUSTER_SECURE=1", "TRAWL_CLUSTER_NODES=1")
}

func start(t testing.TB, server string, settings ...string) Server {
	t.Helper()
	product := strings.ToUpper(server)
	root, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		t.Fatalf("find the module's folder: %v", err)
	}
	env := append(append(os.Environ(), settings...), "TRAWL_CLUSTER_DIR="+t.TempDir(),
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
	return Server{
		Addresses: strings.Split(exports[product], ","),
		CAFile:    exports["CA"],
		User:      exports["USER"],
		Password:  exports["PASSWORD"],
		Restart: func() {
			cluster("kill", server)
			cluster("start", server)
		},
		Kill: func(node int) { cluster("kill", server+strconv.Itoa(node)) },
	}
}

// pairsTried keeps parallel tests from choosing a port that another's server has yet to open.
var pairsTried atomic.Int32

// freePortPair returns a free port whose successor is free too. It looks below the
// ephemeral range, where no outgoing connection takes them while the server starts.
func freePortPair(t testing.TB) int {
	t.Helper()
	free := func(port int) bool {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && l.Close() == nil
	}
	for range 1000 {
		if port := 20000 + (os.Getpid()*8+int(pairsTried.Add(1)))%6000*2; free(port) && free(port+1) {
			return port
		}
	}
	t.Fatal("no two ports in a row are free")
	return 0
}
