package main

import (
	"math"
	"math/rand/v2"
)

const (
	firstSequence = 7_000_000_000
	sequenceStep  = 3 // sequence numbers have gaps, so a client cannot count them up
	heroes        = 24
)

// firstAt returns the index of the first match at or after a sequence number.
func firstAt(sequence int64) int {
	return int((max(sequence, firstSequence) - firstSequence + sequenceStep - 1) / sequenceStep)
}

// strength is what a hero adds to its team's log odds of winning. It rises with the id, far more steeply than in a real game.
func strength(hero int) float64 { return float64(hero) / 16 }

type match struct {
	Players      []player `json:"players"`
	RadiantWin   bool     `json:"radiant_win"`
	Duration     int      `json:"duration"`
	StartTime    int64    `json:"start_time"`
	MatchID      int64    `json:"match_id"`
	Sequence     int64    `json:"match_seq_num"`
	Cluster      int      `json:"cluster"`
	FirstBlood   int      `json:"first_blood_time"`
	LobbyType    int      `json:"lobby_type"`
	HumanPlayers int      `json:"human_players"`
	GameMode     int      `json:"game_mode"`
}

type player struct {
	AccountID   uint32    `json:"account_id"`
	Slot        int       `json:"player_slot"`
	Team        int       `json:"team_number"`
	TeamSlot    int       `json:"team_slot"`
	Hero        int       `json:"hero_id"`
	Item0       int       `json:"item_0"`
	Item1       int       `json:"item_1"`
	Item2       int       `json:"item_2"`
	Kills       int       `json:"kills"`
	Deaths      int       `json:"deaths"`
	Assists     int       `json:"assists"`
	LastHits    int       `json:"last_hits"`
	GoldPerMin  int       `json:"gold_per_min"`
	NetWorth    int       `json:"net_worth"`
	HeroDamage  int       `json:"hero_damage"`
	TowerDamage int       `json:"tower_damage"`
	Upgrades    []upgrade `json:"ability_upgrades"`
}

type upgrade struct {
	Ability int `json:"ability"`
	Time    int `json:"time"`
	Level   int `json:"level"`
}

// newMatch makes up the match at an index, the same each time.
func newMatch(index, upgrades int) match {
	const anonymous, allPick = math.MaxUint32, 22
	r, n := rand.New(rand.NewPCG(uint64(index), 570)), int64(index)
	m := match{
		Duration: 1200 + r.IntN(2400), StartTime: 1_750_000_000 + n/20, MatchID: 8_000_000_000 + 7*n + r.Int64N(7),
		Sequence: firstSequence + sequenceStep*n, Cluster: 100 + r.IntN(200), FirstBlood: r.IntN(300), HumanPlayers: 10, GameMode: allPick,
	}
	var lead float64 // the Radiant's
	for i, pick := range r.Perm(heroes)[:10] {
		team, slot := i/5, i%5
		p := player{
			AccountID: anonymous, Slot: 128*team + slot, Team: team, TeamSlot: slot, Hero: pick + 1,
			Item0: r.IntN(300), Item1: r.IntN(300), Item2: r.IntN(300), Kills: r.IntN(20), Deaths: r.IntN(15), Assists: r.IntN(30),
			LastHits: r.IntN(400), GoldPerMin: 200 + r.IntN(600), NetWorth: r.IntN(40_000), HeroDamage: r.IntN(60_000), TowerDamage: r.IntN(15_000),
		}
		for level := range upgrades {
			p.Upgrades = append(p.Upgrades, upgrade{5000 + 4*p.Hero + r.IntN(4), 60*level + r.IntN(60), level + 1})
		}
		m.Players = append(m.Players, p)
		lead += strength(p.Hero) * float64(1-2*team)
	}
	m.RadiantWin = r.Float64() < 1/(1+math.Exp(-lead))
	return m
}
