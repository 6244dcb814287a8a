package value

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/goodsign/monday"
	"pgregory.net/rapid"
)

var fetched = time.Date(2025, 3, 31, 12, 0, 0, 0, time.UTC)

func TestTimestamp(t *testing.T) {
	for _, tc := range []struct{ text, locale, want string }{
		{"2025-07-01T09:00:00.25+02:00", "", "2025-07-01 07:00:00.25"},
		{"2025-07-01T09:00:00-0330", "", "2025-07-01 12:30:00"},
		{"2025-07-01t09:00:00z", "", "2025-07-01 09:00:00"},
		{"2025-07-01T09:00Z", "", "2025-07-01 09:00:00"},
		{"2025-07-01 09:00:00 +0200 CEST", "", "2025-07-01 07:00:00"},
		{"2025-07-01", "en-GB", "2025-07-01 00:00:00"},
		{"20250701", "", "2025-07-01 00:00:00"},
		{"20250701T090000Z", "", "2025-07-01 09:00:00"},
		{"Tue, 01 Jul 2025 09:00:00 PDT", "", "2025-07-01 16:00:00"},
		{"Tuesday, 01-Jul-25 09:00:00 GMT", "", "2025-07-01 09:00:00"},
		{"Tue Jul  1 09:00:00 EDT 2025", "", "2025-07-01 13:00:00"},
		{"Tue Jul 01 2025 09:00:00 GMT+0200 (Central European Summer Time)", "", "2025-07-01 07:00:00"},
		{"1751360400", "", "2025-07-01 09:00:00"},
		{"1751360400500", "", "2025-07-01 09:00:00.5"},
		{"Posted on July 1st, 2025 at 12:30 a.m. ET", "", "2025-07-01 04:30:00"},
		{"July 1, 2025 at noon", "", "2025-07-01 12:00:00"},
		{"Sept. 5, 2025, 3pm", "", "2025-09-05 15:00:00"},
		{"Jan 5, 2025 3:00 PM ET", "", "2025-01-05 20:00:00"},
		{"9 March 2025 12:00 ET", "", "2025-03-09 16:00:00"}, // the day that the clocks change
		{"1 Jul 2025 09:00 IST", "en-IN", "2025-07-01 03:30:00"},
		{"2025-07-01 09:00 CST", "zh", "2025-07-01 01:00:00"},
		{"mar. 1er juillet 2025 à 9h30", "fr", "2025-07-01 09:30:00"},
		{"1 juillet 2025 à 9h", "fr", "2025-07-01 09:00:00"},
		{"1 aout 2025", "fr", "2025-08-01 00:00:00"},
		{"1. März 2025, 14:05 Uhr MEZ", "de", "2025-03-01 13:05:00"},
		{"1. März 2025, 14.05 Uhr", "de", "2025-03-01 14:05:00"},
		{"5 de marzo de 2025", "", "2025-03-05 00:00:00"},
		{"5 ago 2025", "es", "2025-08-05 00:00:00"},
		{"5 марта 2025 г.", "ru", "2025-03-05 00:00:00"},
		{"5 października 2025", "pl", "2025-10-05 00:00:00"},
		{"5. března 2025", "cs", "2025-03-05 00:00:00"},
		{"5. listopad 2025", "hr", "2025-10-05 00:00:00"},
		{"5 listopad 2025", "pl", "2025-11-05 00:00:00"},
		{"5 มีนาคม 2568", "th", "2025-03-05 00:00:00"},
		{"2025年7月1日 午後3時5分", "ja", "2025-07-01 15:05:00"},
		{"01/02/2024", "en-US", "2024-01-02 00:00:00"},
		{"01/02/2024", "en-GB", "2024-02-01 00:00:00"},
		{"01.02.24", "de", "2024-02-01 00:00:00"},
		{"13/02/2024", "", "2024-02-13 00:00:00"},
		{"2/13/2024 1:00 PM", "", "2024-02-13 13:00:00"},
		{"02/02/2024", "", "2024-02-02 00:00:00"},
		{"3 hours ago", "", "2025-03-31 09:00:00"},
		{"1h 30m ago", "", "2025-03-31 10:30:00"},
		{"a month ago", "", "2025-02-28 12:00:00"},
		{"il y a 2 jours", "", "2025-03-29 12:00:00"},
		{"vor einer Woche", "", "2025-03-24 12:00:00"},
		{"5分前", "", "2025-03-31 11:55:00"},
		{"in 2 days", "", "2025-04-02 12:00:00"},
		{"just now", "", "2025-03-31 12:00:00"},
		{"Yesterday at 5:15 PM", "", "2025-03-30 17:15:00"},
	} {
		got, err := Timestamp(tc.text, Context{Locale: tc.locale, FetchedAt: fetched})
		if err != nil || got.Format("2006-01-02 15:04:05.999") != tc.want || got.Location() != time.UTC {
			t.Errorf("Timestamp(%q, %q) = %v, %v; want %s", tc.text, tc.locale, got, err, tc.want)
		}
	}
}

