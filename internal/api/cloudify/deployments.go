package cloudify

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addDeployments(r *router, m *manager.Manager) {
	deployments := m.Deployments
	const one = "/deployments/{id}"
	create := func(
		ctx context.Context, who auth.Principal, id string, d manager.NewDeployment,
	) (manager.Deployment, error) {
		d.Inputs.Values = tainted(ctx, d.Inputs.Values)
		return deployments.Create(ctx, who, id, d)
	}
	routeChange(r, auth.Operate, "PUT "+one, http.StatusCreated, newDeploymentOf, create, describeDeployment)
	routeGet(r, auth.View, one, deployments.Get, describeDeployment)
	routeGet(r, auth.View, one+"/outputs", deployments.Outputs, describeOutputs)
	routeGet(r, auth.View, one+"/capabilities", deployments.Capabilities, describeCapabilities)
	routeEmpty(r, auth.Operate, "DELETE "+one, func(ctx context.Context, c caller, in *deploymentDeletion) error {
		if in.Recursive {
			if err := deployments.CheckChildless(ctx, c.principal, in.ID); err != nil {
				return err
			}
		}
		return deployments.Delete(ctx, c.principal, in.ID, in.Force)
	})
	page := deploymentsPage(deployments, selectedDeployments(m))
	addListing(r, auth.View, "/deployments", page)
	addSummary(r, "deployments", page, counter{store.DeploymentFields, deployments.Tally})
	addSearch(r, "/deployments", page)
	addLabels(r, "deployments", deployments.Find, func(d manager.Deployment) manager.Labels { return d.Labels })
	for _, pattern := range []string{"PATCH " + one, "PATCH " + one + "/set-visibility"} {
		routeChange(r, auth.Operate, pattern, http.StatusOK, detailsChangeOf, deployments.Change, describeDeployment)
	}
}

type deploymentDeletion struct {
	ID        string `path:"id"`
	Force     bool   `query:"force"`
	Recursive bool   `query:"recursive"`
}

func isOfPlan(field string) bool {
	return slices.Contains([]string{"inputs", "outputs", "capabilities", "workflows", "groups", "scaling_groups"}, field)
}

// deploymentsPage reads the plans of a page only if _include names what they hold.
func deploymentsPage(deployments *manager.Deployments, brief pager[client.Deployment]) pager[client.Deployment] {
	return func(ctx context.Context, c caller) (client.List[client.Deployment], error) {
		page, err := brief(ctx, c)
		if err != nil || !slices.ContainsFunc(included(c.query), isOfPlan) {
			return page, err
		}
		for i, item := range page.Items {
			who, err := c.tenants.Authorize(ctx, c.who, item.Tenant, auth.View)
			if err != nil {
				return page, err
			}
			d, err := deployments.Get(ctx, who, item.ID)
			if err != nil {
				return page, err
			}
			page.Items[i] = describeDeployment(d)
		}
		return page, nil
	}
}

func newDeploymentOf(d client.NewDeployment) (manager.NewDeployment, error) {
	return manager.NewDeployment{
		Blueprint: d.Blueprint, Inputs: dsl.Inputs{Values: d.Inputs, Text: d.TextInputs},
		DisplayName: d.DisplayName, Labels: manager.LabelsOf(d.Labels), Visibility: store.Visibility(d.Visibility),
		Environments: (*store.Environments)(d.Environments), IfAbsent: bool(d.IfAbsent), Site: d.Site,
	}, nil
}

func describeDeployment(d manager.Deployment) client.Deployment {
	described := client.Deployment{
		ID: d.ID, Blueprint: d.Blueprint, DisplayName: d.DisplayName, Description: d.Description,
		InstallationStatus: d.Standing.Installation, DeploymentStatus: d.Standing.Overall,
		Condition: string(d.Health.Condition), LiveInstances: d.Health.Live,
		BrokenInstances: d.Health.Broken, DriftedInstances: d.Health.Drifted,
		LatestExecution: string(d.Latest), LatestExecutionStatus: d.Standing.Latest,
		Labels: describeLabels(d.Labels), UpdatedAt: timeOf(d.CreatedAt), Origin: describeOrigin(d.Origin),
	}
	if d.Site != "" {
		described.Site = &d.Site
	}
	declared := d.Declared
	if declared == nil {
		return described
	}
	described.Inputs = declared.Inputs
	described.Outputs, described.Capabilities = declared.Outputs, declared.Capabilities
	described.Workflows = describeAll(declared.Workflows, func(w manager.Workflow) client.Workflow {
		return client.Workflow{Name: w.Name, WorkflowDocument: plan.DescribeWorkflow(w.Workflow), Available: w.Available}
	})
	described.Groups = declared.Groups
	described.ScalingGroups = map[string]client.ScalingGroup{}
	for name, group := range declared.ScalingGroups {
		counts := client.GroupCounts{Counts: group.Counts, Current: group.Current}
		described.ScalingGroups[name] = client.ScalingGroup{Members: group.Members, Properties: counts}
	}
	described.Warnings = declared.Warnings
	return described
}

func describeOutputs(o manager.Outputs) client.Outputs {
	return client.Outputs{
		Deployment: o.Deployment, Outputs: o.Values, Stale: o.Stale, Errors: o.Errors, Warning: o.Warning,
	}
}

func describeCapabilities(o manager.Outputs) client.Capabilities {
	return client.Capabilities{Deployment: o.Deployment, Capabilities: o.Values, Errors: o.Errors}
}
