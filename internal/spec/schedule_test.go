package spec

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, moments string }{
		{"daily in a zone", "0 8 * * *", "Europe/Paris", "2026-03-28T06:00:00Z 2026-03-28T07:00:00Z 2026-03-29T06:00:00Z"},
		{"skipped time", "30 2 * * *", "Europe/Paris", "2026-03-28T12:00:00Z 2026-03-29T01:00:00Z 2026-03-30T00:30:00Z"},
		{"several skipped times", "*/20 2,3 * * *", "Europe/Paris", "2026-03-28T12:00:00Z 2026-03-29T01:00:00Z 2026-03-29T01:20:00Z"},
		{"repeated time", "30 2 * * *", "Europe/Paris", "2026-10-24T12:00:00Z 2026-10-25T00:30:00Z 2026-10-26T01:30:00Z"},
		{"from inside the repeat", "30 2 * * *", "Europe/Paris", "2026-10-25T01:10:00Z 2026-10-26T01:30:00Z"},
		{"hourly over the repeat", "@hourly", "America/New_York", "2026-11-01T04:00:00Z 2026-11-01T05:00:00Z 2026-11-01T07:00:00Z"},
		{"skipped midnight", "@daily", "America/Santiago", "2026-09-05T12:00:00Z 2026-09-06T04:00:00Z 2026-09-07T03:00:00Z"},
		{"skipped day", "0 12 * * *", "Pacific/Apia", "2011-12-29T22:00:00Z 2011-12-30T10:00:00Z 2011-12-30T22:00:00Z"},
		{"either day field", "0 0 13 * fri", "UTC", "2026-01-08T00:00:00Z 2026-01-09T00:00:00Z 2026-01-13T00:00:00Z"},
		{"leap day", "0 0 29 2 *", "UTC", "2096-03-01T00:00:00Z 2104-02-29T00:00:00Z"},
		{"seconds", "*/2 * * * * *", "UTC", "2026-01-01T00:00:01Z 2026-01-01T00:00:02Z 2026-01-01T00:00:04Z"},
		{"every", "@every 1h", "America/New_York", "2026-11-01T04:10:00Z 2026-11-01T05:00:00Z 2026-11-01T06:00:00Z"},
	} {
		moments := strings.Fields(c.moments)
		at, _ := time.Parse(time.RFC3339, moments[0])
		for _, want := range moments[1:] {
			at = (&Schedule{Cron: c.cron, Timezone: c.zone}).Next(at)
			equal(t, c.name, at.Format(time.RFC3339), want)
		}
	}
	equal(t, "deadline alone", mustParse(t, minimal+"schedule: {deadline: 1h}").Schedule.Next(time.Now()), time.Time{})
}

// Schedulers ask at different moments, and must agree on the ticks.
func TestNextIsTheSameFromAnyMomentBeforeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Schedule{
			Cron:     rapid.SampledFrom([]string{"30 2 * * *", "*/15 * * * *", "@daily", "0 1-3 * * 0", "@every 7m"}).Draw(t, "cron"),
			Timezone: rapid.SampledFrom([]string{"Europe/Paris", "America/Santiago", "Australia/Lord_Howe"}).Draw(t, "zone"),
		}
		zone, _ := time.LoadLocation(s.Timezone)
		change, _ := time.Date(rapid.IntRange(2025, 2045).Draw(t, "year"), time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, zone).ZoneBounds()
		after := change.Add(time.Duration(rapid.IntRange(-200, 200).Draw(t, "minutes")) * time.Minute)
		tick := s.Next(after)
		if !tick.After(after) {
			t.Fatalf("Next(%v) = %v", after, tick)
		}
		between := after.Add(time.Duration(rapid.Int64Range(0, int64(tick.Sub(after))-1).Draw(t, "later")))
		if again := s.Next(between); !again.Equal(tick) {
			t.Fatalf("Next(%v) = %v, but Next(%v) = %v", after, tick, between, again)
		}
	})
}

// Past the zone database's last listed change, Go works out the periods year by year.
func TestNextCrossesTheEndOfAFarLeapYear(t *testing.T) {
	s := Schedule{Cron: "@daily", Timezone: "Europe/Paris"}
	after := time.Date(2040, 12, 30, 23, 30, 0, 0, time.UTC)
	equal(t, "tick", s.Next(after), time.Date(2040, 12, 31, 23, 0, 0, 0, time.UTC))
}
