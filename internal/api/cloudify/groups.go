package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

type groupDeletion struct {
	ID      string `path:"id"`
	Members bool   `query:"delete_deployments"`
	Force   bool   `query:"force"`
}

func addGroups(r *router, groups *manager.Groups) {
	const one = "/deployment-groups/{id}"
	route(r, auth.Operate, "PUT "+one, http.StatusOK,
		func(ctx context.Context, c caller, in *withBody[client.GroupSettings]) (none client.DeploymentGroup, _ error) {
			change, err := groupChangeOf(ctx, in.Body)
			if err != nil {
				return none, err
			}
			g, err := groups.Put(ctx, c.principal, in.ID, change)
			return describeGroup(g), err
		})
	route(r, auth.Operate, "PATCH "+one, http.StatusOK,
		func(ctx context.Context, c caller, in *withBody[client.MemberChange]) (client.DeploymentGroup, error) {
			g, err := groups.Change(ctx, c.principal, in.ID, manager.GroupChange{
				Add: selectionOf(in.Body.Add.Selection), Make: newMembersOf(ctx, in.Body.Add.New),
				Remove: selectionOf(in.Body.Remove),
			})
			return describeGroup(g), err
		})
	routeGet(r, auth.View, one, groups.Get, describeGroup)
	routeList(r, auth.View, "/deployment-groups", func(ctx context.Context, c caller) ([]client.DeploymentGroup, error) {
		all, err := groups.List(ctx, c.principal)
		return describeAll(all, describeGroup), err
	})
	routeEmpty(r, auth.Operate, "DELETE "+one, func(ctx context.Context, c caller, in *groupDeletion) error {
		return groups.Delete(ctx, c.principal, in.ID, manager.GroupDeletion{Members: in.Members, Force: in.Force})
	})
	// These are as for one deployment.
	r.passesOver("DELETE "+one, idle{"delete_logs": whatever, "recursive": "false"})
	passOver[client.NewMember](r, idle{"runtime_only_evaluation": whatever, "skip_plugins_validation": whatever})
}

// groupChangeOf takes empty inputs for none given, as cfy sends those with each change.
func groupChangeOf(ctx context.Context, s client.GroupSettings) (manager.GroupChange, error) {
	change := manager.GroupChange{
		Description: s.Description, Visibility: store.Visibility(s.Visibility), Labels: manager.LabelsOf(s.Labels),
		Blueprint: s.Blueprint, Add: selectionOf(s.Selection), Make: newMembersOf(ctx, s.New),
		Replace: s.IDs != nil || s.Filter != "" || s.Group != "",
	}
	switch given := len(s.Inputs)+len(s.TextInputs) > 0; {
	case given && bool(s.ClearInputs):
		return change, fault.New(fault.Invalid, "give either default inputs or clear_default_inputs")
	case given || bool(s.ClearInputs):
		change.Inputs = &dsl.Inputs{Values: tainted(ctx, s.Inputs), Text: s.TextInputs}
	}
	return change, nil
}

func selectionOf(s client.Selection) manager.Selection {
	return manager.Selection{IDs: s.IDs, Filter: s.Filter, Rules: rulesOf(s.Rules), Group: s.Group}
}

func newMembersOf(ctx context.Context, members []client.NewMember) []manager.NewMember {
	return describeAll(members, func(m client.NewMember) manager.NewMember {
		return manager.NewMember{
			ID: m.ID, DisplayName: m.DisplayName, Site: m.Site, Labels: manager.LabelsOf(m.Labels),
			Inputs: dsl.Inputs{Values: tainted(ctx, m.Inputs), Text: m.TextInputs},
		}
	})
}

func describeGroup(g manager.Group) client.DeploymentGroup {
	return client.DeploymentGroup{
		ID: g.ID, Description: g.Description, Labels: describeLabels(g.Labels), Blueprint: g.Blueprint, Inputs: g.Inputs,
		Members: orEmpty(g.Members), Statuses: g.Standings, UpdatedAt: timeOf(g.UpdatedAt), Origin: describeOrigin(g.Origin),
	}
}
