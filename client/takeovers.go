package client

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// HeatAdoptionTerms says how a manager adopts stacks for the caller.
type HeatAdoptionTerms struct {
	// AsStacks tells that it takes an OldHeat's KeystoneToken.
	AsStacks bool `json:"as_stacks"`
}

// OldHeat is where stacks are adopted from.
type OldHeat struct {
	// URL is "" for the one in the catalog.
	URL string `json:"heat_url,omitempty"`
	// KeystoneToken is that of a member of the project, who grants the trust of each stack in the manager's Heat
	// API. Without one a stack becomes a deployment of the request's tenant, with that tenant's credentials.
	KeystoneToken string `json:"keystone_token,omitempty"`
}

// HeatCandidateQuery asks for the stacks that are yet to be adopted.
type HeatCandidateQuery struct {
	OldHeat
	AllProjects bool `json:"all_projects,omitempty"`
}

// HeatCandidate is a stack that is yet to be adopted.
type HeatCandidate struct {
	Name    string `json:"stack_name"`
	ID      string `json:"stack_id"`
	Project string `json:"project_id"`
}

// HeatCandidates is all of them.
type HeatCandidates struct {
	Items []HeatCandidate `json:"items"`
}

// NewHeatAdoption asks for a stack to be taken over.
type NewHeatAdoption struct {
	OldHeat
	// Stack is a name or an id, and Deployment is "" for the name.
	Stack      string `json:"stack"`
	Deployment string `json:"deployment_id,omitempty"`
	// Inputs and TextInputs give the hidden parameters. RecoverHidden has Heat tell those that are missing.
	Inputs        value.Map         `json:"inputs,omitempty"`
	TextInputs    map[string]string `json:"text_inputs,omitempty"`
	RecoverHidden bool              `json:"recover_hidden,omitempty"`
	// AcceptSignalLoss takes a stack whose guests poll or signal Heat.
	AcceptSignalLoss bool `json:"accept_signal_loss,omitempty"`
	Preview          bool `json:"preview,omitempty"`
	Patience
}

// HeatAdoption is what comes of adopting a stack, or would.
type HeatAdoption struct {
	StackName  string `json:"stack_name"`
	StackID    string `json:"stack_id"`
	Tenant     string `json:"tenant_name"`
	Deployment string `json:"deployment_id"`
	// Resources, Drift and the losses are left out when an adoption is repeated.
	Resources []HeatResource `json:"resources,omitempty"`
	Drift     []HeatDrift    `json:"drift,omitempty"`
	// Losses is what does not come along, and SignalLosses what AcceptSignalLoss is needed for.
	Losses       []string `json:"losses,omitempty"`
	SignalLosses []string `json:"signal_losses,omitempty"`
	// Refusals comes only with a preview.
	Refusals []string `json:"refusals,omitempty"`
	// Execution is the one that has been started. Finished tells that none is needed. With neither, and unless it
	// is a preview, the deployment's workflow "adopt" is to be resumed.
	Execution string `json:"execution_id,omitempty"`
	Finished  bool   `json:"finished"`
}

// HeatResource is one of a stack's, at any depth.
type HeatResource struct {
	Node string `json:"node_id"`
	Type string `json:"type"`
	ID   string `json:"physical_id"`
}

// HeatDrift is a way in which a resource is not as the template says.
type HeatDrift struct {
	Node   string `json:"node_id"`
	Field  string `json:"field"`
	Wanted string `json:"wanted"`
	Actual string `json:"actual"`
}

// HeatAdoptionTerms tells how AdoptHeat may be asked.
func (c *Client) HeatAdoptionTerms(ctx context.Context) (*HeatAdoptionTerms, error) {
	return get[HeatAdoptionTerms](ctx, c, route("adoptions", "heat"), nil)
}

// HeatCandidates lists the stacks that Heat has, and those whose adoption has not ended.
func (c *Client) HeatCandidates(ctx context.Context, query HeatCandidateQuery) (*HeatCandidates, error) {
	return submit[HeatCandidates](ctx, c, http.MethodPost, route("adoptions", "heat", "candidates"), query)
}

// AdoptHeat starts to take a stack over, or previews that. It may be repeated.
func (c *Client) AdoptHeat(ctx context.Context, asked NewHeatAdoption) (*HeatAdoption, error) {
	return submit[HeatAdoption](ctx, c, http.MethodPost, route("adoptions", "heat"), asked)
}
