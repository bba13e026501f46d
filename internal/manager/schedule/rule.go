// Package schedule works out when a schedule runs. It has no clock and no store.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/cfy-go/cfy-go/internal/store"
)

// maxCount bounds the work of finding a run, as counted ones must all be listed.
const maxCount = 100_000

// Rule is a checked store.Timing.
type Rule struct {
	// option has wall-clock times of zone, written as UTC, so that all its days are equally long.
	option rrule.ROption
	zone   *time.Location
	until  time.Time
}

// Parse checks a timing.
func Parse(t store.Timing) (*Rule, error) {
	zone, err := Zone(t.Zone)
	if err != nil {
		return nil, err
	}
	text, err := ruleText(t)
	if err != nil {
		return nil, err
	}
	option, err := rrule.StrToROptionInLocation(text, zone)
	if err != nil {
		return nil, fmt.Errorf("rrule %q: %w", text, err)
	}
	r := &Rule{option: *option, zone: zone, until: t.Until}
	o := &r.option
	if !o.Until.IsZero() && (r.until.IsZero() || o.Until.Before(r.until)) {
		r.until = o.Until
	}
	dayFilters := len(o.Byweekday) + len(o.Bymonth) + len(o.Bymonthday) + len(o.Byyearday) + len(o.Byweekno)
	if r.withinDays() && dayFilters+len(o.Byhour)+len(o.Byminute) == 0 {
		r.zone = time.UTC // a plain interval takes no notice of summer time
	}
	if !o.Dtstart.IsZero() {
		return nil, errors.New("an rrule may not have DTSTART: since gives that")
	}
	o.Dtstart, o.Until, o.Interval = r.wall(t.Since), time.Time{}, max(o.Interval, 1)
	return r, r.check()
}

var weekdayForm = regexp.MustCompile(`^([1-4]|L-)?(SU|MO|TU|WE|TH|FR|SA)$`)

// ruleText gives a timing in iCalendar's form.
func ruleText(t store.Timing) (string, error) {
	switch {
	case t.RRule != "" && (t.Recurrence != "" || t.Count != 0 || len(t.Weekdays) > 0):
		return "", errors.New("rrule goes with none of recurrence, count and weekdays")
	case t.RRule != "":
		return strings.ToUpper(strings.TrimSpace(t.RRule)), nil
	case t.Recurrence == "" && t.Count != 1:
		return "", errors.New("give a recurrence, an rrule, or a count of 1")
	}
	every, err := parseSpan(cmp.Or(t.Recurrence, "1d"))
	if err != nil {
		return "", fmt.Errorf("recurrence: %w", err)
	} else if every.n == 0 {
		return "", errors.New("recurrence must be more than 0")
	}
	text := fmt.Sprintf("FREQ=%s;INTERVAL=%d;COUNT=%d", every.unit, every.n, t.Count)
	var days []string
	for _, given := range t.Weekdays {
		match := weekdayForm.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(given)))
		if match == nil {
			return "", fmt.Errorf("%q is not a weekday such as mo, 1su or l-fr", given)
		} else if match[1] != "" && seconds[every.unit] != 0 {
			return "", fmt.Errorf("the weekday %q needs a recurrence in months or years", given)
		}
		days = append(days, strings.Replace(match[0], "L-", "-1", 1))
	}
	if len(days) > 0 {
		text += ";BYDAY=" + strings.Join(days, ",")
	}
	return text, nil
}

func (r *Rule) withinDays() bool { return r.option.Freq > rrule.DAILY }

// check refuses the rules on which the library would search without end.
func (r *Rule) check() error {
	o := r.option
	switch _, err := rrule.NewRRule(o); {
	case err != nil:
		return fmt.Errorf("rrule: %w", err)
	case o.Count < 0 || o.Count > maxCount:
		return fmt.Errorf("count must be from 1 to %d", maxCount)
	case o.Interval > 10_000_000:
		return errors.New("the interval is too long")
	case len(o.Bysetpos) > 0 && r.withinDays():
		return errors.New("BYSETPOS needs a frequency of a day or more")
	case seconds[o.Freq] == 0 && max(len(o.Byhour), 1)*max(len(o.Byminute), 1)*max(len(o.Bysecond), 1) > 24:
		return errors.New("a monthly or yearly rule may name at most 24 times of day")
	case !r.withinDays():
		return nil
	}
	allows := func(set []int, n int64) bool { return len(set) == 0 || slices.Contains(set, int(n)) }
	for i := range int64(day) {
		t := (o.Dtstart.Unix() + day + i*r.step()) % day
		if allows(o.Byhour, t/3600) && (o.Freq == rrule.HOURLY || allows(o.Byminute, t/60%60)) &&
			(o.Freq != rrule.SECONDLY || allows(o.Bysecond, t%60)) {
			return nil
		}
	}
	return errors.New("the interval never meets the rule's times of day")
}

// step is the length of the interval in seconds, or 0 if that varies.
func (r *Rule) step() int64 { return seconds[r.option.Freq] * int64(r.option.Interval) }

func (r *Rule) wall(t time.Time) time.Time { return relabel(t.In(r.zone), time.UTC) }

func relabel(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// After lists the runs that come after t, in order.
func (r *Rule) After(t time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		o := r.option
		// Whole intervals can be skipped, so an old schedule costs no more than a new one.
		if step := r.step(); step > 0 && o.Count == 0 {
			passed := (r.wall(t).Unix() - o.Dtstart.Unix()) / step
			o.Dtstart = time.Unix(o.Dtstart.Unix()+max(passed-1, 0)*step, 0).UTC()
		}
		rule, _ := rrule.NewRRule(o) // Parse has checked it
		next, last := rule.Iterator(), t
		for wall, more := next(); more; wall, more = next() {
			run := relabel(wall, r.zone)
			if !r.until.IsZero() && run.After(r.until) {
				return
			}
			if run.After(last) {
				last = run
				if !yield(run) {
					return
				}
			}
		}
	}
}

// Next returns the first run after t, or zero if there is none.
func (r *Rule) Next(t time.Time) time.Time {
	for run := range r.After(t) {
		return run
	}
	return time.Time{}
}
