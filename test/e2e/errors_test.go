package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl/internal/clustertest"
	"trawl/internal/trawltest"
)

// closedPort returns an address on loopback that the test has just stopped listening on.
func closedPort(t *testing.T) string {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func TestDemoShowsTypedRecords(t *testing.T) {
	tr := trawltest.Embedded(t)
	contains(t, tr.Must("demo"), `{"title":"Charts of Imaginary Shoals","price":1299.00,"in_stock":false,"tags":["maps","rare"]`)
	if left, _ := os.ReadDir(tr.Dir); len(left) != 0 {
		t.Errorf("the demo left %v", left)
	}
}

func TestMistakesGetOneClearMessage(t *testing.T) {
	t.Parallel()
	tr, s := trawltest.Embedded(t), newSite(t)
	tr.Write("typo.yaml", s.spec("typo")+"scoep: {depth: 1}\n")
	tr.Write("list.yaml", "name: list\nseeds_file: nowhere.txt\n")
	tr.Write("secret.yaml", s.spec("secret")+"identities: [{name: a, query: {key: '${UNSET_KEY}'}}]\n")
	tr.Write("own.yaml", s.spec("own"))
	tr.Write("kept.jsonl", "an earlier export\n")
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"status", 1, "there is no store at .trawl"},
		{"crawl", 2, "trawl crawl --help"},
		{"crawl typo.yaml", 2, `line 3`},
		{"crawl missing.yaml", 2, "missing.yaml"},
		{"crawl list.yaml", 2, "nowhere.txt, which does not exist"},
		{"crawl secret.yaml", 2, "${UNSET_KEY}"},
		{"crawl own.yaml --rate fast", 2, "5/s"},
		{"crawl own.yaml -o no/such/out.csv", 2, "folder does not exist"},
		{"crawl own.yaml --no-workers", 2, "needs a cluster"},
		{"crawl own.yaml --kafka 127.0.0.1:1", 2, "both --kafka and --cassandra"},
		{"crawl own.yaml --rate unlimited -o kept.jsonl", 1, "no seed could be fetched: " + s.URL + "/: HTTP 404"},
		{"crawl " + s.URL + " --name own", 1, "--name"},
		{"serve fetcher", 2, "all roles in one process"},
		{"export nobody", 1, `no crawl named "nobody"`},
		{"export own --iteration 9", 1, "no iteration 9"},
		{"export own --since soon", 2, "2027-01-31"},
		{"urls own --state lost", 2, "queued"},
		{"diff own", 1, "two of the crawl's iterations"},
		{"tail seeds", 1, "only while"},
	} {
		r := tr.Run(strings.Fields(c.args)...)
		if r.Status != c.status || !strings.Contains(r.Stderr, c.want) || strings.Count("\n"+r.Stderr, "\ntrawl: ") != 1 {
			t.Errorf("trawl %s: status %d, want %d and one message with %q:\n%s", c.args, r.Status, c.status, c.want, r.Stderr)
		}
	}
	if kept, _ := os.ReadFile(filepath.Join(tr.Dir, "kept.jsonl")); string(kept) != "an earlier export\n" {
		t.Errorf("a failed crawl replaced its output with %q", kept)
	}
}

func TestClusterMistakes(t *testing.T) {
	t.Parallel()
	tr := trawltest.Cluster(t)
	dead := closedPort(t)
	contains(t, tr.Expect(1, "status", "--kafka", dead).Stderr, "Kafka", dead)
	contains(t, tr.Expect(1, "status", "--cassandra", dead, "--kafka", clustertest.Kafka(t)[0]).Stderr, "Cassandra", dead)
	contains(t, tr.Expect(1, "status").Stderr, "trawl migrate")
}
