package manager

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/policy"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

// Policies runs the policies of deployments' groups, and tells how they stand.
type Policies struct {
	records
	engine     *policy.Engine
	executions *Executions
	// local is as in Config.
	local bool
}

// PolicyState tells whether a policy can fire.
type PolicyState string

// A policy is held while something keeps it from firing, and is not evaluated if it is faulty or no daemon runs.
const (
	Watching     PolicyState = "watching"
	Held         PolicyState = "held"
	NotEvaluated PolicyState = "not evaluated"
)

// Policy is one policy of a group, as this manager sees it.
type Policy struct {
	Deployment, Group, Name, Type string
	State                         PolicyState
	// Reason explains the state, or a trigger that was refused.
	Reason string
	// Instances counts those that have reported a metric that the policy reads.
	Instances int
	FiredAt   time.Time
	// Latest is the execution that it last started.
	Latest store.ExecutionID
}

func newPolicies(config Config, visible records, executions *Executions) *Policies {
	s := &Policies{records: visible, executions: executions, local: config.Local}
	s.engine = policy.New(policy.Config{
		Store: config.Store, Start: s.startTriggered, Hearing: config.Hub.Hearing,
		Silence: config.HostFailureAfter, Logger: config.Logger,
	})
	config.Hub.Observe(func(host hub.Host, samples []diamond.Sample) {
		s.engine.Observe(store.DeploymentKey{Tenant: host.Tenant, ID: host.Deployment}, host.Instance, samples)
	})
	return s
}

// startTriggered acts for whoever made the deployment, and once they are shut out, for no user.
func (s *Policies) startTriggered(ctx context.Context, d *store.Deployment, action store.PolicyAction, c claim) error {
	user := d.CreatedBy
	if reason, err := s.shutOut(ctx, user, d.DeploymentKey); err != nil {
		return err
	} else if reason != "" {
		user = store.ByPolicy
	}
	return s.executions.startClaimed(ctx, actingFor(d.Tenant, user), NewExecution{
		Deployment: d.ID, Workflow: action.Workflow, Parameters: action.Parameters,
		Force: action.Force, AllowUndeclared: action.AllowUndeclared,
	}, c)
}

// shutOut returns why nothing may be started on a deployment for the user with an ID, or "".
func (s records) shutOut(ctx context.Context, user string, deployment store.DeploymentKey) (string, error) {
	return store.Read(ctx, s.store, func(v *store.View) (string, error) {
		d, err := v.Deployments().Get(deployment)
		if err != nil {
			return "", err
		}
		return v.Users().ShutOut(user, d)
	})
}

// List returns the policies of a deployment's groups.
func (s *Policies) List(ctx context.Context, who auth.Principal, deployment string) ([]Policy, error) {
	if deployment == "" {
		return nil, fault.New(fault.Invalid, "policies are listed for one deployment: give its id")
	}
	if err := s.checkVisible(ctx, who, deployment); err != nil {
		return nil, err
	}
	key := deploymentKey(who, deployment)
	shutOut, err := s.shutOut(ctx, store.ByPolicy, key)
	if err != nil {
		return nil, err
	}
	statuses, err := s.engine.Statuses(ctx, key)
	return mapSlice(statuses, func(status policy.Status) Policy {
		shown := Policy{
			Deployment: deployment, Group: status.Group, Name: status.Name, Type: status.Type,
			State: Watching, Reason: status.Refusal, Instances: status.Instances,
			FiredAt: status.Latest.At, Latest: status.Latest.Execution,
		}
		if problem := policyProblem(status.Policy, s.local); problem != "" {
			shown.State, shown.Reason = NotEvaluated, problem
		} else if held := cmp.Or(shutOut, status.Held); held != "" {
			shown.State, shown.Reason = Held, held
		}
		return shown
	}), err
}

func policyProblem(p *policy.Policy, local bool) string {
	switch {
	case p.Problem != nil:
		return p.Problem.Error()
	case local:
		return "no daemon runs"
	}
	return ""
}

func automationWarnings(p *plan.Plan, local bool) (warnings []string) {
	for _, each := range policy.Read(p) {
		if problem := policyProblem(each, local); problem != "" {
			warnings = append(warnings, fmt.Sprintf("%s is not evaluated: %s", each, problem))
		}
	}
	if local && value.Truthy(p.Settings["default_schedules"]) {
		warnings = append(warnings, "default_schedules run only while a daemon does")
	}
	return warnings
}
