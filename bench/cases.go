//go:build linux

package main

var benchmarks = []benchmark{
	{"extract", embedded, 100, againstColly("extract"), "the reference job against Colly; no page is asked for twice"},
	{"archive", embedded, 95, againstColly("archive"), "the same with no selectors"},
	{"extract", cluster, 75, againstScrapy, "the reference job against Scrapy, with and without the first DDL"},
	{"sequence", embedded, 45, sequence, "20,000 JSON answers of 20 KB, against Colly"},
	{"hosts", embedded, 25, manyHosts, "2,000 hosts that answer in 200 ms, at 1 request a second each"},
	{"fetchers", cluster, 50, fetchers, "1, 2 and 4 fetcher processes that wait on slow sites"},
	{"copies", embedded, 110, copies, "ten copies of the test web against one"},
	{"copies", cluster, 400, copies, "the same"},

	{"small", embedded, 3, small, "start-up, a ten-page crawl, and seed to clean row"},
	{"small", cluster, 15, small, "the same"},
	{"sitemap", embedded, 15, sitemap, "a sitemap of 50,000 URLs, crawled to the end"},
	{"sitemap", cluster, 120, sitemap, "the same"},
	{"presets", embedded, 15, presets, "the page, article and product presets"},
	{"presets", cluster, 35, presets, "the same"},
	{"history", embedded, 45, history, "store size, each export, page scan, an unchanged re-crawl, diff and reparse"},
	{"history", cluster, 180, history, "the same"},
	{"million", embedded, 45, million, "a million seeds from a file; a neighbour's speed, status and the dashboard beside them"},
	{"million", cluster, 240, million, "the same"},
	{"topic", embedded, 25, topic, "a million seeds through the seeds topic"},
	{"topic", cluster, 220, topic, "the same"},

	{"workers", cluster, 55, workers, "the same records from two fetcher and two parser processes"},
	{"crash", embedded, 15, crash, "the same records after kill -9 and a restart"},
	{"crash", cluster, 65, crash, "the same"},
	{"throttled", embedded, 26, throttled, "a host with a limit that trawl is not told"},
	{"throttled", cluster, 35, throttled, "the same"},
	{"identities", embedded, 22, identities, "three API keys against one"},
	{"identities", cluster, 32, identities, "the same"},
	{"keep", embedded, 10, keep, "disk use over ten iterations of a changing site"},
	{"keep", cluster, 45, keep, "the same"},
	{"deep", embedded, 12, deep, "a deep copy, checked by warcio and replayed by pywb"},
	{"deep", cluster, 22, deep, "the same"},
	{"large", embedded, 15, large, "a 1 GB file, archived and read back"},
	{"large", cluster, 45, large, "the same"},
}
