package schedule

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // managers that share a store must agree on zones

	"github.com/teambition/rrule-go"
)

// Zone finds a zone of the tz database, or UTC for "".
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Paris", name)
	}
	return zone, nil
}

// span is a number of seconds, days, months and so on.
type span struct {
	n    int
	unit rrule.Frequency
}

var (
	spanForm = regexp.MustCompile(`^\s*(\d{1,7})\s*([a-z]+?)s?\s*$`)
	units    = map[string]rrule.Frequency{
		"sec": rrule.SECONDLY, "second": rrule.SECONDLY, "min": rrule.MINUTELY, "minute": rrule.MINUTELY,
		"h": rrule.HOURLY, "hour": rrule.HOURLY,
		"d": rrule.DAILY, "day": rrule.DAILY, "w": rrule.WEEKLY, "wk": rrule.WEEKLY, "week": rrule.WEEKLY,
		"mo": rrule.MONTHLY, "month": rrule.MONTHLY, "y": rrule.YEARLY, "year": rrule.YEARLY,
	}
	// seconds holds the units that have one length on a wall clock.
	seconds = map[rrule.Frequency]int64{
		rrule.SECONDLY: 1, rrule.MINUTELY: 60, rrule.HOURLY: 3600, rrule.DAILY: day, rrule.WEEKLY: 7 * day,
	}
)

const day = 24 * 3600

func parseSpan(text string) (span, error) {
	if match := spanForm.FindStringSubmatch(strings.ToLower(text)); match != nil {
		if unit, known := units[match[2]]; known {
			n, _ := strconv.Atoi(match[1])
			return span{n, unit}, nil
		}
	}
	return span{}, fmt.Errorf("%q is not a number with one of sec, min, h, d, w, mo and y", text)
}

func (s span) after(t time.Time) time.Time {
	switch s.unit {
	case rrule.YEARLY:
		return t.AddDate(s.n, 0, 0)
	case rrule.MONTHLY:
		return t.AddDate(0, s.n, 0)
	case rrule.WEEKLY, rrule.DAILY:
		return t.AddDate(0, 0, s.n*int(seconds[s.unit]/day))
	}
	return time.Unix(t.Unix()+int64(s.n)*seconds[s.unit], 0).In(t.Location())
}

var layouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02T15:04",
	"2006-01-02 15:04", time.DateOnly,
	"200601021504-0700",
}

// ParseTime reads a date and time, a time of today such as 18:30, or a delay such
// as +1d+10min. What names no zone is in that of now.
func ParseTime(text string, now time.Time) (time.Time, error) {
	t, err := parseTime(strings.TrimSpace(text), now)
	if err == nil && (t.Year() < 1970 || t.Year() > 9000) {
		err = fmt.Errorf("%q is not between the years 1970 and 9000", text)
	}
	return t.Truncate(time.Second), err
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if delay, relative := strings.CutPrefix(text, "+"); relative {
		for part := range strings.SplitSeq(delay, "+") {
			s, err := parseSpan(part)
			if err != nil {
				return now, err
			}
			now = s.after(now)
		}
		return now, nil
	}
	for _, candidate := range []string{text, now.Format(time.DateOnly) + " " + text} {
		for _, layout := range layouts {
			if t, err := time.ParseInLocation(layout, candidate, now.Location()); err == nil {
				return t, nil
			}
		}
	}
	return now, fmt.Errorf("%q is not a time such as \"2030-01-31 18:30\", \"18:30\" or \"+2 hours\"", text)
}
