package value

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goodsign/monday"
)

var (
	// dateToken is a run of digits or a word.
	dateToken = regexp.MustCompile(`\d+|[\pL\pM]+`)
	// digitDate is three numbers with only marks, or East Asian units, between them.
	digitDate = regexp.MustCompile(`\d+(?: ?[-/.年년] ?)\d\d?(?: ?[-/.月월] ?)\d+`)
)

// monthNames maps a lower-case name or abbreviation to its month in each
// language that has it. Languages can disagree: listopad is October in
// Croatian and November in Polish.
var monthNames = sync.OnceValue(func() map[string]map[string]time.Month {
	names := map[string]map[string]time.Month{"sept": {"en": time.September}}
	for _, locale := range monday.ListLocales() {
		lang, _, _ := strings.Cut(string(locale), "_")
		for month := time.January; month <= time.December; month++ {
			// After a day, some languages put the month in the genitive.
			for _, layout := range []string{"January", "Jan", "2 January", "2 Jan"} {
				written := monday.Format(time.Date(2001, month, 1, 0, 0, 0, 0, time.UTC), layout, locale)
				name := strings.ToLower(strings.Trim(strings.TrimPrefix(written, "1 "), ". "))
				if name == "" || isDigit(name[0]) {
					continue
				}
				if names[name] == nil {
					names[name] = map[string]time.Month{}
				}
				names[name][lang] = month
			}
		}
	}
	return names
})

// readDate returns the midnight that starts the day named by lower-case s.
func readDate(s string, zone *time.Location, c Context) (time.Time, error) {
	tokens := dateToken.FindAllString(s, -1)
	numbers := slices.DeleteFunc(slices.Clone(tokens), func(t string) bool { return !allDigits(t) })
	var (
		d   date
		err error
	)
	switch {
	case len(numbers) == 0:
		return namedDay(s, zone, c)
	case len(numbers) == 2:
		d, err = dateWithMonthName(tokens, numbers, c)
	case len(numbers) == 3 && digitDate.MatchString(s):
		d, err = dateInDigits(numbers, c)
	case len(numbers) > 3:
		err = errors.New("holds more numbers than one date; pick the date with a selector or regex")
	default:
		err = errNotDate
	}
	if err != nil {
		return time.Time{}, err
	}
	if !d.exists() {
		return time.Time{}, errors.New("is a day that does not exist")
	}
	return d.midnight(zone), nil
}

// date is a day as written, which may not exist.
type date struct {
	year  string
	month time.Month
	day   int
}

func (d date) midnight(zone *time.Location) time.Time {
	year := atoi(d.year)
	if len(d.year) == 2 {
		year = 1969 + (year+31)%100 // POSIX: 69 is 1969, and 68 is 2068
	}
	return time.Date(year, d.month, d.day, 0, 0, 0, 0, zone)
}

func (d date) exists() bool {
	t := d.midnight(time.UTC)
	return (len(d.year) == 2 || len(d.year) == 4) && t.Month() == d.month && t.Day() == d.day
}

func dateInDigits(n []string, c Context) (date, error) {
	readings := map[dateOrder]date{
		dayFirst:   {n[2], time.Month(atoi(n[1])), atoi(n[0])},
		monthFirst: {n[2], time.Month(atoi(n[0])), atoi(n[1])},
		yearFirst:  {n[0], time.Month(atoi(n[1])), atoi(n[2])},
	}
	order := c.dateOrder()
	dmy, mdy := readings[dayFirst], readings[monthFirst]
	switch {
	case len(n[0]) == 4:
		return readings[yearFirst], nil
	case readings[order].exists():
		return readings[order], nil
	case !dmy.exists():
		return mdy, nil
	case !mdy.exists(), dmy == mdy:
		return dmy, nil
	}
	return date{}, fmt.Errorf("is %w: the day or the month may come first; set the field's locale option, such as en-US or en-GB", ErrAmbiguous)
}

func dateWithMonthName(tokens, numbers []string, c Context) (date, error) {
	day, year := numbers[0], numbers[1]
	if len(day) == 4 {
		day, year = year, day
	}
	// The month is the last name before the second number, as in "mar. 5 nov.
	// 2024", where the first is a Tuesday.
	var senses map[string]time.Month
	seen, afterDay := 0, false
	for _, token := range tokens {
		if allDigits(token) {
			seen++
		} else if found := monthNames()[token]; found != nil && seen < 2 {
			senses, afterDay = found, seen == 1
		}
	}
	// In "March 5-12" and "March 5, 12 comments" the second number is no year.
	if senses == nil || len(year) == 2 && !afterDay {
		return date{}, errNotDate
	}
	lang, _ := c.parts()
	for _, known := range []string{lang, "en"} {
		if month, ok := senses[known]; ok {
			return date{year, month, atoi(day)}, nil
		}
	}
	months := slices.Compact(slices.Sorted(maps.Values(senses)))
	if len(months) > 1 {
		return date{}, fmt.Errorf("is %w: languages differ on which month that is; set the field's locale option", ErrAmbiguous)
	}
	return date{year, months[0], atoi(day)}, nil
}
