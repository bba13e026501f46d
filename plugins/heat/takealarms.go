package heat

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

var actionFields = []string{"alarm_actions", "ok_actions", "insufficient_data_actions"}

// alarmEdits is held over reading and writing an alarm. Aodh takes only a whole one, and two policies may share it.
var alarmEdits sync.Mutex

// alarmsCalling returns, by id, the changes that point alarms from Heat's URLs for a policy at ours. They are all
// those of the project, as an alarm need not be in its policy's stack, or in any.
func alarmsCalling(ctx context.Context, s *step) (map[string]cloud.Object, error) {
	if err := s.Reach(ctx, cloud.Alarm); cloud.IsFatal(err) { // the cloud has no Aodh
		return nil, nil
	}
	nester, err := nesterOf(s.Call)
	if err != nil {
		return nil, err
	}
	stack, err := nester.Evaluate(ctx, dsl.StackOf(s.Instance.Node))
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	resource := "/" + value.Strings(stack)[1] + "/resources/" + path.Base(string(s.Instance.Node))
	heats := regexp.MustCompile(regexp.QuoteMeta(resource) + `(/signal)?(\?|$)`)
	callsHeat := func(action string) bool {
		plain, _ := url.PathUnescape(action) // what cannot be read is not Heat's
		return heats.MatchString(plain)
	}
	alarms, err := s.List(ctx, cloud.Alarm, nil)
	changes := map[string]cloud.Object{}
	for _, alarm := range alarms {
		change := cloud.Object{}
		for _, field := range actionFields {
			if actions := value.Strings(alarm[field]); slices.ContainsFunc(actions, callsHeat) {
				change[field] = anyList(append(slices.DeleteFunc(actions, callsHeat), s.runtime.Text("alarm_url")))
				changes[alarm.ID()] = change
			}
		}
	}
	return changes, err
}

// checkAlarms refuses to have an alarm call an address that only this machine has.
func checkAlarms(ctx context.Context, s *step) error {
	changes, err := alarmsCalling(ctx, s)
	if len(changes) == 0 || err != nil {
		return err
	}
	signals, err := signalsOf(s.Call)
	if err != nil {
		return err
	}
	advertised, err := signals.Advertised(ctx)
	if err == nil && !advertised {
		return plugins.Fatalf("Aodh's alarms call this policy, and must reach this manager from now on: %s", advertiseHint)
	}
	return err
}

func pointAlarms(ctx context.Context, s *step) error {
	alarmEdits.Lock()
	defer alarmEdits.Unlock()
	changes, err := alarmsCalling(ctx, s)
	if err != nil {
		return err
	}
	for id, change := range changes {
		if _, err := s.Update(ctx, cloud.Alarm, id, change); cloud.IgnoreGone(err) != nil {
			return err
		}
		s.Call.Engine.Log(slog.LevelInfo, fmt.Sprintf("alarm %s now calls this manager", id))
	}
	return nil
}

// withoutActions leaves out of an alarm's drift what pointAlarms is yet to change.
func withoutActions(drifts []plugins.Drift) []plugins.Drift {
	return slices.DeleteFunc(drifts, func(drift plugins.Drift) bool { return strings.HasSuffix(drift.Field, "_actions") })
}
