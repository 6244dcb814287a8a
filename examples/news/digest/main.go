// Digest ranks the stories of the news crawl for each reader, and writes them as a web page.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"html/template"
	"log"
	"os"
	"strings"

	"trawl/records"
)

var (
	export    = flag.String("export", "", "read this JSON Lines `file`, from trawl export")
	kafka     = flag.String("kafka", "", "or read the parsed-record topic from these `brokers`")
	namespace = flag.String("namespace", "trawl", "the cluster's namespace")
	clickFile = flag.String("clicks", "clicks.csv", "a CSV `file` with the columns reader and url")
	output    = flag.String("o", "digest.html", "the `file` to write")
	length    = flag.Uint("n", 3, "stories for each reader")

	//go:embed digest.html
	layout string
	page   = template.Must(template.New("").Parse(layout))
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("digest: ", err)
	}
}

func run() error {
	clicks, err := readClicks(*clickFile)
	if err != nil {
		return err
	}
	articles := records.NewTable[article]("article") // it keeps one row for a page, however often that arrives
	if err := read(articles.Add); err != nil {
		return err
	}
	rows := articles.Rows()
	stories := group(rows)
	digests := rank(stories, clicks, int(*length))

	var html bytes.Buffer
	if err := page.Execute(&html, digests); err != nil {
		return err
	}
	fmt.Printf("%d articles tell %d stories.\n", len(rows), len(stories))
	for _, d := range digests {
		if len(d.Stories) > 0 {
			fmt.Printf("First for %q: %q\n", d.Reader, d.Stories[0].Lead().Title)
		}
	}
	return os.WriteFile(*output, html.Bytes(), 0o644)
}

func read(add func(records.Page) error) error {
	if (*export == "") == (*kafka == "") {
		return errors.New("give either -export or -kafka")
	}
	if *kafka != "" {
		cluster := records.Cluster{Brokers: strings.Split(*kafka, ","), Namespace: *namespace}
		return records.Replay(context.Background(), cluster, records.OfCrawl("news", add))
	}
	return records.ReadFile(*export, "article", add)
}
