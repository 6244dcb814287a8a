//go:build linux

package main

import (
	"fmt"
	"time"
)

// rebalance is time enough for a group to share its partitions anew.
const rebalance = 5 * time.Second

func manyHosts(t *trial) {
	s := &site{pages: 20, delay: 200 * time.Millisecond}
	origins := t.serve(t.scaled(2000), s.handler())
	spec := t.write("hosts.yaml", "name: hosts\nseeds_file: %s\npoliteness: {rate: 1/s}\n", t.seedsFile(origins, 1))
	u := t.install().crawl(spec, "-o", "out.jsonl")
	expectRecords(t.path("out.jsonl"), len(origins)*s.pages)
	expect(!hasRepeats(s.log()), "a page was asked for twice")

	// Arrivals jitter, so one short gap proves nothing. Twelve requests within ten seconds would.
	const run = 11
	byHost, shortest := map[string][]time.Time{}, patience
	for _, v := range s.log() {
		earlier := byHost[v.host]
		if len(earlier) >= run {
			shortest = min(shortest, v.at.Sub(earlier[len(earlier)-run]))
		}
		byHost[v.host] = append(earlier, v.at)
	}
	expect(shortest > (run-1)*time.Second, "a host got %d requests in %s", run+1, shortest)
	t.report(row{work: fmt.Sprintf("%d slow hosts", len(origins)), usage: u},
		"a steady %.0f pages a second; a host's closest %d requests were %.3f s apart on average", steadyRate(s.log()), run+1, shortest.Seconds()/run)
}

func hasRepeats(visits []visit) bool {
	seen := map[visit]bool{}
	for _, v := range visits {
		v.at = time.Time{}
		seen[v] = true
	}
	return len(seen) < len(visits)
}

// fetchers adds processes to a running crawl that has more work than they can finish.
func fetchers(t *trial) {
	const hosts, slots = 240, 8
	s := &site{pages: t.scaled(40) + 20, delay: 200 * time.Millisecond, unlinked: true}
	seeds := t.seedsFile(t.serve(hosts, s.handler()), s.pages)
	tr := t.install()
	tr.run("apply", t.write("slow.yaml", "name: slow\nseeds_file: %s\n%s", seeds, unlimited))
	tr.serve("api", "scheduler", "parser", "sink", "sweeper")
	tr.run("start", "slow")
	tr.await("slow", func(now status) bool { return now.Found == hosts*s.pages })

	var rows []row
	var rates []float64
	for _, n := range []int{1, 2, 4} {
		for len(tr.serving) <= n {
			tr.serve("fetcher", "--slots", fmt.Sprint(slots))
		}
		t.sleep(rebalance)
		before := len(s.log())
		u := tr.measure(func() { t.sleep(time.Duration(t.scaled(8)) * time.Second) })
		rates = append(rates, u.rate(len(s.log())-before))
		rows = append(rows, row{work: fmt.Sprintf("%d × fetcher", n), usage: u, ratio: rates[len(rows)] / rates[0]})
	}
	tr.run("pause", "slow")
	tr.await("slow", func(now status) bool { return now.Processed == len(s.log()) || hasRepeats(s.log()) })
	expect(!hasRepeats(s.log()), "a page was asked for twice")
	for i, r := range rows {
		t.report(r, "%.1f pages a second, with %d slots each and answers in %s", rates[i], slots, brief(s.delay))
	}
}
