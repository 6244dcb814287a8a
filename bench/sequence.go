//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
)

const (
	players      = 10
	sequenceSpec = `name: matches
sequence: {url: "%s/match/{id}", to: %d}
records:
  match:
    each: $.result
    fields:
      match_id:    {json: $.match_id, type: int, required: true}
      radiant_win: {json: $.radiant_win, type: bool}
      duration:    {json: $.duration, type: int}
      heroes:      {json: '$.players[*].hero_id', type: list<int>}
  player:
    each: $.result.players[*]
    fields:
      match_id: {json: $.match_id, up: 1, type: int}
      hero_id:  {json: $.hero_id, type: int}
      kills:    {json: $.kills, type: int}
` + unlimited
)

// A match is the part of an answer that follows its id: about 20 KB, shaped like a game's match details.
type match struct {
	json  []byte
	kills int
}

func newMatch(random *rand.Rand) (m match) {
	add := func(format string, args ...any) { m.json = fmt.Appendf(m.json, format, args...) }
	endList := func() { m.json[len(m.json)-1] = ']' } // over the last comma
	add(`"radiant_win":%t,"duration":%d,"players":[`, random.IntN(2) == 0, 900+random.IntN(3000))
	for slot := range players {
		kills := random.IntN(25)
		m.kills += kills
		add(`{"account_id":%d,"player_slot":%d,"hero_id":%d,"kills":%d,`, random.Uint32(), slot, 1+random.IntN(130), kills)
		for _, name := range []string{
			"item_0", "item_1", "item_2", "item_3", "item_4", "item_5", "backpack_0", "backpack_1", "backpack_2", "deaths", "assists",
			"last_hits", "denies", "gold_per_min", "xp_per_min", "level", "net_worth", "hero_damage", "tower_damage", "hero_healing",
		} {
			add(`%q:%d,`, name, random.IntN(1000))
		}
		add(`"ability_upgrades":[`)
		for level := range 40 {
			add(`{"ability":%d,"time":%d,"level":%d},`, 5000+random.IntN(700), level*80+random.IntN(80), level+1)
		}
		endList()
		add(`},`)
	}
	endList()
	add(`}}`)
	return m
}

func sequence(t *trial) {
	pages, colly := t.scaled(20000), t.build(collyModule, "./matches")
	random, matches := rand.New(rand.NewPCG(1, 1)), make([]match, 251)
	for i := range matches {
		matches[i] = newMatch(random)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/match/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.ParseUint(r.PathValue("id"), 10, 32) // a wrong id fails the check of the rows
		w.Header().Set("Content-Type", "application/json")
		send(w, append(fmt.Appendf(nil, `{"result":{"match_id":%d,`, id), matches[int(id)%len(matches)].json...))
	})
	origin, out := t.serve(1, mux)[0], t.path("out.jsonl")

	checked := func(u usage) usage {
		rows, got, want := 0, 0, 0
		for line := range lines(out) {
			r := decode[struct {
				Match int `json:"match_id"`
				Kills int
			}](line)
			rows, got = rows+1, got+r.Match*r.Kills
		}
		for id := 1; id <= pages; id++ {
			want += id * matches[id%len(matches)].kills
		}
		expect(rows == pages*(1+players) && got == want, "%d rows with the checksum %d, and not %d with %d", rows, got, pages*(1+players), want)
		check(os.Remove(out))
		return u
	}
	spec := t.write("matches.yaml", sequenceSpec, origin, pages)
	t.race(pages,
		func() usage { return checked(t.install().crawl(spec, "-o", out)) },
		func() usage {
			return checked(t.start(t.command(colly, out, origin+"/match/", strconv.Itoa(pages))).wait().usage)
		})
}
