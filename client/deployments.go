package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Deployment is a blueprint with its inputs filled in, and its instances.
type Deployment struct {
	ID          string  `json:"id"`
	Blueprint   string  `json:"blueprint_id"`
	DisplayName string  `json:"display_name"`
	Description string  `json:"description"`
	Labels      []Label `json:"labels"`
	// InstallationStatus is "active" if all instances are started, else "inactive".
	InstallationStatus string `json:"installation_status"`
	// DeploymentStatus is "good", "in_progress" or "requires_attention", or "held" until an adoption is confirmed.
	DeploymentStatus string `json:"deployment_status"`
	// Condition is the first that is true of "held", "in_progress", "broken", "failed" (its latest execution),
	// "update_unfinished", "partly_installed", "not_installed", "drifted" and "installed".
	Condition string `json:"condition"`
	// LiveInstances counts those for which something may exist, and is nil while a workflow runs.
	LiveInstances *int `json:"live_instances"`
	// BrokenInstances and DriftedInstances count those that a check has found to be.
	BrokenInstances  int    `json:"unavailable_instances"`
	DriftedInstances int    `json:"drifted_instances"`
	LatestExecution  string `json:"latest_execution"`
	// LatestExecutionStatus is "completed", "failed", "cancelled" or "in_progress".
	LatestExecutionStatus string `json:"latest_execution_status"`
	// Site is nil for none.
	Site      *string `json:"site_name"`
	UpdatedAt Time    `json:"updated_at"`
	Origin

	// The fields below come from the plan. A listing leaves them out.
	Inputs        value.Map               `json:"inputs,omitzero"`
	Outputs       map[string]plan.Output  `json:"outputs,omitzero"`
	Capabilities  map[string]plan.Output  `json:"capabilities,omitzero"`
	Workflows     []Workflow              `json:"workflows,omitzero"`
	Groups        map[string]plan.Group   `json:"groups,omitzero"`
	ScalingGroups map[string]ScalingGroup `json:"scaling_groups,omitzero"`
	// Warnings names what the blueprint asks for and the manager does not do.
	Warnings []string `json:"warnings,omitempty"`
}

// Workflow is one that a deployment declares.
type Workflow struct {
	Name string `json:"name"`
	plan.WorkflowDocument
	Available bool `json:"is_available"`
}

// ScalingGroup is a set of nodes that are copied together.
type ScalingGroup struct {
	Members    []string    `json:"members"`
	Properties GroupCounts `json:"properties"`
}

// GroupCounts is a scaling group's bounds and its present size.
type GroupCounts struct {
	plan.Counts
	Current int `json:"current_instances"`
}

// NewDeployment asks for a deployment.
type NewDeployment struct {
	Blueprint string    `json:"blueprint_id"`
	Inputs    value.Map `json:"inputs,omitempty"`
	// TextInputs are read as the types that the blueprint declares for them.
	TextInputs  map[string]string   `json:"text_inputs,omitempty"`
	DisplayName string              `json:"display_name,omitempty"`
	Labels      []map[string]string `json:"labels,omitempty"`
	// Visibility is "private", or by default "tenant".
	Visibility string `json:"visibility,omitempty"`
	// Site is "" for none.
	Site string `json:"site_name,omitempty"`
	// Environments apply after those that were uploaded with the template.
	Environments *Environments `json:"environments,omitempty"`
	// IfAbsent accepts a deployment of that id if it has the same blueprint and inputs.
	IfAbsent Flag `json:"if_absent,omitempty"`
}

// DetailsChange of a blueprint or a deployment leaves as it is whatever is zero in it.
type DetailsChange struct {
	// Labels replace all but those that begin with "csys-".
	Labels []map[string]string `json:"labels,omitzero"`
	// AddLabels and RemoveLabels leave the others as they are, whoever else changes those meanwhile.
	AddLabels    []Label `json:"add_labels,omitempty"`
	RemoveLabels []Label `json:"remove_labels,omitempty"`
	// DisplayName applies to a deployment.
	DisplayName string `json:"display_name,omitempty"`
	// Visibility can only widen.
	Visibility string `json:"visibility,omitempty"`
	// Creator names the user who is to own it. That takes a manager of the tenant.
	Creator string `json:"creator,omitempty"`
}

// ChangeDeployment sets a deployment's labels, name or visibility.
func (c *Client) ChangeDeployment(ctx context.Context, id string, change DetailsChange) (*Deployment, error) {
	return submit[Deployment](ctx, c, http.MethodPatch, route("deployments", id), change)
}

// ChangeBlueprint sets a blueprint's labels or visibility.
func (c *Client) ChangeBlueprint(ctx context.Context, id string, change DetailsChange) (*Blueprint, error) {
	return submit[Blueprint](ctx, c, http.MethodPatch, route("blueprints", id), change)
}

// Environments are a template's environment files, with the files that they name.
type Environments struct {
	// Archive is as in an Upload.
	Archive []byte `json:"archive"`
	// Paths name the environments in it. Later ones win.
	Paths []string `json:"paths"`
}

// Outputs holds the present values of a deployment's outputs.
type Outputs struct {
	Deployment string    `json:"deployment_id"`
	Outputs    value.Map `json:"outputs"`
	// Stale names the outputs that have their last known values, as the cloud
	// could not be asked. Warning says so, and why any has no value.
	Stale   []string `json:"stale,omitempty"`
	Warning string   `json:"warning,omitempty"`
	// Errors says, by name, why each is null that cannot be worked out.
	Errors map[string]string `json:"errors,omitempty"`
}

// Capabilities holds the present values of a deployment's capabilities.
type Capabilities struct {
	Deployment   string    `json:"deployment_id"`
	Capabilities value.Map `json:"capabilities"`
	// Errors is as in Outputs.
	Errors map[string]string `json:"errors,omitempty"`
}

// CreateDeployment makes a deployment with its instances. It installs nothing.
func (c *Client) CreateDeployment(ctx context.Context, id string, d NewDeployment) (*Deployment, error) {
	return submit[Deployment](ctx, c, http.MethodPut, route("deployments", id), d)
}

// Deployment returns one deployment.
func (c *Client) Deployment(ctx context.Context, id string) (*Deployment, error) {
	return get[Deployment](ctx, c, route("deployments", id), nil)
}

// Deployments lists deployments. A query's _label=KEY:VALUE keeps those with that label.
func (c *Client) Deployments(ctx context.Context, query url.Values) (*List[Deployment], error) {
	return get[List[Deployment]](ctx, c, "/deployments", query)
}

// Outputs evaluates a deployment's outputs.
func (c *Client) Outputs(ctx context.Context, id string) (*Outputs, error) {
	return get[Outputs](ctx, c, route("deployments", id, "outputs"), nil)
}

// Capabilities evaluates a deployment's capabilities.
func (c *Client) Capabilities(ctx context.Context, id string) (*Capabilities, error) {
	return get[Capabilities](ctx, c, route("deployments", id, "capabilities"), nil)
}

// DeleteDeployment forgets a deployment. With force it does so even if it has
// live instances, whose resources then stay, or if others depend on it.
func (c *Client) DeleteDeployment(ctx context.Context, id string, force bool) error {
	return c.remove(ctx, route("deployments", id), force)
}
