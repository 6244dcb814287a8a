// Package clustertest gives tests the real Kafka and Cassandra that scripts/cluster runs.
//
// Without the servers a test is skipped, except under CI=true, where it fails.
package clustertest

import (
	"crypto/rand"
	"os"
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
		why := variable + ` is not set: use scripts/test, or run scripts/cluster up and eval "$(scripts/cluster env)"`
		if os.Getenv("CI") == "true" {
			t.Fatal(why)
		}
		t.Skip(why)
	}
	return value
}
