//go:build trial

package deploy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"trawl/internal/clustertest"
	"trawl/internal/trawltest"
)

// TestSecuredServers starts two servers of its own, which takes too long for every run:
//
//	scripts/test -tags trial -run SecuredServers ./test/deploy
func TestSecuredServers(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>secured</title>")
	}))
	defer site.Close()
	kafka, cassandra := clustertest.SecuredKafka(t), clustertest.SecuredCassandra(t)
	tr := trawltest.ClusterAt(t, kafka.Addresses, cassandra.Addresses)
	tr.Env = append(tr.Env, "TRAWL_KAFKA_PASSWORD="+kafka.Password, "TRAWL_CASSANDRA_PASSWORD="+cassandra.Password)
	flags := []string{
		"--kafka-ca", kafka.CAFile, "--kafka-user", kafka.User,
		"--cassandra-ca", cassandra.CAFile, "--cassandra-user", cassandra.User, "--cassandra-dc", "datacenter1",
	}
	with := func(args ...string) []string { return slices.Concat(args[:1], flags, args[1:]) }

	for _, c := range []struct {
		name, env, want string
		args            []string
	}{
		{name: "Kafka's password", env: "TRAWL_KAFKA_PASSWORD=mistyped", want: "password"},
		{name: "Cassandra's password", env: "TRAWL_CASSANDRA_PASSWORD=mistyped", want: "password"},
		{name: "Kafka's certificate", args: []string{"--kafka-ca", cassandra.CAFile}, want: "certificate"},
		{name: "Cassandra's certificate", args: []string{"--cassandra-ca", kafka.CAFile}, want: "certificate"},
		{name: "data centre", args: []string{"--cassandra-dc", "elsewhere"}, want: "datacenter1"},
		{name: "replication", args: []string{"--replication", "3"}, want: "replication"},
	} {
		t.Run("wrong "+c.name, func(t *testing.T) {
			tr := tr.For(t)
			if c.env != "" {
				tr.Env = append(tr.Env, c.env)
			}
			r := tr.Run(append(with("migrate"), c.args...)...)
			if t.Log(r.Stderr); r.Status == 0 || !strings.Contains(strings.ToLower(r.Stderr), c.want) || strings.Contains(r.Stderr, "mistyped") {
				t.Errorf("exit status %d; want a failure that names the %s", r.Status, c.want)
			}
		})
	}

	tr.Must(with("migrate", "--replication", "1", "--partitions", "2")...)
	if out := tr.Must(with("crawl", site.URL, "--name", "site", "-o", "-")...); !strings.Contains(out, "secured") {
		t.Errorf("the crawl gave %q", out)
	}
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		if out := tr.Must(with("tail", "parsed-record", "--from-start", "--limit", "1", "--kafka-sasl", mechanism)...); !strings.Contains(out, site.URL) {
			t.Errorf("with %s, the topic held %q", mechanism, out)
		}
	}
}
