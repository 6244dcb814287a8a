// Package clustertest gives tests the real Kafka and Cassandra that scripts/cluster runs.
//
// Without the servers a test is skipped, except under CI=true, where it fails.
package clustertest

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Kafka returns the brokers' addresses, from TRAWL_TEST_KAFKA.
func Kafka(t testing.TB) []string {
	t.Helper()
	return strings.Split(need(t, "TRAWL_TEST_KAFKA"), ",")
}

// Cassandra returns the nodes' addresses, from TRAWL_TEST_CASSANDRA.
func Cassandra(t testing.TB) []string {
	t.Helper()
	return strings.Split(need(t, "TRAWL_TEST_CASSANDRA"), ",")
}

// Python returns an interpreter that has fastavro, from TRAWL_TEST_PYTHON.
func Python(t testing.TB) string {
	t.Helper()
	return need(t, "TRAWL_TEST_PYTHON")
}

// Program returns the path of a program that .ci/run installs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		leaveOut(t, name+" is not on the PATH: install it, or use .ci/run")
	}
	return path
}

// Namespace returns a keyspace name and topic prefix that no other test uses.
func Namespace(t testing.TB) string {
	t.Helper()
	namespace := "test_" + strings.ToLower(rand.Text()[:12])
	t.Log("namespace", namespace)
	return namespace
}

func need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		leaveOut(t, variable+` is not set: use scripts/test, or run scripts/cluster up and eval "$(scripts/cluster env)"`)
	}
	return value
}

func leaveOut(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}
