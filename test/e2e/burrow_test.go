package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"trawl/internal/clustertest"
	"trawl/internal/trawltest"
)

// TestBurrowAgreesOnLag uses Kafka 3.9, because Debian's Burrow asks for offsets in a way that Kafka 4 has dropped.
func TestBurrowAgreesOnLag(t *testing.T) {
	t.Parallel()
	brokers := clustertest.KafkaRelease(t, "3.9.1").Addresses
	tr, s := trawltest.ClusterAt(t, brokers, clustertest.Cassandra(t)), newSite(t)
	s.numbered(3)
	seed := func(path string) {
		command(t, s.URL+path+"\n", clustertest.Program(t, "kcat"), "-P", "-b", brokers[0], "-t", tr.Namespace+".seeds")
	}
	tr.Must("migrate", "--partitions", "1")
	scheduler := tr.Start("serve", "scheduler")
	seed("/0")
	// Burrow does not start on a broker that has yet to see a group.
	trawltest.Eventually(t, "a first commit", func() bool { s := tr.Status("default"); return s.Found == 1 && s.Lag["scheduler"] == 0 })
	burrowLag := startBurrow(t, tr, brokers[0])
	agree := func(want int64) {
		trawltest.Eventually(t, fmt.Sprint("a lag of ", want), func() bool {
			return burrowLag("scheduler") == want && tr.Status("default").Lag["scheduler"] == want
		})
	}
	agree(0)
	scheduler.Stop(syscall.SIGTERM)
	seed("/1")
	seed("/2")
	agree(2)
	tr.Start("serve", "scheduler")
	agree(0)
}

// startBurrow runs Burrow on the namespace's groups, and returns a function that asks it for one's lag.
func startBurrow(t *testing.T, tr *trawltest.Trawl, broker string) func(role string) int64 {
	address := closedPort(t)
	_, port, _ := net.SplitHostPort(address)
	tr.Write("burrow.toml", fmt.Sprintf(`
[general]
pidfile = "burrow.pid"
[zookeeper] # required, but used only by notifiers and under a root path
servers = [%[4]q]
root-path = "/"
[storage.s]
class-name = "inmemory"
min-distance = 0
[client-profile.p]
kafka-version = "2.1.0"
[cluster.c]
class-name = "kafka"
client-profile = "p"
servers = [%[1]q]
offset-refresh = 1
[consumer.c]
class-name = "kafka"
client-profile = "p"
cluster = "c"
servers = [%[1]q]
group-allowlist = "^%[2]s"
[evaluator.e]
class-name = "caching"
expire-cache = 1
[httpserver.h]
address = "127.0.0.1:%[3]s"
`, broker, tr.Namespace, port, closedPort(t)))
	cmd := exec.CommandContext(t.Context(), clustertest.Program(t, "Burrow"), "--config-dir", tr.Dir)
	var log strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = tr.Dir, &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmd.Wait(); t.Failed() {
			t.Logf("Burrow: %v\n%s", err, log.String())
		}
	})
	return func(role string) int64 {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/v3/kafka/c/consumer/"+tr.Namespace+"."+role+"/lag", nil)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return -1
		}
		defer resp.Body.Close()
		var answer struct{ Status struct{ TotalLag int64 } }
		if json.NewDecoder(resp.Body).Decode(&answer) != nil || resp.StatusCode != http.StatusOK {
			return -1
		}
		return answer.Status.TotalLag
	}
}
