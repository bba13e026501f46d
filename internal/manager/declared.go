package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// scheduleFields maps a blueprint's words for a schedule to the API's, where they differ.
var scheduleFields = map[string]string{
	"workflow": "workflow_id", "workflow_parameters": "parameters", "default_enabled": "enabled", "stop_after_fail": "stop_on_fail",
}

// declaredSchedules makes the schedules of a blueprint's default_schedules.
func (a *Access) declaredSchedules(ctx context.Context, d *workflow.Deployment) (schedules []*store.Schedule, err error) {
	p := d.Topology().Plan()
	declared, _ := p.Settings["default_schedules"].(map[string]any)
	for _, id := range slices.Sorted(maps.Keys(declared)) {
		fields, _ := declared[id].(map[string]any)
		request, err := scheduleRequest(ctx, d, fields)
		var s *store.Schedule
		if err == nil {
			s, err = a.newSchedule(p, a.scheduleKey(d.Record().ID, id), request)
		}
		if err != nil {
			return nil, fault.New(fault.Undeployable, "default_schedules.%s: %s", id, d.Redactor().Text(err.Error()))
		}
		asked, _ := json.Marshal(request) // it was read from JSON
		s.Declared = string(asked)
		schedules = append(schedules, s)
	}
	return schedules, nil
}

func scheduleRequest(ctx context.Context, d *workflow.Deployment, fields value.Map) (request client.NewSchedule, err error) {
	if fields, err = d.Evaluate(ctx, fields); err != nil {
		return request, err
	}
	if value.HasSecret(d.Redactor().Complete(fields)) {
		return request, errors.New("it may not hold a secret, as schedules and executions show their parameters")
	}
	renamed := value.Map{}
	for name, v := range fields {
		renamed[cmp.Or(scheduleFields[name], name)] = v
	}
	data, err := json.Marshal(renamed)
	if err == nil {
		err = json.Unmarshal(data, &request)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a %s", wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:], wrong.Value)
	}
	return request, err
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
