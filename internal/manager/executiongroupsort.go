package manager

import (
	"cmp"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// sortInto has the members in a state join a deployment group, unless that is "".
func sortInto(tx *store.Tx, who auth.Principal, g *store.ExecutionGroup, state store.MemberState, group string) error {
	if group == "" {
		return nil
	}
	target, err := groupRecords.changeable(&tx.View, who, group)
	if err != nil {
		return err
	}
	var failure error
	err = tx.ExecutionGroups().Members(g.ID, state, 0, func(m *store.GroupMember) bool {
		failure = joinAsMember(tx, g, m, target)
		return failure == nil
	})
	return cmp.Or(err, failure)
}

// sortMember has a member that ends join the group for its state, if there is one and the driver may change it.
// If it cannot, the log says so, and the work goes on.
func sortMember(tx *store.Tx, g *store.ExecutionGroup, m *store.GroupMember, state store.MemberState) error {
	name := map[store.MemberState]string{store.MemberSucceeded: g.SuccessGroup, store.MemberFailed: g.FailureGroup}[state]
	if name == "" {
		return nil
	}
	who, _, err := drivingPrincipal(&tx.View, g)
	if err != nil {
		return err
	}
	target, err := groupRecords.changeable(&tx.View, who, name)
	if err == nil {
		err = joinAsMember(tx, g, m, target)
	}
	if fault.IsRefusal(err) {
		logGroup(tx, g, model.WorkflowStage, m.Deployment, "it cannot join group %s: %v", name, err)
		return nil
	}
	return err
}

func joinAsMember(tx *store.Tx, g *store.ExecutionGroup, m *store.GroupMember, target *store.DeploymentGroup) error {
	d, err := deploymentOfMember(&tx.View, g, m)
	if d == nil {
		return err
	}
	joinGroup(d, target)
	if err := Labels(d.Labels).check(); err != nil {
		return fault.New(fault.Invalid, "deployment %q: %v", d.ID, err)
	}
	tx.Deployments().Put(d)
	return nil
}
