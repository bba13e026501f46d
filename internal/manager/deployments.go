package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

func (a *Access) deploymentKey(id string) store.DeploymentKey {
	return store.DeploymentKey{Tenant: a.tenant, ID: id}
}

func (a *Access) deploymentRecord(ctx context.Context, id string) (*store.Deployment, error) {
	return store.Read(ctx, a.store, func(v *store.View) (*store.Deployment, error) { return a.readDeployment(v, id) })
}

// Deployment returns one deployment, with what its plan declares.
func (a *Access) Deployment(ctx context.Context, id string) (client.Deployment, error) {
	d, err := a.open(ctx, id)
	if err != nil {
		return client.Deployment{}, a.explainAbsence(ctx, id, err)
	}
	return a.describeFully(d), nil
}

func (a *Access) explainAbsence(ctx context.Context, id string, cause error) error {
	at, err := store.Read(ctx, a.store, func(v *store.View) (time.Time, error) { return v.Deployments().DeletedAt(a.deploymentKey(id)) })
	if err != nil || !errors.Is(cause, store.ErrNotFound) {
		return cause
	}
	return fault.New(fault.Deleted, "%v: it was deleted at %s", cause, at.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// Deployments returns a page of deployments, and how many all pages hold. It
// reads no plan.
func (a *Access) Deployments(ctx context.Context, q store.Query) ([]client.Deployment, int, error) {
	return find(ctx, a, q, func(v *store.View, q store.Query) ([]*store.Deployment, int, error) {
		return v.Deployments().Find(q)
	}, a.describeDeployment)
}

// Outputs evaluates a deployment's outputs. They are what the blueprint chose
// to publish, so secrets in them are shown, but for those that the caller
// could not read from the secret store.
func (a *Access) Outputs(ctx context.Context, id string) (client.Outputs, error) {
	found, err := a.evaluate(ctx, id, func(p *plan.Plan) map[string]plan.Output { return p.Outputs })
	return client.Outputs{
		Deployment: id, Outputs: found.Values, Stale: found.Stale, Errors: found.Errors, Warning: warningOf(found),
	}, err
}

func warningOf(found workflow.Outputs) string {
	var warnings []string
	if len(found.Stale) > 0 {
		const warning = "the cloud could not be asked, so these outputs have their last known values: %s (%s)"
		warnings = append(warnings, fmt.Sprintf(warning, abridge(found.Stale), found.Cause))
	}
	for _, name := range slices.Sorted(maps.Keys(found.Errors)) {
		warnings = append(warnings, fmt.Sprintf("%q has no value: %s", name, found.Errors[name]))
	}
	return strings.Join(warnings, "; ")
}

// Capabilities evaluates a deployment's capabilities, as Outputs does.
func (a *Access) Capabilities(ctx context.Context, id string) (client.Capabilities, error) {
	found, err := a.evaluate(ctx, id, func(p *plan.Plan) map[string]plan.Output { return p.Capabilities })
	return client.Capabilities{Deployment: id, Capabilities: found.Values, Errors: found.Errors}, err
}

// section picks the outputs or the capabilities.
type section func(*plan.Plan) map[string]plan.Output

func (a *Access) evaluate(ctx context.Context, id string, of section) (workflow.Outputs, error) {
	d, err := a.open(ctx, id)
	if err != nil {
		return workflow.Outputs{}, err
	}
	found := d.Outputs(ctx, expressionsOf(of(d.Topology().Plan())))
	found.Values, err = a.publish(ctx, found.Values)
	return found, err
}

func expressionsOf(outputs map[string]plan.Output) value.Map {
	expressions := make(value.Map, len(outputs))
	for name, output := range outputs {
		expressions[name] = output.Value.V
	}
	return expressions
}

// DeleteDeployment forgets a deployment. Unless forced, nothing of it may be
// installed and no other may depend on it.
func (a *Access) DeleteDeployment(ctx context.Context, id string, force bool) error {
	return a.deleteDeployment(ctx, id, force, "")
}

func (a *Access) deleteDeployment(ctx context.Context, id string, force bool, by string) error {
	err := a.store.Update(ctx, func(tx *store.Tx) error {
		d, err := a.readDeployment(&tx.View, id)
		if err != nil {
			return err
		}
		if d.Busy() {
			return fault.New(fault.Needed, "deployment %q is running execution %s: wait for it, or cancel it", id, d.Latest)
		}
		if !force {
			if err := cmp.Or(checkUnneeded(d, "delete", by), checkUninstalled(&tx.View, d)); err != nil {
				return err
			}
		}
		if err := cmp.Or(a.release(tx, d), a.dropSuperseded(tx, d)); err != nil {
			return err
		}
		return tx.Deployments().Delete(d.DeploymentKey, time.Now())
	})
	if err != nil {
		return err
	}
	return a.manager.config.Hub.Forget(context.WithoutCancel(ctx), a.tenant, id)
}

func checkUninstalled(v *store.View, d *store.Deployment) error {
	instances, err := v.Instances().List(d.DeploymentKey)
	var live []string
	for _, instance := range instances {
		if !instance.State.Absent() {
			live = append(live, string(instance.ID))
		}
	}
	if len(live) > 0 {
		return fault.New(fault.Needed, "deployment %q has live instances (%s): uninstall it, or delete it by force and leave their resources", d.ID, abridge(live))
	}
	return err
}

func deploymentOrigin(d *store.Deployment) client.Origin {
	return originOf(d.Tenant, d.Visibility, d.CreatedAt, d.CreatedBy)
}

func (*Access) describeDeployment(d *store.Deployment) client.Deployment {
	installation, overall, latest := d.Standing()
	return client.Deployment{
		ID: d.ID, Blueprint: d.Blueprint, DisplayName: d.DisplayName, Description: d.Description, Labels: labelSet(d.Labels).list(),
		InstallationStatus: installation, DeploymentStatus: overall, LatestExecution: string(d.Latest), LatestExecutionStatus: latest,
		UpdatedAt: client.Time{Time: d.CreatedAt}, Origin: deploymentOrigin(d),
	}
}

func (a *Access) describeFully(d *workflow.Deployment) client.Deployment {
	t, described := d.Topology(), a.describeDeployment(d.Record())
	p := t.Plan()
	described.Inputs = showInputs(d.Redactor(), p.Inputs, p.HiddenInputs)
	described.Outputs, described.Capabilities = showOutputs(d.Redactor(), p.Outputs), showOutputs(d.Redactor(), p.Capabilities)
	for _, name := range slices.Sorted(maps.Keys(p.Workflows)) {
		declared := p.Workflows[name]
		declared.Parameters = showParameters(declared.Parameters)
		described.Workflows = append(described.Workflows, client.Workflow{
			Name: name, WorkflowDocument: plan.DescribeWorkflow(declared), Available: workflow.Available(t, name),
		})
	}
	described.Groups, described.ScalingGroups = p.Groups, map[string]client.ScalingGroup{}
	for name, group := range p.ScalingGroups {
		described.ScalingGroups[name] = client.ScalingGroup{
			Members: group.Members, Properties: client.GroupCounts{Counts: group.Counts, Current: t.Count(name, group.Counts)},
		}
	}
	described.Warnings = a.manager.automationWarnings(p)
	return described
}
