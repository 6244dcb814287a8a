// Matches follows a made-up API of Dota 2 matches with two keys, and fits a win model to them.
package main

import (
	_ "embed"

	"trawl/examples/internal/tour"
)

const origin = "https://api.steampowered.com"

//go:embed matches.yaml
var spec string

func main() { tour.Main("matches", func(t *tour.Tour) { follow(t, newAPI()) }) }

func follow(t *tour.Tour, site *api) {
	t.Serve(origin, site)
	t.Write("matches.yaml", spec)
	t.Setenv("STEAM_KEY_1", keys[0])
	t.Setenv("STEAM_KEY_2", keys[1])

	t.Say("650 matches have been played, and 30 more end while trawl waits for them. Then comes Ctrl-C.")
	t.TrawlUntil(site.play(650, 30), "crawl", "matches.yaml")

	t.Say("Another 120 end while nothing runs. The same command goes on from where it was.")
	t.TrawlUntil(site.play(120), "crawl", "matches.yaml")
	t.Trawl("status", "matches")

	t.Say("Fit a model, and ask it for a fourth pick.")
	source := t.Kafka()
	if source == nil {
		t.Trawl("export", "matches", "--type", "match", "-o", "matches.jsonl")
		source = []string{"-export", "matches.jsonl"}
	}
	t.Consumer("trawl/examples/matches/winmodel", append(source, "-allies", "3,8,20", "-enemies", "5,11,19")...)
}
