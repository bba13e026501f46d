package manager

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/policy"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/diamond"
)

func (m *Manager) newPolicyEngine() *policy.Engine {
	engine := policy.New(policy.Config{
		Store: m.store, Start: m.startTriggered, Hearing: m.config.Hub.Hearing, Silence: m.config.HostFailureAfter, Logger: m.config.Logger,
	})
	m.config.Hub.Observe(func(host hub.Host, samples []diamond.Sample) {
		engine.Observe(store.DeploymentKey{Tenant: host.Tenant, ID: host.Deployment}, host.Instance, samples)
	})
	return engine
}

// startTriggered acts for whoever made the deployment, and once they are shut out, for no user.
func (m *Manager) startTriggered(ctx context.Context, d *store.Deployment, action store.PolicyAction, claim func(*store.Tx, *store.Execution) error) error {
	a := m.As(d.Tenant, d.CreatedBy)
	if reason, err := a.shutOut(ctx, d.CreatedBy, d.ID); err != nil {
		return err
	} else if reason != "" {
		a.starter = store.ByPolicy
	}
	return a.startClaimed(ctx, client.NewExecution{
		Deployment: d.ID, Workflow: action.Workflow, Parameters: action.Parameters,
		Force: client.Flag(action.Force), AllowCustomParameters: client.Flag(action.AllowUndeclared),
	}, claim)
}

// Policies lists the policies of a deployment's groups.
func (a *Access) Policies(ctx context.Context, deployment string) ([]client.Policy, error) {
	if deployment == "" {
		return nil, fault.New(fault.Invalid, "policies are listed for one deployment: give its id")
	}
	if err := a.checkVisible(ctx, deployment); err != nil {
		return nil, err
	}
	shutOut, err := a.shutOut(ctx, store.ByPolicy, deployment)
	if err != nil {
		return nil, err
	}
	statuses, err := a.manager.policies.Statuses(ctx, a.deploymentKey(deployment))
	return mapSlice(statuses, func(s policy.Status) client.Policy {
		described := client.Policy{
			ID: s.Name, Group: s.Group, Deployment: deployment, Type: s.Type, State: "watching", Reason: s.Refusal,
			Instances: s.Instances, FiredAt: client.Time{Time: s.Latest.At}, LatestExecution: string(s.Latest.Execution),
		}
		if problem := a.manager.policyProblem(s.Policy); problem != "" {
			described.State, described.Reason = "not evaluated", problem
		} else if held := cmp.Or(shutOut, s.Held); held != "" {
			described.State, described.Reason = "held", held
		}
		return described
	}), err
}

func (m *Manager) policyProblem(p *policy.Policy) string {
	switch {
	case p.Problem != nil:
		return p.Problem.Error()
	case m.config.Local:
		return "no daemon runs"
	}
	return ""
}

func (m *Manager) automationWarnings(p *plan.Plan) (warnings []string) {
	for _, each := range policy.Read(p) {
		if problem := m.policyProblem(each); problem != "" {
			warnings = append(warnings, fmt.Sprintf("%s is not evaluated: %s", each, problem))
		}
	}
	if m.config.Local && value.Truthy(p.Settings["default_schedules"]) {
		warnings = append(warnings, "default_schedules run only while a daemon does")
	}
	return warnings
}
