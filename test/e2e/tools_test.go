package e2e

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"trawl/internal/clustertest"
	"trawl/internal/trawltest"
	"trawl/topics"
)

func command(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func cqlsh(t *testing.T, query string) string {
	t.Helper()
	return command(t, "", "../../scripts/cluster", "cqlsh", "-e", query)
}

// kafkaLag asks Kafka's own tool for the lag of a namespace's groups.
func kafkaLag(t *testing.T, namespace string) map[string]int64 {
	t.Helper()
	args := []string{"kafka", "consumer-groups", "--describe"}
	for _, topic := range topics.All {
		args = append(args, "--group", namespace+"."+topic.Group())
	}
	lag := map[string]int64{}
	for line := range strings.Lines(command(t, "", "../../scripts/cluster", args...)) {
		if f := strings.Fields(line); len(f) >= 6 && strings.HasPrefix(f[0], namespace+".") {
			if n, err := strconv.ParseInt(f[5], 10, 64); err == nil {
				lag[strings.TrimPrefix(f[0], namespace+".")] += n
			}
		}
	}
	return lag
}

// TestKafkaAndCassandraTools takes seeds through the pipeline one role at a time, with only other people's tools.
func TestKafkaAndCassandraTools(t *testing.T) {
	t.Parallel()
	tr, s := trawltest.Cluster(t), newSite(t)
	s.page("/", "Front page")
	s.file("/priced", "text/html", `<h1>Rope</h1><b>€1,299.50</b>`)
	produce := func(topic topics.Topic, lines string) {
		command(t, lines, clustertest.Program(t, "kcat"), "-P", "-b", clustertest.Kafka(t)[0], "-t", tr.Namespace+"."+string(topic))
	}
	serve := func(roles ...string) *trawltest.Process {
		return tr.Start(append([]string{"serve", "--listen", "127.0.0.1:0", "--allow-host", "127.0.0.1"}, roles...)...)
	}
	tr.Must("migrate", "--partitions", "1")
	tr.Must("apply", tr.Write("priced.yaml", "name: priced\nseeds: ["+s.URL+"/priced]\n"+fast+
		"records: {item: {fields: {name: {css: h1, index: true}, price: {css: b, type: decimal}}}}\n"))

	all := serve()
	for _, topic := range topics.All { // what cannot be decoded must not block what follows it
		produce(topic, "\x01 not a message\n")
	}
	produce(topics.Seeds, s.URL+"/\n"+`{"url": "`+s.URL+`/priced", "crawl": "priced"}`+"\n")
	trawltest.Eventually(t, "both seeds", func() bool {
		return tr.Status("default").State == "finished" && tr.Status("priced").State == "finished"
	})
	contains(t, cqlsh(t, "SELECT page_url, title FROM "+tr.Namespace+".default_page LIMIT 10"), s.URL+"/", "Front page")
	contains(t, cqlsh(t, "SELECT price + 0.25 AS raised FROM "+tr.Namespace+".priced_item WHERE name = 'Rope'"), "1299.75")
	contains(t, tr.Must("tail", "dead-letter", "--from-start", "--limit", "5"), "seeds", "url-frontier", "raw-page", "parsed-record")
	if r := all.Stop(syscall.SIGTERM); r.Status != 0 {
		t.Fatalf("serve ended with %+v", r)
	}

	s.page("/late", "Late page")
	produce(topics.Seeds, s.URL+"/late\nftp://not.http/\n")
	for _, topic := range topics.All {
		role := topic.Group()
		trawltest.Eventually(t, "lag of "+role, func() bool { return tr.Status("default").Lag[role] > 0 })
		want := tr.Status("default").Lag[role]
		if got := kafkaLag(t, tr.Namespace)[role]; got != want {
			t.Errorf("Kafka's tool shows a lag of %d for %s, and trawl status %d", got, role, want)
		}
		serve(role)
		trawltest.Eventually(t, role+" to drain", func() bool { return tr.Status("default").Lag[role] == 0 })
	}
	if lag := kafkaLag(t, tr.Namespace); fmt.Sprint(lag) != "map[fetcher:0 parser:0 scheduler:0 sink:0 sweeper:0]" {
		t.Errorf("lag at the end: %v", lag)
	}
	sameSet(t, "titles", titles(tr, "default"), "Front page", "Late page")
}
