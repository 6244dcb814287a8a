//go:build linux

package main

import (
	"fmt"
	"time"
)

// backlog serves a host that may be asked once a second, and returns its origin and a file of its URLs.
func (t *trial) backlog() (origin, file string, urls int) {
	urls = t.scaled(1_000_000)
	origins := t.serve(1, (&site{pages: urls, unlinked: true}).handler())
	return origins[0], t.seedsFile(origins, urls), urls
}

// awaitParked waits until a crawl has so many records, and the fetcher has taken them off its topic.
func (tr *trawl) awaitParked(crawl string, urls int) {
	tr.await(crawl, func(s status) bool {
		expect(s.Found <= urls, "%s has %d records for %d URLs", crawl, s.Found, urls)
		return s.Found == urls && s.Lag["fetcher"] == 0 && percent(s.Parked, s.Queued) > 99
	})
}

func million(t *trial) {
	_, file, urls := t.backlog()
	tr := t.install("--partitions", "1") // so that both hosts are in the same one
	var fetcher *process
	if t.mode == cluster {
		tr.serve("api", "scheduler", "parser", "sink", "sweeper")
		fetcher = tr.serve("fetcher")
	} else {
		fetcher = tr.serve()
	}
	alone, _ := tr.neighbour("alone")

	apply := tr.run("apply", t.write("big.yaml", "name: big\nseeds_file: %s\npoliteness: {rate: 1/s}\n", file))
	t.report(row{work: "apply, with seeds_file", usage: apply.usage}, "%d seeds; CPU and memory are the command's own", urls)
	u := tr.measure(func() {
		tr.run("start", "big")
		tr.awaitParked("big", urls)
	})
	t.report(row{work: "seeds_file, until all are parked", usage: u}, "%d seeds, %.0f a second", urls, u.rate(urls))

	beside, u := tr.neighbour("beside")
	t.report(row{work: "another host, beside them", usage: u, ratio: beside / alone},
		"%.0f pages a second against %.0f alone; the fetcher's process peaked at %.0f MB", beside, alone, megabytes(peakRSS(fetcher.cmd.Process.Pid)))

	t.report(row{work: "trawl status", usage: t.repeat(func(int) usage {
		p := tr.run("status", "big", "--json")
		expect(decode[status](p.output()).Found == urls, "status says %s", p.output())
		return p.usage
	})}, "%d records", urls)
	tr.dashboard("big", urls)
}

// neighbour crawls a host that answers in 20 ms, and returns its pages a second from the start of the command to the last request.
func (tr *trawl) neighbour(name string) (float64, usage) {
	t := tr.t
	s := &site{pages: t.scaled(2000), delay: 20 * time.Millisecond}
	origin := t.serve(2, s.handler())[1] // the first address is the backlog's, whose site it would share
	spec := t.write("neighbour.yaml", "name: %s\nseeds: [%s/p/0]\n%s", name, origin, unlimited)
	tr.run("apply", spec)
	started := time.Now()
	u := tr.measure(func() { tr.run("crawl", spec, "--no-workers") })
	tr.expectProcessed(name, s.pages)
	return float64(s.pages) / s.log()[s.pages-1].at.Sub(started).Seconds(), u
}

// dashboard times the calls behind the dashboard's pages.
func (tr *trawl) dashboard(crawl string, records int) {
	paths := []string{"/metrics", "/v1/crawls"}
	for _, rest := range []string{"", "/iterations", "/hosts", "/advice", "/notices", "/drift", "/rows?limit=50", "/urls?limit=50", "/urls?limit=50&state=processed"} {
		paths = append(paths, "/v1/crawls/"+crawl+rest)
	}
	for _, path := range paths {
		tr.t.awaitURL(tr.serving[0], tr.url(path)) // advice needs some seconds of measurements
		u := tr.t.repeat(func(int) usage { return tr.measure(func() { tr.t.get(tr.url(path)) }) })
		tr.t.report(row{work: fmt.Sprintf("`GET %s`", path), usage: usage{wall: u.wall}}, "%d records", records)
	}
}

func topic(t *trial) {
	origin, file, urls := t.backlog()
	tr := t.install()
	tr.run("apply", t.write("big.yaml", "name: big\nseeds: [%s/p/0]\npoliteness: {rate: 1/s}\n", origin))
	tr.serve()
	u := tr.measure(func() {
		tr.send("big", file)
		tr.awaitParked("big", urls)
	})
	t.report(row{work: "the seeds topic, until all are parked", usage: u}, "%d seeds, %.0f a second", urls, u.rate(urls))
}
