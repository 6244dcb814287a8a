// Winmodel fits a model of who wins to the heroes picked in the matches crawl, and suggests the next pick.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"strconv"
	"strings"

	"trawl/records"
)

var (
	export          = flag.String("export", "", "read this JSON Lines `file`, from trawl export")
	kafka           = flag.String("kafka", "", "or read the parsed-record topic from these `brokers`")
	namespace       = flag.String("namespace", "trawl", "the cluster's namespace")
	allies, enemies []int
)

func main() {
	log.SetFlags(0)
	flag.Func("allies", "your team's heroes so far, as `ids` with commas between", heroList(&allies))
	flag.Func("enemies", "the other team's `ids`", heroList(&enemies))
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("winmodel: ", err)
	}
}

func heroList(heroes *[]int) func(string) error {
	return func(list string) error {
		for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
			hero, err := strconv.Atoi(word)
			if err != nil {
				return fmt.Errorf("%q is not a hero's id", word)
			}
			*heroes = append(*heroes, hero)
		}
		return nil
	}
}

func run() error {
	all := history{}
	if err := read(all.add); err != nil {
		return err
	}
	older, newer := all.split()
	if len(newer) == 0 {
		return fmt.Errorf("%d complete matches are too few: crawl more", len(all))
	}
	m := fit(older)
	accuracy := m.accuracy(newer)
	margin := 1.96 * math.Sqrt(accuracy*(1-accuracy)/float64(len(newer)))
	fmt.Printf("Fitted on %d matches. It calls %.1f%% (±%.1f) of %d later ones right; a coin calls 50%%.\n",
		len(older), 100*accuracy, 100*margin, len(newer))
	picks := m.suggest(allies, enemies)
	for _, hero := range picks[:min(3, len(picks))] {
		fmt.Printf("Pick hero %d for a %.0f%% chance to win.\n", hero, 100*logistic(m.lead(allies, enemies)+m.strength[hero]))
	}
	return nil
}

func read(add func(records.Page) error) error {
	switch {
	case *export != "" && *kafka == "":
		return records.ReadFile(*export, "match", add)
	case *kafka != "" && *export == "":
		return records.Replay(context.Background(), records.Cluster{Brokers: strings.Split(*kafka, ","), Namespace: *namespace}, records.OfCrawl("matches", add))
	}
	return errors.New("give either -export or -kafka")
}
