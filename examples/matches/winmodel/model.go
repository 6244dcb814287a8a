package main

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"trawl/records"
)

type match struct {
	ID         int64 `json:"match_id"`
	Radiant    []int `json:"radiant"`
	Dire       []int `json:"dire"`
	RadiantWin *bool `json:"radiant_win"`
}

// A history holds matches by id. A finished match never changes, so one that arrives twice only replaces itself.
type history map[int64]match

func (h history) add(p records.Page) error {
	for _, row := range p.Rows {
		if row.Type != "match" {
			continue
		}
		var m match
		if err := row.Scan(&m); err != nil {
			return err
		}
		// Hero 0 is a player who never picked.
		if m.RadiantWin != nil && len(m.Radiant) == 5 && len(m.Dire) == 5 && !slices.Contains(slices.Concat(m.Radiant, m.Dire), 0) {
			h[m.ID] = m
		}
	}
	return nil
}

// split holds out the newest quarter, since a model is for matches that are yet to be played.
func (h history) split() (older, newer []match) {
	all := slices.SortedFunc(maps.Values(h), func(a, b match) int { return cmp.Compare(a.ID, b.ID) })
	cut := len(all) - len(all)/4
	return all[:cut], all[cut:]
}

// A model is a logistic regression: each hero adds its strength to its team's log odds of winning.
type model struct {
	strength map[int]float64
	radiant  float64 // the advantage of that side of the map
}

// fit uses stochastic gradient descent, with a step that shrinks with the matches seen.
func fit(matches []match) model {
	const passes = 10
	m, seen := model{strength: map[int]float64{}}, 0.0
	for range passes {
		for _, one := range matches {
			miss := -m.radiantChance(one)
			if *one.RadiantWin {
				miss++
			}
			seen++
			step := miss / math.Sqrt(100+seen)
			m.radiant += step
			for i := range one.Radiant {
				m.strength[one.Radiant[i]] += step
				m.strength[one.Dire[i]] -= step
			}
		}
	}
	return m
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func (m model) lead(team, others []int) (logOdds float64) {
	for _, hero := range team {
		logOdds += m.strength[hero]
	}
	for _, hero := range others {
		logOdds -= m.strength[hero]
	}
	return logOdds
}

func (m model) radiantChance(one match) float64 {
	return logistic(m.radiant + m.lead(one.Radiant, one.Dire))
}

func (m model) accuracy(matches []match) float64 {
	right := 0
	for _, one := range matches {
		if (m.radiantChance(one) > 0.5) == *one.RadiantWin {
			right++
		}
	}
	return float64(right) / float64(len(matches))
}

// suggest returns the heroes that are still free, the best first.
func (m model) suggest(allies, enemies []int) []int {
	heroes := slices.SortedFunc(maps.Keys(m.strength), func(a, b int) int { return cmp.Or(cmp.Compare(m.strength[b], m.strength[a]), a-b) })
	return slices.DeleteFunc(heroes, func(hero int) bool { return slices.Contains(allies, hero) || slices.Contains(enemies, hero) })
}
