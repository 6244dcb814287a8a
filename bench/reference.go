//go:build linux

package main

import (
	"fmt"
	"os"
	"time"
)

// A baseline is a plain run of the reference job on one copy of the test web.
type baseline struct {
	usage
	digest
}

// reference runs a job in a new store, and checks its records and its requests.
func (tr *trawl) reference(job string, w web) (baseline, traffic) {
	t := tr.t
	logged := t.watch(w)
	u := tr.crawl(t.job(job, w), "-o", "out.jsonl")
	seen := logged()
	expect(seen.repeats == 0, "nginx's log has %d repeated requests", seen.repeats)
	return baseline{u, expectRecords(t.path("out.jsonl"), w.pages)}, seen
}

// baseline returns the session's baseline for a mode, running it if no case has.
func (t *trial) baseline(m mode) baseline {
	if _, ok := t.baselines[m]; !ok {
		t.baselines[m], _ = t.installAs(m).reference("extract", t.testWeb(1))
	}
	return t.baselines[m]
}

// expectBaseline checks an export against the records of an undisturbed embedded run.
func (t *trial) expectBaseline(path string, pages int) {
	expect(expectRecords(path, pages) == t.baseline(embedded).digest, "the records differ from those of a plain run")
}

// race runs trawl and Colly by turns, and reports the median run of each.
func (t *trial) race(pages int, ours, colly func() usage) usage {
	var a, b []usage
	for i := range t.runs {
		a, b = append(a, ours()), append(b, colly())
		fmt.Fprintf(os.Stderr, "bench: run %d: trawl %s, Colly %s\n", i+1, brief(a[i].wall), brief(b[i].wall))
	}
	t.reportPages(row{work: t.name, usage: median(a), ratio: median(b).wall.Seconds() / median(a).wall.Seconds()}, pages)
	t.reportPages(row{work: t.name + ", Colly", usage: median(b), peer: true}, pages)
	return median(a)
}

func againstColly(job string) func(*trial) {
	return func(t *trial) {
		w, colly, out := t.testWeb(1), t.build(collyModule, "./docs"), t.path("colly.jsonl")
		var run baseline
		run.usage = t.race(w.pages, func() usage {
			tr := t.install()
			defer os.RemoveAll(tr.data)
			run, _ = tr.reference(job, w)
			return run.usage
		}, func() usage {
			p := t.start(t.command(colly, append([]string{out}, w.seeds...)...)).wait()
			got := countLines(out)
			expect(percent(got, w.pages) > 99 && got <= w.pages, "Colly wrote %d records of %d", got, w.pages)
			return p.usage
		})
		if job == "extract" {
			t.baselines[embedded] = run
		}
	}
}

func againstScrapy(t *trial) {
	w := t.testWeb(1)
	peer := t.scrapy(w)
	tr := t.install()
	ddl := tr.migration.plus(tr.run("apply", t.job("extract", w)).usage)
	run, _ := tr.reference("extract", w)
	t.baselines[cluster] = run
	t.reportPages(row{work: "extract", usage: run.usage, ratio: run.rate(w.pages) / peer}, w.pages)
	whole := ddl.plus(run.usage)
	t.report(row{work: "extract, with the first DDL", usage: whole, ratio: whole.rate(w.pages) / peer},
		"%.0f pages a second; migrate and apply took %s", whole.rate(w.pages), brief(ddl.wall))
}

// scrapy returns Scrapy's pages a second over a fixed time, from its first request to its last.
func (t *trial) scrapy(w web) float64 {
	python, out := t.python(scrapyRelease)+"python", t.path("scrapy.jsonl")
	logged := t.watch(w)
	p := t.start(t.command(python, append([]string{"bench/peers/scrapy_job.py", out}, w.seeds...)...))
	t.await(func() bool { // its start-up is not part of the time
		p.expectRunning()
		_, err := os.Stat(out)
		return err == nil
	})
	stop := time.AfterFunc(30*time.Second, func() { p.stop(os.Interrupt) })
	defer stop.Stop()
	p.wait()
	seen, records := logged(), countLines(out)
	expect(percent(records, seen.pages) > 99, "Scrapy wrote %d records for %d pages", records, seen.pages)
	rate := float64(records) / seen.span.Seconds()
	t.report(row{work: "extract, Scrapy", usage: p.usage, peer: true},
		"its first %d pages, of %d KB on average, %.0f a second", records, seen.bytes/int64(records)/1000, rate)
	return rate
}

func copies(t *trial) {
	one, n := t.baseline(t.mode), min(10, t.scaled(10))
	w := t.testWeb(n)
	many, _ := t.install().reference("extract", w)
	t.report(row{work: fmt.Sprintf("extract, %d copies", n), usage: many.usage, ratio: many.rate(w.pages) / one.rate(one.records)},
		"%d pages, %.0f a second against %.0f for one copy; %.2fx its memory",
		w.pages, many.rate(w.pages), one.rate(one.records), float64(many.rss)/float64(one.rss))
}

func workers(t *trial) {
	w, tr := t.testWeb(1), t.install()
	spec := t.job("extract", w)
	tr.run("apply", spec)
	tr.serve("api", "scheduler", "sink", "sweeper")
	for _, role := range []string{"fetcher", "fetcher", "parser", "parser"} {
		tr.serve(role)
	}
	t.sleep(rebalance)
	logged := t.watch(w)
	u := tr.measure(func() { tr.run("crawl", spec, "--no-workers", "-o", "workers.jsonl") })
	seen := logged()
	expect(seen.repeats == 0, "nginx's log has %d repeated requests", seen.repeats)
	t.expectBaseline(t.path("workers.jsonl"), w.pages)
	t.report(row{work: "extract, two fetchers and two parsers", usage: u},
		"the same %d records as embedded, no page asked for twice, %.0f a second", w.pages, u.rate(w.pages))
}

func crash(t *trial) {
	w, tr := t.testWeb(1), t.install()
	spec := t.job("extract", w)
	tr.run("apply", spec)
	logged := t.watch(w)
	tr.address = t.freeAddress()
	p := tr.start("crawl", spec, "--listen", tr.address)
	t.awaitURL(p, tr.url("/readyz"))
	var last status
	tr.await("docs", func(s status) bool { last = s; return s.Processed >= w.pages/3 })
	p.expectRunning()
	p.stop(os.Kill)
	u := tr.run("crawl", spec, "-o", "crash.jsonl").usage
	seen := logged()
	expect(percent(seen.repeats, w.pages) < 30, "the restart asked for %d pages again", seen.repeats)
	t.expectBaseline(t.path("crash.jsonl"), w.pages)
	t.report(row{work: "extract, the restart after kill -9", usage: u},
		"killed at %d pages; the same %d records, %d pages asked for twice", last.Processed, w.pages, seen.repeats)
}
