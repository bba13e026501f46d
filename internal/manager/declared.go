package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// declaration is an entry of default_schedules. Its JSON is stored with the schedule, and
// tells an update whether the entry has changed, so the keys and their order must stay.
type declaration struct {
	Workflow   string    `json:"workflow_id,omitempty"`
	Since      string    `json:"since,omitempty"`
	Until      string    `json:"until,omitempty"`
	RRule      string    `json:"rrule,omitempty"`
	Recurrence string    `json:"recurrence,omitempty"`
	Count      int       `json:"count,omitempty"`
	Weekdays   []string  `json:"weekdays,omitempty"`
	Zone       string    `json:"timezone,omitempty"`
	Slip       *int      `json:"slip,omitempty"`
	StopOnFail *flag     `json:"stop_on_fail,omitempty"`
	Enabled    *flag     `json:"enabled,omitempty"`
	Parameters value.Map `json:"parameters,omitempty"`
	Arguments  struct {
		AllowUndeclared flag     `json:"allow_custom_parameters"`
		Force           flag     `json:"force"`
		Preview         flag     `json:"dry_run"`
		WaitAfterFail   *float64 `json:"wait_after_fail"`
		Deadline        *float64 `json:"deadline,omitempty"`
	} `json:"execution_arguments"`
}

// declarationKeys maps a blueprint's words to the stored ones, where they differ.
var declarationKeys = map[string]string{
	"workflow":            "workflow_id",
	"workflow_parameters": "parameters",
	"default_enabled":     "enabled",
	"stop_after_fail":     "stop_on_fail",
}

// flag is a boolean that a blueprint may also give as a string.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	set, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	*f = flag(set)
	return err
}

func (d declaration) request() NewSchedule {
	a := d.Arguments
	return NewSchedule{
		ScheduleChange: ScheduleChange{
			Workflow: d.Workflow, Since: d.Since, Until: d.Until,
			RRule: d.RRule, Recurrence: d.Recurrence, Count: d.Count, Weekdays: d.Weekdays, Zone: d.Zone,
			Slip: d.Slip, StopOnFail: (*bool)(d.StopOnFail), Enabled: (*bool)(d.Enabled),
		},
		Parameters: d.Parameters,
		Arguments: ScheduleArguments{
			AllowUndeclared: bool(a.AllowUndeclared), Force: bool(a.Force), Preview: bool(a.Preview),
			WaitAfterFail: a.WaitAfterFail, Deadline: a.Deadline,
		},
	}
}

// declaredSchedules makes the schedules of a blueprint's default_schedules.
func declaredSchedules(
	ctx context.Context, who auth.Principal, d *workflow.Deployment,
) (schedules []*store.Schedule, err error) {
	p := d.Topology().Plan()
	declared, _ := p.Settings["default_schedules"].(map[string]any)
	for _, id := range slices.Sorted(maps.Keys(declared)) {
		fields, _ := declared[id].(map[string]any)
		entry, err := readDeclaration(ctx, d, fields)
		var s *store.Schedule
		if err == nil {
			s, err = newSchedule(who, p, scheduleKey(who, d.Record().ID, id), entry.request())
		}
		if err != nil {
			return nil, fault.New(fault.Undeployable, "default_schedules.%s: %s", id, d.Redactor().Text(err.Error()))
		}
		asked, _ := json.Marshal(entry) // it was read from JSON
		s.Declared = string(asked)
		schedules = append(schedules, s)
	}
	return schedules, nil
}

func readDeclaration(ctx context.Context, d *workflow.Deployment, fields value.Map) (entry declaration, err error) {
	if fields, err = d.Evaluate(ctx, fields); err != nil {
		return entry, err
	}
	if value.HasSecret(d.Redactor().Complete(fields)) {
		return entry, errors.New("it may not hold a secret, as schedules and executions show their parameters")
	}
	renamed := value.Map{}
	for name, v := range fields {
		renamed[cmp.Or(declarationKeys[name], name)] = v
	}
	data, err := json.Marshal(renamed)
	if err == nil {
		err = json.Unmarshal(data, &entry)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a %s", wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:], wrong.Value)
	}
	return entry, err
}

// putDeclared makes a deployment's declared schedules those given. One whose
// declaration is as before keeps its state, and an operator's own are left alone.
func putDeclared(tx *store.Tx, deployment store.DeploymentKey, declared []*store.Schedule) error {
	existing, err := tx.Schedules().List(deployment)
	if err != nil {
		return err
	}
	old := map[string]*store.Schedule{}
	for _, s := range existing {
		old[s.ID] = s
	}
	for _, wanted := range declared {
		s, before := *wanted, old[wanted.ID]
		delete(old, s.ID)
		if before != nil {
			if before.Declared == "" || before.Declared == s.Declared {
				continue
			}
			s.Revision, s.Latest, s.Forgiven = before.Revision, before.Latest, true
		}
		if err := tx.Schedules().Put(s); err != nil {
			return err
		}
	}
	for _, s := range old {
		if s.Declared != "" {
			tx.Schedules().Delete(s)
		}
	}
	return nil
}
