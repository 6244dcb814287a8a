package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"trawl/internal/trawltest"
)

// BenchmarkPipeline has one trawl process fetch, store, parse and sink b.N pages of 100 matches, with the example's spec
// and no limit on its rate. Its time includes the process's start, and the sample API's making of each page.
func BenchmarkPipeline(b *testing.B) {
	b.Run("embedded", func(b *testing.B) { measure(b, trawltest.Embedded(b)) })
	b.Run("cluster", func(b *testing.B) { measure(b, trawltest.Cluster(b)) })
}

func measure(b *testing.B, tr *trawltest.Trawl) {
	site := newAPI()
	site.interval, site.failEvery, site.upgrades = 0, 0, 44 // 20 KB a match
	server := httptest.NewServer(site)
	defer server.Close()
	tr.Env = append(tr.Env, "STEAM_KEY_1="+keys[0], "STEAM_KEY_2="+keys[1])
	tr.Must("apply", tr.Write("matches.yaml", strings.NewReplacer(origin, server.URL, ", rate: 1/s", "").Replace(spec)))

	matches := b.N * pageSize
	caughtUp := site.play(matches)
	b.ResetTimer()
	crawl := tr.Start("crawl", "matches.yaml", "--rate", "unlimited")
	select {
	case <-caughtUp:
	case <-crawl.Done():
		b.Fatal(crawl.Stderr())
	}
	b.StopTimer()
	peak := peakMemory(b, crawl.PID())
	crawl.Stop(os.Interrupt)

	if got := strings.Count(tr.Must("export", "matches", "--type", "match"), "\n"); got != matches {
		b.Fatalf("the table has %d matches, want %d", got, matches)
	}
	b.ReportMetric(float64(matches)/b.Elapsed().Seconds(), "matches/s")
	b.ReportMetric(float64(site.stats.bytes)/float64(matches)/1e3, "KB/match")
	b.ReportMetric(peak/1e6, "peak-MB")
}

// peakMemory returns the most bytes that a process has had resident.
func peakMemory(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Fatal(err)
	}
	var kib float64
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(line, &kib); err != nil {
		b.Fatal(err)
	}
	return kib * 1024
}
