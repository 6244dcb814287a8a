// News reads three made-up papers twice in a day, and writes a digest for each of their readers.
package main

import (
	_ "embed"

	"trawl/examples/internal/tour"
)

var (
	//go:embed news.yaml
	spec string
	//go:embed clicks.csv
	clicks string
)

func main() { tour.Main("news", func(t *tour.Tour) { read(t, new(press)) }) }

func read(t *tour.Tour, sites *press) {
	for _, p := range papers {
		t.Serve("https://"+p.ID+".example", sites.handler(p))
	}
	t.Write("news.yaml", spec)
	t.Write("clicks.csv", clicks)

	t.Say("Morning. Two papers have a feed, and the third has a sitemap.")
	t.Trawl("crawl", "news.yaml")

	t.Say("Evening. Only the new articles are fetched, among them a third copy of a wire story.")
	sites.evening.Store(true)
	t.Trawl("crawl", "news.yaml")
	t.Trawl("urls", "news", "--iteration", "2")

	t.Say("Rank the stories for each reader.")
	source := t.Kafka()
	if source == nil {
		t.Trawl("export", "news", "-o", "articles.jsonl")
		source = []string{"-export", "articles.jsonl"}
	}
	t.Consumer("trawl/examples/news/digest", append(source, "-clicks", "clicks.csv", "-o", "digest.html")...)
}
