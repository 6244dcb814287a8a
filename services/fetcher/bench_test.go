package fetcher

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"trawl/internal/embedded"
	"trawl/topics"
)

// onDisk returns a world in real time, whose raw pages are thrown away.
func onDisk(b *testing.B) *world {
	w := newWorld(b, embedded.Config{Dir: b.TempDir()})
	go func() {
		_ = w.Bus.Subscribe(topics.RawPage).Run(b.Context(), 1, func(context.Context, []topics.Message) error { return nil })
	}()
	return w
}

// fetchAll queues n URLs, and returns how many a second were crawled.
func (c *crawl) fetchAll(prefix string, n int) float64 {
	start, want := time.Now(), c.counts().Crawled+int64(n)
	c.queueMany(prefix, n)
	for c.counts().Crawled < want {
		time.Sleep(5 * time.Millisecond)
	}
	return float64(n) / time.Since(start).Seconds()
}

func (c *crawl) queueMany(prefix string, n int) {
	const batch = 1000
	for i := 0; i < n; i += batch {
		c.queue(numbered(fmt.Sprintf("%s%d/", prefix, i), min(batch, n-i))...)
	}
}

// BenchmarkPage includes the server, the store and the making of each record.
func BenchmarkPage(b *testing.B) {
	w := onDisk(b)
	page := []byte(strings.Repeat("<p>Some text, and <a href=/more>a link</a>.</p>\n", 680))
	w.serve(func(rw http.ResponseWriter, _ *http.Request) { _, _ = rw.Write(page) })
	w.start(Config{})
	b.ReportAllocs()
	b.ResetTimer()
	b.ReportMetric(w.crawl("c", fast).fetchAll("http://a.test/", b.N), "pages/s")
}

func BenchmarkBesideAMillionParked(b *testing.B) {
	w := onDisk(b)
	w.serve(func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Millisecond) })
	w.start(Config{})
	quick := w.crawl("quick", fast)
	alone := quick.fetchAll("http://b.test/alone/", 5000)
	w.crawl("slow", oneASecond).queueMany("http://a.test/", 1_000_000)
	for i := 0; b.Loop(); i++ {
		b.ReportMetric(quick.fetchAll(fmt.Sprintf("http://b.test/%d/", i), 5000)/alone, "speed/alone")
	}
	var mem runtime.MemStats
	runtime.ReadMemStats(&mem)
	b.ReportMetric(float64(mem.Sys)/1e6, "MB")
}

func BenchmarkTwoThousandSlowHosts(b *testing.B) {
	w := onDisk(b)
	w.serve(func(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) })
	w.start(Config{})
	c := w.crawl("c", seeds+"politeness: {rate: 1/s}")
	for page := range 40 {
		urls := numbered("http://h", 2000)
		for i := range urls {
			urls[i] += fmt.Sprint(".test/", page)
		}
		c.queue(urls...)
	}
	time.Sleep(3 * time.Second)
	before := c.counts().Crawled
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	b.ReportMetric(float64(c.counts().Crawled-before)/b.Elapsed().Seconds(), "pages/s")
}
