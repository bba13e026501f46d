package workflow

import (
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

func TestOnlyWhatARestoreForgotIsNoCopy(t *testing.T) {
	restored := time.Date(2026, 6, 15, 0, 0, 0, 0, time.UTC)
	day := func(n int) time.Time { return restored.AddDate(0, 0, n) }
	for name, c := range map[string]struct {
		other, own time.Time
		forgotten  bool
	}{
		"made again after the restore":           {day(-1), day(1), true},
		"copied from the instance's own":         {day(-1), day(-2), false},
		"copied after the restore":               {day(1), day(2), false},
		"copied from one that was healed before": {day(-9), day(-8), false},
		"of a kind that tells no age":            {},
	} {
		other := plugins.Marked{Kind: "network", ID: "other", CreatedAt: c.other}
		sameMark := []plugins.Marked{other, {Kind: "network", ID: "own", CreatedAt: c.own}}
		if got := isForgotten(other, sameMark, value.Map{"id": "own"}, restored); got != c.forgotten {
			t.Errorf("%s: forgotten is %t", name, got)
		}
	}
}