func TestTimestampRefuses(t *testing.T) {
	for reason, texts := range map[string][]string{
		"locale option":     {"01/02/2024", "1 Jul 2025 09:00 IST", "5 listopad 2025", "24-01-15"},
		"unknown time zone": {"1 Jul 2025 09:00 XYZ"},
		"in words":          {"1 Jul 2025 09:00 Pacific Time", "1 Jul 2025 09:00 Europe/Paris"},
		"does not exist":    {"2025-02-30", "31 April 2025", "2025-01-01 25:00", "2025-01-01 09:00 +2500"},
		"not a date":        {"", "soon", "2025", "March 2025", "March 5", "March 5-12", "12:30", "1.5 hours ago", "half an hour ago"},
		"more numbers":      {"2025-01-01 to 2025-02-01"},
		"time of the fetch": {"yesterday", "2 days ago"},
	} {
		for _, text := range texts {
			if got, err := Timestamp(text, Context{Locale: "en"}); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("Timestamp(%q) = %v, %v; want an error with %q", text, got, err, reason)
			}
		}
	}
}

func TestTimestampReadsStandardLayouts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "quarters"))
		want := time.Unix(60*rapid.Int64Range(1e4, 5e7).Draw(t, "minutes"), 0).In(zone)
		text := want.Format(rapid.SampledFrom([]string{
			time.RFC1123Z, time.RFC822Z, time.RubyDate, time.RFC3339, "20060102T150405-0700", "January 2, 2006 3:04 PM -07:00",
		}).Draw(t, "layout"))
		if got, err := Timestamp(text, Context{}); err != nil || !got.Equal(want) {
			t.Fatalf("%q = %v, %v", text, got, err)
		}
	})
}

func TestTimestampReadsEveryMonthName(t *testing.T) {
	for _, locale := range monday.ListLocales() {
		for month := time.January; month <= time.December; month++ {
			want := time.Date(2025, month, 17, 0, 0, 0, 0, time.UTC)
			text := monday.Format(want, cmp.Or(monday.LongFormatsByLocale[locale], "2 January 2006"), locale)
			if got, err := Timestamp(text, Context{Locale: string(locale)}); err != nil || !got.Equal(want) {
				t.Errorf("%q in %s = %v, %v", text, locale, got, err)
			}
		}
	}
}

func FuzzTimestamp(f *testing.F) {
	for _, seed := range []string{"Tue, 01 Jul 2025 09:00:00 PDT", "1/2/24 3pm +01", "3 days ago", "1751360400.5", "20250701T090000Z"} {
		f.Add(seed, "en-US")
	}
	f.Fuzz(func(t *testing.T, text, locale string) {
		got, err := Timestamp(text, Context{Locale: locale, FetchedAt: fetched})
		if err != nil {
			return
		}
		if again, err := Timestamp(got.Format(time.RFC3339Nano), Context{}); err != nil || !again.Equal(got) {
			t.Errorf("%q read as %v, and that as %v, %v", text, got, again, err)
		}
	})
}
