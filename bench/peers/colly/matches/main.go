// The sequence job on Colly: ask for each id, and write a row for the match and one for each player.
//
//	matches OUTPUT URL-PREFIX LAST-ID
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"

	"github.com/gocolly/colly/v2"
)

type match struct {
	ID         int64 `json:"match_id"`
	RadiantWin bool  `json:"radiant_win"`
	Duration   int   `json:"duration"`
}

type player struct {
	Match int64 `json:"match_id"`
	Hero  int   `json:"hero_id"`
	Kills int   `json:"kills"`
}

func main() {
	f, err := os.Create(os.Args[1])
	check(err)
	last, err := strconv.Atoi(os.Args[3])
	check(err)
	w := bufio.NewWriter(f)
	enc := json.NewEncoder(w)
	var mu sync.Mutex

	c := colly.NewCollector(colly.Async(true))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: 16})
	check(c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: 8}))
	c.OnResponse(func(r *colly.Response) {
		var answer struct {
			Result struct {
				match
				Players []player
			}
		}
		check(json.Unmarshal(r.Body, &answer))
		row := struct {
			match
			Heroes []int `json:"heroes"`
		}{match: answer.Result.match}
		mu.Lock()
		defer mu.Unlock()
		for _, p := range answer.Result.Players {
			p.Match, row.Heroes = row.ID, append(row.Heroes, p.Hero)
			check(enc.Encode(p))
		}
		check(enc.Encode(row))
	})
	for id := 1; id <= last; id++ {
		check(c.Visit(os.Args[2] + strconv.Itoa(id)))
	}
	c.Wait()
	check(w.Flush())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
