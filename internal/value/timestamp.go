package value

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

var errNotDate = errors.New("is not a date with a day, month and year")

var (
	// compact is ISO 8601's basic format: 20250701 or 20250701T090000Z.
	compact = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)(Z|[+-]\d{2,4})?)?$`)
	epoch   = regexp.MustCompile(`^(\d{9,19}|0)(?:\.\d+)?$`)
)

// Timestamp reads a moment and returns it in UTC. It reads ISO 8601, the RFC
// formats, Unix time, dates with month names or in digits, and relative dates.
// A time with no zone is taken as UTC. A date such as 01/02/2024 needs a locale.
func Timestamp(text string, c Context) (time.Time, error) {
	s, err := fold(text)
	if err != nil {
		return time.Time{}, err
	}
	t, err := readTimestamp(s, c)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q %w", s, err)
	}
	if t = t.UTC(); t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}, fmt.Errorf("%q is outside the years 0 to 9999", s)
	}
	return t, nil
}

func readTimestamp(s string, c Context) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return t, nil
	}
	if m := compact.FindStringSubmatch(s); m != nil {
		s = strings.Join(m[1:4], "-")
		if m[4] != "" {
			s += " " + strings.Join(m[4:7], ":") + m[7]
		}
	} else if m := epoch.FindStringSubmatch(s); m != nil {
		return unixTime(decimal.RequireFromString(s), len(m[1]))
	}
	if t, ok, err := timeAgo(strings.ToLower(s), c); ok {
		return t, err
	}
	clock, rest, err := cutClock(s, c)
	if err != nil {
		return time.Time{}, err
	}
	day, err := readDate(strings.ToLower(rest), clock.zone, c)
	if err != nil {
		return time.Time{}, err
	}
	// Adding to midnight would be an hour out on the days that clocks change.
	wall := day.Add(clock.sinceMidnight)
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), clock.zone), nil
}

// unixTime tells seconds from their thousandths, millionths and billionths by
// the count of digits, which is sound from 1973 to 2286.
func unixTime(n decimal.Decimal, digits int) (time.Time, error) {
	if digits > 10 && digits%3 == 2 {
		return time.Time{}, errNotDate
	}
	for ; digits > 10; digits -= 3 {
		n = n.Shift(-3)
	}
	return time.Unix(n.IntPart(), n.Sub(n.Floor()).Shift(9).IntPart()), nil
}

// atoi reads digits that a pattern has matched; "" is 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
