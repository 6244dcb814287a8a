package value

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"
)

var (
	// dateToken is a run of digits or a word.
	dateToken = regexp.MustCompile(`\d+|[\pL\pM]+`)
	// digitDate is three numbers with only marks, or East Asian units, between them.
	digitDate = regexp.MustCompile(`\d+(?: ?[-/.年년] ?)\d\d?(?: ?[-/.月월] ?)\d+`)
)

// readDate returns the day named by lower-case s, as its midnight in UTC.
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
	switch lang, _ := c.parts(); {
	case lang == "th" && atoi(d.year) > 2400:
		d.year = strconv.Itoa(atoi(d.year) - buddhistEra)
	case (lang == "fa" || lang == "ar") && len(d.year) == 4 && atoi(d.year) < 1600:
		return time.Time{}, errors.New("is in a Hijri calendar, which is not read")
	}
	if !d.exists() {
		return time.Time{}, errors.New("is a day that does not exist")
	}
	return d.midnight(), nil
}

// buddhistEra is how far Thai years are ahead.
const buddhistEra = 543

// date is a day as written, which may not exist.
type date struct {
	year  string
	month time.Month
	day   int
}

func (d date) midnight() time.Time {
	year := atoi(d.year)
	if len(d.year) == 2 {
		year = 1969 + (year+31)%100 // POSIX: 69 is 1969, and 68 is 2068
	}
	return time.Date(year, d.month, d.day, 0, 0, 0, 0, time.UTC)
}

func (d date) exists() bool {
	t := d.midnight()
	return (len(d.year) == 2 || len(d.year) == 4) && t.Month() == d.month && t.Day() == d.day
}

func dateInDigits(n []string, c Context) (date, error) {
	readings := map[dateOrder]date{
		dayFirst:   {n[2], time.Month(atoi(n[1])), atoi(n[0])},
		monthFirst: {n[2], time.Month(atoi(n[0])), atoi(n[1])},
		yearFirst:  {n[0], time.Month(atoi(n[1])), atoi(n[2])},
	}
	if len(n[0]) == 4 {
		return readings[yearFirst], nil
	}
	if local := readings[c.dateOrder()]; local.exists() {
		return local, nil
	}
	var only date
	for _, d := range readings {
		if !d.exists() {
			continue
		}
		if only.exists() && d != only {
			return date{}, fmt.Errorf("is %w: its day, month and year fit in more than one order; set the field's locale option, such as en-US or en-GB", ErrAmbiguous)
		}
		only = d
	}
	return only, nil
}

func dateWithMonthName(tokens, numbers []string, c Context) (date, error) {
	day, year := numbers[0], numbers[1]
	yearLeads := len(day) == 4
	if yearLeads {
		day, year = year, day
	}
	// The month is the last name before the second number, as in "mar. 5 nov.
	// 2024", where the first is a Tuesday.
	var senses map[string]time.Month
	seen, afterDay := 0, false
	for _, token := range tokens {
		if allDigits(token) {
			seen++
		} else if found := monthsNamed(token); found != nil && (seen < 2 || yearLeads && senses == nil) {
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
