package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
)

const executeWorkflow = "cloudify.policies.triggers.execute_workflow"

// trigger is an action whose parameters may still read the finding.
type trigger store.PolicyAction

func readTrigger(from *plan.Plan, declared plan.Trigger) (trigger, error) {
	if declared.Type != executeWorkflow {
		return trigger{}, fmt.Errorf("its type %s is written in Clojure, which cfy-go does not run", declared.Type)
	}
	s := readSettings(from, declared.Parameters)
	parameters, isMap := s.values["workflow_parameters"].(map[string]any)
	t := trigger{
		Workflow: value.Text(s.values["workflow"]), Parameters: parameters,
		Force: s.flag("force", false), AllowUndeclared: s.flag("allow_custom_parameters", false),
	}
	if _, known := from.Workflows[t.Workflow]; !known {
		s.reject("workflow", "one of the deployment's")
	} else if !isMap && s.values["workflow_parameters"] != nil {
		s.reject("workflow_parameters", "a mapping")
	}
	_, err := t.bind(finding{policy: new(Policy)}.fields())
	return t, cmp.Or(s.err, err)
}

// bind reads {get_property: [SELF, x]} as the field x of a finding.
func (t trigger) bind(fields map[string]any) (action store.PolicyAction, err error) {
	action = store.PolicyAction(t)
	action.Parameters = substitute(t.Parameters, "get_property", func(argument any) any {
		if path := value.Strings(argument); len(path) == 2 && path[0] == "SELF" && fields[path[1]] != nil {
			return fields[path[1]]
		}
		err = fmt.Errorf("get_property %s must be SELF and one of %s",
			value.Legible(argument), strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		return nil
	})
	return action, err
}

// finding is a policy's condition, found to hold.
type finding struct {
	policy     *Policy
	deployment string
	member     member
	// metric is "" for a silence.
	metric string
	value  float64
	at     time.Time
}

// subject is whose cooldown the finding is under.
func (f finding) subject() plan.InstanceID {
	if f.policy.onGroup {
		return ""
	}
	return f.member.id
}

func serviceName(deployment string, m member, metric string) string {
	return strings.Join([]string{deployment, string(m.node), string(m.id), metric}, ".")
}

// fields are those of an event in Cloudify's policy engine.
func (f finding) fields() map[string]any {
	name, path, _ := strings.Cut(f.metric, ".")
	return map[string]any{
		"deployment_id": f.deployment,
		"node_id":       string(f.member.id),
		"failing_node":  string(f.member.id),
		"node_name":     string(f.member.node),
		"host":          string(f.member.host),
		"service":       serviceName(f.deployment, f.member, f.metric),
		"name":          name,
		"path":          strings.ReplaceAll(path, ".", "_"),
		"metric":        f.value,
		"time":          f.at.Unix(),
		"diagnose":      diagnoses[f.policy.Type],
	}
}

func (f finding) actions() (actions []store.PolicyAction) {
	cause := fmt.Sprintf("The %s fired: %s of %s is %.6g",
		f.policy, f.metric, cmp.Or(string(f.subject()), "the group"), f.value)
	if f.metric == "" {
		cause = fmt.Sprintf("The %s fired: %s has been silent for %.0f s", f.policy, f.member.id, f.value)
	}
	for _, t := range f.policy.triggers {
		action, _ := t.bind(f.fields()) // readTrigger has tried it
		action.Cause = cause
		actions = append(actions, action)
	}
	return actions
}
