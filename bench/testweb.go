//go:build linux

package main

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The pages of the test web that answer 200: of one copy, and of its second site.
const (
	copyPages       = 19282
	secondSitePages = 1169
)

// A web is a part of the test web.
type web struct {
	seeds []string
	pages int
}

// testWeb returns so many copies of the test web, which it starts for the session unless it runs already.
// It takes the last copies, since the jobs name the first and people crawl that by hand.
func (t *trial) testWeb(copies int) (w web) {
	const sites = 5
	seeds := strings.Fields(t.output("bench/testweb", "seeds", "10"))
	if _, err := t.request(http.MethodHead, seeds[0], nil); err != nil {
		t.output("bench/testweb", "start")
		t.undo.add(func() { tidy("bench/testweb", "stop") })
	}
	seeds = seeds[len(seeds)-copies*sites:]
	if t.scale >= 1 {
		return web{seeds, copies * copyPages}
	}
	for i := range copies {
		w.seeds, w.pages = append(w.seeds, seeds[i*sites+1]), w.pages+secondSitePages
	}
	return w
}

var seedList = regexp.MustCompile(`(?m)^seeds:\n(  - .*\n)+`)

// job returns a spec of bench/jobs, with other seeds.
func (t *trial) job(name string, w web) string {
	text := string(must(os.ReadFile("bench/jobs/" + name + ".yaml")))
	return t.write(name+".yaml", "%s", seedList.ReplaceAllLiteralString(text, "seeds: ["+strings.Join(w.seeds, ", ")+"]\n"))
}

// traffic is what nginx logged of some hosts.
type traffic struct {
	requests, refused int
	pages             int // answers with status 200
	repeats           int // requests for a URL after its first, apart from refused ones and robots.txt
	bytes             int64
	span              time.Duration // from the first request to the last
}

// watch returns a function that reads what nginx has logged for a web's hosts since this call.
func (t *trial) watch(w web) func() traffic {
	const flush = 1200 * time.Millisecond // nginx writes its log each second
	hosts := map[string]bool{}
	for _, seed := range w.seeds {
		hosts[must(url.Parse(seed)).Hostname()] = true
	}
	log := strings.TrimSpace(t.output("bench/testweb", "log"))
	offset, since := fileSize(log), float64(time.Now().UnixMilli())/1000
	return func() (all traffic) {
		t.sleep(flush)
		seen, first := map[string]bool{}, 0.0
		for line := range linesFrom(log, offset) {
			f := strings.Fields(line) // time, address, status, bytes, URI
			if len(f) != 5 || !hosts[f[1]] {
				continue
			}
			at := must(strconv.ParseFloat(f[0], 64))
			if at < since {
				continue
			}
			if all.requests++; all.requests == 1 {
				first = at
			}
			all.span = time.Duration((at - first) * float64(time.Second))
			all.bytes += must(strconv.ParseInt(f[3], 10, 64))
			switch must(strconv.Atoi(f[2])) {
			case http.StatusTooManyRequests:
				all.refused++
				continue
			case http.StatusOK:
				all.pages++
			}
			if seen[f[1]+f[4]] && f[4] != "/robots.txt" {
				all.repeats++
			}
			seen[f[1]+f[4]] = true
		}
		return all
	}
}
