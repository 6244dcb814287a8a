//go:build linux

package main

import (
	"fmt"
	"time"
)

const heading = "| Work | Mode | Wall | CPU | Servers' CPU | Peak RSS | Ratio | Result |\n|---|---|--:|--:|--:|--:|--:|---|"

// A row is a line of the table. Cells with no value stay empty.
type row struct {
	work string
	usage
	peer  bool // not trawl, so it has no mode
	ratio float64
}

func (t *trial) report(r row, format string, args ...any) {
	mode, rss, ratio := t.mode, "", ""
	if r.peer {
		mode = ""
	}
	if r.rss > 0 {
		rss = fmt.Sprintf("%.0f MB", megabytes(r.rss))
	}
	if r.ratio > 0 {
		ratio = fmt.Sprintf("%.2fx", r.ratio)
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s | %s | %s |\n",
		r.work, mode, brief(r.wall), brief(r.cpu), brief(r.servers), rss, ratio, fmt.Sprintf(format, args...))
}

// reportPages reports work whose result is a number of pages.
func (t *trial) reportPages(r row, pages int) {
	t.report(r, "%d pages, %.0f a second, %d µs of CPU each", pages, r.rate(pages), (r.cpu+r.servers).Microseconds()/int64(pages))
}

func brief(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func megabytes(n int64) float64 { return float64(n) / 1e6 }

func percent[N int | int64](part, whole N) float64 { return 100 * float64(part) / float64(whole) }
