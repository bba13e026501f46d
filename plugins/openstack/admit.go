package openstack

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// Admit makes sure, before anything is deleted, that what is to be created can be.
// As in preflight, a cloud that is in trouble is no reason to refuse.
func (r reviser) Admit(ctx context.Context, work plugins.Work) error {
	budget, known := cloud.Budget{}, true
	checked := map[plan.NodeID]bool{}
	for _, call := range work.Calls {
		t := r.types[moduleOf(call.Function)]
		if t.resource == nil {
			continue
		}
		s, err := t.stepOf(r.driver, call)
		// A project's node may set other quotas.
		if err != nil || credentialsPending(call) || t.resource == project {
			known = false
			continue
		}
		if call.Operation == cloud.CreateOperation && !checked[call.Self.Node] {
			checked[call.Self.Node] = true
			busy := func(target *plugins.Instance) bool { return work.Busy[target.ID] }
			if err := t.checkPrerequisites(ctx, s, busy); cloud.IsFatal(err) {
				return err
			}
		}
		known = known && t.charge(ctx, s, budget) == nil
	}
	if !known {
		return nil
	}
	return budget.Check(ctx)
}

func (t nodeType) stepOf(driver *cloud.Driver, call *plugins.Call) (*step, error) {
	if call.Operation == cloud.UpdateOperation {
		return laterStep(driver, t.dialect, call)
	}
	return newStep(driver, t.dialect, call, call.Inputs)
}

// charge adds a create, an update or a delete to budget. What is not known yet counts as nothing.
func (r *resource) charge(ctx context.Context, s *step, budget cloud.Budget) (err error) {
	var before, after cloud.Usage
	if s.Call.Operation != cloud.CreateOperation {
		if before, err = s.Usage(ctx, r.kind); err != nil {
			return err
		}
	}
	if s.Call.Operation != cloud.DeleteOperation && s.Properties["use_external_resource"] == false {
		size, _ := r.config(s)
		if r.kind == cloud.Server {
			if name := r.prerequisites(s)[cloud.Flavor]; name != "" {
				size, _ = s.Describe(ctx, cloud.Flavor, name)
			}
		}
		after = cloud.UsageOf(r.kind, size)
	}
	return budget.Add(ctx, s.Client, before, after)
}
