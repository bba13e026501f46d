package schedule

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/internal/store"
)

func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

func TestRuns(t *testing.T) {
	since := at("2030-03-30 08:00") // a Saturday, and the day before summer time in Paris
	for want, timing := range map[string]store.Timing{
		"03-30 08:00":                         {Count: 1},
		"03-30 08:00 04-13 08:00":             {Recurrence: "2 weeks", Count: 2},
		"03-30 08:00 03-30 08:45":             {Recurrence: "45min", Until: at("2030-03-30 09:00")},
		"03-30 08:00 03-31 07:00 04-01 07:00": {Recurrence: "1d", Zone: "Europe/Paris"},
		"03-30 08:00 03-31 08:00 04-01 08:00": {Recurrence: "24h", Zone: "Europe/Paris"},
		"04-01 08:00 04-02 08:00 04-08 08:00": {Recurrence: "1 day", Weekdays: []string{"mo", "TU"}},
		"04-07 08:00 04-26 08:00 05-05 08:00": {Recurrence: "1mo", Weekdays: []string{"1su", " l-fr"}},
		"03-30 08:00 04-02 08:00":             {RRule: "RRULE:FREQ=DAILY;INTERVAL=3;UNTIL=20300404T000000Z"},
		"03-30 09:00 03-30 09:30 03-31 09:00": {RRule: "FREQ=MINUTELY;INTERVAL=30;BYHOUR=9"},
	} {
		timing.Since = since
		rule, err := Parse(timing)
		if err != nil {
			t.Fatal(err)
		}
		var runs []string
		for run := range rule.After(since.Add(-time.Second)) {
			runs = append(runs, run.UTC().Format("01-02 15:04"))
			if len(runs) == 3 {
				break
			}
		}
		if got := strings.Join(runs, " "); got != want {
			t.Errorf("%+v runs at %s, want %s", timing, got, want)
		}
	}
}

func TestBadRules(t *testing.T) {
	for want, timing := range map[string]store.Timing{
		"give a recurrence":     {Count: 2},
		"more than 0":           {Recurrence: "0d"},
		"not a number with":     {Recurrence: "3 ms"},
		"not a weekday":         {Recurrence: "1d", Weekdays: []string{"mo;COUNT=1"}},
		"in months or years":    {Recurrence: "1w", Weekdays: []string{"1mo"}},
		"none of recurrence":    {RRule: "FREQ=DAILY", Count: 2},
		"not a time zone":       {Count: 1, Zone: "Local"},
		"count must be":         {Recurrence: "1d", Count: -1},
		"never meets":           {RRule: "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1"},
		"BYSETPOS":              {RRule: "FREQ=SECONDLY;BYSETPOS=2"},
		"may not have DTSTART":  {RRule: "DTSTART:20300101T000000Z\nRRULE:FREQ=DAILY"},
		"rrule \"EVERY NIGHT\"": {RRule: "every night"},
	} {
		timing.Since = at("2030-01-01 00:00")
		if _, err := Parse(timing); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", timing, err, want)
		}
	}
}

func TestSkippingIntervalsFindsTheSameRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timing := store.Timing{
			Since:      time.Unix(rapid.Int64Range(1.9e9, 2e9).Draw(t, "since"), 0),
			Recurrence: rapid.SampledFrom([]string{"170min", "5h", "1d", "3d", "2w", "1mo"}).Draw(t, "recurrence"),
			Weekdays:   rapid.SliceOfN(rapid.SampledFrom([]string{"mo", "we", "su"}), 0, 2).Draw(t, "weekdays"),
			Zone:       rapid.SampledFrom([]string{"", "America/New_York"}).Draw(t, "zone"),
		}
		now := timing.Since.Add(time.Duration(rapid.IntRange(0, 400*day).Draw(t, "age")) * time.Second)
		rule, err := Parse(timing)
		if err != nil {
			t.Fatal(err)
		}
		for run := range rule.After(timing.Since) {
			if run.After(now) {
				if next := rule.Next(now); !next.Equal(run) {
					t.Fatalf("the next run is %v, want %v", next, run)
				}
				return
			}
		}
		t.Fatal("no run")
	})
}

func TestParseTime(t *testing.T) {
	now := at("2030-01-31 10:00").In(time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"18:30": "2030-01-31 17:30", "2030-02-01 08:00": "2030-02-01 07:00", "+1day+10min": "2030-02-01 10:10",
		"+2 weeks":          "2030-02-14 10:00",
		"203001182230-0500": "2030-01-19 03:30", "2030-02-01T08:00:00.123Z": "2030-02-01 08:00",
	} {
		if got, err := ParseTime(text, now); err != nil || !got.Equal(at(want)) {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "+", "25:00", "+9999999y", "1969-12-31"} {
		if got, err := ParseTime(text, now); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func TestMissedRuns(t *testing.T) {
	for name, c := range map[string]struct {
		slip              int
		latest            store.Status
		now, run, skipped string
	}{
		"on time":                 {now: "08:00", run: "08:00"},
		"a minute late":           {now: "08:01", run: "08:00"},
		"too late":                {now: "08:02", skipped: "no daemon"},
		"within the slip":         {slip: 30, now: "08:31", run: "08:00"},
		"many within the slip":    {slip: 600, now: "11:30", run: "08:00"},
		"only the last is recent": {slip: 10, now: "11:05", run: "11:00", skipped: "08:00:00Z: no daemon"},
		"the last one still runs": {latest: store.Queued, now: "08:00", skipped: "had not ended"},
		"the last one failed":     {latest: store.Failed, now: "08:00", run: "08:00"},
	} {
		since, now := at("2030-01-01 08:00"), at("2030-01-01 "+c.now)
		s := &store.Schedule{Timing: store.Timing{Since: since, Recurrence: "1h"}, Next: since, Slip: c.slip, Enabled: true}
		run, err := Advance(s, c.latest, now)
		if err != nil || run.IsZero() != (c.run == "") || c.run != "" && run.Format("15:04") != c.run {
			t.Errorf("%s: runs at %v, %v", name, run, err)
		}
		if !strings.Contains(s.Skipped, c.skipped) || (s.Skipped == "") != (c.skipped == "") ||
			!s.Next.Equal(now.Truncate(time.Hour).Add(time.Hour)) {
			t.Errorf("%s: skipped %q, and runs next at %v", name, s.Skipped, s.Next)
		}
	}
}
