package spec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have no zone database

	"github.com/netresearch/go-cron"
)

// cronParser reads five fields, or six with seconds first. As in Unix cron, either day field may match.
var cronParser = cron.MustNewParser(
	cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom,
).WithMaxSearchYears(10) // 29 February can be eight years away

func readSchedule(n node) Schedule {
	if n.shape == scalar {
		return Schedule{Cron: n.checked(checkCron), Timezone: "UTC"}
	}
	n.allow("cron", "timezone", "deadline")
	s := Schedule{
		Cron:     n.get("cron").checked(checkCron),
		Timezone: cmp.Or(n.get("timezone").checked(checkZone), "UTC"),
		Deadline: n.get("deadline").duration(0),
	}
	if s.Deadline == 0 {
		n.get("cron").required()
	}
	return s
}

func checkCron(s string) error {
	if strings.Contains(s, "TZ=") {
		return errors.New("give the zone as timezone")
	}
	schedule, err := cronParser.Parse(s)
	if err != nil {
		return fmt.Errorf(`%q is not a cron expression, such as "0 8 * * *": %w`, s, err)
	}
	if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return fmt.Errorf("%q names a day that never comes", s)
	}
	return nil
}

func checkZone(s string) error {
	// Local would differ from one scheduler's machine to the next.
	if _, err := time.LoadLocation(s); err != nil || s == "Local" {
		return fmt.Errorf("%q is not a time zone, such as Europe/Paris or UTC", s)
	}
	return nil
}

// Next returns the first tick after a moment, or the zero time if the schedule has only a deadline.
// A time that the clocks skip runs when they jump, and a time that they repeat runs the first time.
func (s *Schedule) Next(after time.Time) time.Time {
	schedule, cronErr := cronParser.Parse(s.Cron)
	zone, zoneErr := time.LoadLocation(s.Timezone)
	if cronErr != nil || zoneErr != nil {
		return time.Time{}
	}
	if every, ok := schedule.(cron.ConstantDelaySchedule); ok {
		return after.Truncate(every.Delay).Add(every.Delay).UTC() // the same ticks for every scheduler
	}
	// The search runs over clock readings, held as UTC, where no hour is missing or doubled.
	reading := after.UTC().Add(offset(after, zone))
	for {
		if reading = schedule.Next(reading); reading.IsZero() {
			return reading
		}
		if tick := firstReached(reading, zone); tick.After(after) {
			return tick
		}
	}
}

// firstReached returns the first moment at which a zone's clocks show this reading or a later one.
func firstReached(reading time.Time, zone *time.Location) time.Time {
	t := reading.Add(-offset(reading.Add(-24*time.Hour), zone))
	if t.Add(offset(t, zone)).Equal(reading) {
		return t
	}
	// The clocks have changed within the last day, and may have jumped over the reading.
	changed, _ := t.In(zone).ZoneBounds()
	if t = reading.Add(-offset(t, zone)); t.Before(changed) {
		return changed.UTC()
	}
	return t
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
