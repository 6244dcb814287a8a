package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"trawl/records"
)

// played returns an export in which radiantWins decides each match.
func played(radiantWins func(r *rand.Rand, radiant, dire []int) bool) string {
	var lines strings.Builder
	r := rand.New(rand.NewPCG(1, 2))
	for id := range 2000 {
		heroes := r.Perm(12)
		for i := range heroes {
			heroes[i]++
		}
		radiant, dire := heroes[:5], heroes[5:10]
		list := func(team []int) string { return strings.ReplaceAll(fmt.Sprint(team), " ", ",") }
		fmt.Fprintf(&lines, `{"match_id":%d,"radiant":%s,"dire":%s,"radiant_win":%t,"page_url":"u"}`+"\n",
			id, list(radiant), list(dire), radiantWins(r, radiant, dire))
	}
	return lines.String()
}

func load(t *testing.T, export string) (older, newer []match) {
	t.Helper()
	all := history{}
	if err := records.ReadExport(strings.NewReader(export), "match", all.add); err != nil {
		t.Fatal(err)
	}
	return all.split()
}

func TestModelFindsTheHeroThatWins(t *testing.T) {
	export := played(func(r *rand.Rand, radiant, dire []int) bool {
		return slices.Contains(radiant, 7) || !slices.Contains(dire, 7) && r.IntN(2) == 0
	})
	const unfinished = `{"match_id":5000,"radiant":[1,2,3,4,5],"dire":[6,7,8,9,0],"radiant_win":true,"page_url":"u"}
		{"match_id":5001,"radiant":[1,2,3,4,5],"dire":[6,7,8,9,10],"page_url":"u"}`
	older, newer := load(t, export+export+unfinished)
	if len(older) != 1500 || len(newer) != 500 || older[1499].ID >= newer[0].ID {
		t.Fatalf("split into %d and %d matches, want each complete one once, and the newest held out", len(older), len(newer))
	}
	m := fit(older)
	if got := m.accuracy(newer); got < 0.85 {
		t.Errorf("accuracy %.2f", got)
	}
	if best, rest := m.suggest([]int{1}, nil)[0], m.suggest([]int{1}, []int{7}); best != 7 || len(rest) != 10 || slices.Contains(rest, 7) {
		t.Errorf("suggested %d, and %v once 7 is taken", best, rest)
	}
}

func TestModelCannotBeatChanceWhereThereIsOnlyChance(t *testing.T) {
	older, newer := load(t, played(func(r *rand.Rand, _, _ []int) bool { return r.IntN(2) == 0 }))
	if got := fit(older).accuracy(newer); got > 0.56 {
		t.Errorf("accuracy %.2f", got)
	}
}
