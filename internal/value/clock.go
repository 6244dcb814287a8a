package value

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zone files
)

// clock is a time of day in a zone.
type clock struct {
	sinceMidnight time.Duration
	zone          *time.Location
}

const meridiem = `(?i:([ap])\.? ?m\b\.?)`

var (
	// clockForms each capture the hour, minute, second, fraction, and "a" or "p".
	clockForms = []*regexp.Regexp{
		regexp.MustCompile(`(?:[Tt]|\b)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?` + meridiem + `?`),
		regexp.MustCompile(`\b(\d\d?)(?:\.(\d\d))?()() ?` + meridiem),
		regexp.MustCompile(`\b(\d\d?)\.(\d\d)()()() Uhr\b`),
		regexp.MustCompile(`\b(\d\d?) ?h ?(\d\d)\b()()()`),
		regexp.MustCompile(`\b(\d\d?)()()()() ?(?:h|Uhr)\b`),
		regexp.MustCompile(`\b(\d\d?)[時时시] ?(?:(\d\d?)[分분])? ?(?:(\d\d?)[秒초])?()()`),
		regexp.MustCompile(`(?:\b(?:kl\.?|klo|um|om|ore|at) |\d{4},? )(\d\d?)\.(\d\d)\b()()()`),
	}
	noon = regexp.MustCompile(`(?i)(?:12(?::00)? )?\bnoon\b`)
	// afternoon and morning are the words that East Asian dates put before the hour.
	afternoon = regexp.MustCompile(`午後|下午|晚上|오후`)
	morning   = regexp.MustCompile(`午前|上午|凌晨|오전`)
	// offsetZone and namedZone match at the start of the text after a clock.
	offsetZone = regexp.MustCompile(`^ ?\(?(?:GMT|UTC?)? ?([+-])(\d\d?)(?::?(\d\d))?(?:$|[ )\[,])`)
	namedZone  = regexp.MustCompile(`^(?: ?Uhr)?,? ?\(?(\pL+(?:/\pL+)?)`)
	// zoneInWords is a zone that only the tz database could turn into an offset.
	zoneInWords = regexp.MustCompile(`(?i)\b(?:time|eastern|central|mountain|pacific)\b|\pL/\pL`)
)

// zoneMinutes holds minutes east of UTC. The table is fixed so that a date
// reads the same on every machine; time.Parse takes unknown names for UTC.
var zoneMinutes = map[string]int{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "MEZ": 60, "MESZ": 120,
	"EET": 120, "EEST": 180, "MSK": 180, "МСК": 180, "TRT": 180, "WAT": 60, "CAT": 120, "SAST": 120, "EAT": 180,
	"EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420,
	"AKST": -540, "AKDT": -480, "HST": -600, "ADT": -180, "NST": -210, "NDT": -150, "BRT": -180, "ART": -180,
	"PKT": 300, "NPT": 345, "ICT": 420, "WIB": 420, "WITA": 480, "WIT": 540, "HKT": 480, "SGT": 480, "MYT": 480, "PHT": 480,
	"JST": 540, "KST": 540, "AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
}

// localZoneMinutes holds the names whose meaning depends on the locale's
// language or region. Where zoneMinutes has one too, that is its usual sense.
var localZoneMinutes = map[string]map[string]int{
	"IST": {"IN": 330, "hi": 330, "IE": 60, "ga": 60, "IL": 120, "he": 120},
	"AST": {"CA": -240, "US": -240, "PR": -240, "SA": 180, "ar": 180},
	"CST": {"CN": 480, "TW": 480, "zh": 480},
	"BST": {"BD": 360, "bn": 360},
	"PST": {"PH": 480},
}

// cutClock takes the time of day and its zone out of s. With none, the clock is midnight UTC.
func cutClock(s string, c Context) (clock, string, error) {
	s = noon.ReplaceAllString(s, "12:00")
	for _, form := range clockForms {
		at := form.FindStringSubmatchIndex(s)
		if at == nil {
			continue
		}
		since, err := sinceMidnight(form.FindStringSubmatch(s), s[:at[2]])
		if err != nil {
			return clock{}, "", err
		}
		zone, after, err := cutZone(s[at[1]:], c)
		return clock{since, zone}, s[:at[2]] + " " + after, err
	}
	return clock{zone: time.UTC}, s, nil
}

func sinceMidnight(m []string, before string) (time.Duration, error) {
	hour, minute, second, half := atoi(m[1]), atoi(m[2]), atoi(m[3]), strings.ToLower(m[5])
	switch {
	case hour > 24, hour == 24 && minute+second > 0, minute > 59, second > 60:
		return 0, errors.New("has a time of day that does not exist")
	case hour < 12 && (half == "p" || afternoon.MatchString(before)):
		hour += 12
	case hour == 12 && (half == "a" || morning.MatchString(before)):
		hour = 0
	}
	nanos := atoi((m[4] + "000000000")[:9])
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanos), nil
}

// cutZone takes a zone from the start of s, the text after a clock.
func cutZone(s string, c Context) (*time.Location, string, error) {
	if m := offsetZone.FindStringSubmatch(s); m != nil {
		hours, minutes := atoi(m[2]), atoi(m[3])
		if hours > 14 || minutes > 59 {
			return nil, "", errors.New("has an offset from UTC that does not exist")
		}
		return time.FixedZone("", atoi(m[1]+"60")*(hours*60+minutes)), s[len(m[0]):], nil
	}
	if m := namedZone.FindStringSubmatch(s); m != nil {
		zone, err := zoneNamed(m[1], c)
		if zone != nil || err != nil {
			return zone, s[len(m[0]):], err
		}
	}
	if zoneInWords.MatchString(s) {
		return nil, "", errors.New("names its time zone in words, which are not read")
	}
	return time.UTC, s, nil
}

// zoneNamed returns nil and no error for a word that is not meant as a zone.
func zoneNamed(word string, c Context) (*time.Location, error) {
	name := strings.ToUpper(word)
	lang, region := c.parts()
	for _, key := range []string{region, lang} {
		if minutes, ok := localZoneMinutes[name][key]; ok {
			return time.FixedZone(name, minutes*60), nil
		}
	}
	if minutes, ok := zoneMinutes[name]; ok {
		return time.FixedZone(name, minutes*60), nil
	}
	if word != name || len(word) > 5 || strings.ToLower(word) == word || monthsNamed(word) != nil {
		return nil, nil //nolint:nilnil // an ordinary word
	}
	if zone, ok := northAmerican[name]; ok {
		return time.LoadLocation(zone)
	}
	if localZoneMinutes[name] != nil {
		return nil, fmt.Errorf("is %w: several zones are called %s; set the field's locale option with a region, such as en-IN", ErrAmbiguous, name)
	}
	return nil, fmt.Errorf("has the unknown time zone %s", name)
}

// northAmerican holds the names that leave summer time to the reader.
var northAmerican = map[string]string{
	"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles",
}
