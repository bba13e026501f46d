package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// ExecutionGroup is a workflow that runs on the members of a deployment group, some at a time.
// With the workflow "update" it is a rollout.
type ExecutionGroup struct {
	ID       string `json:"id"`
	Group    string `json:"deployment_group_id"`
	Workflow string `json:"workflow_id"`
	// Status is Failed both if it was stopped by failures, when members still wait, and if it ended with some.
	Status Status `json:"status"`
	// Error tells which. It is set as soon as no more members will be started.
	Error string `json:"error"`
	// Blueprint is the one that a rollout leads to, if it names one, and Inputs names those that it sets.
	Blueprint string   `json:"blueprint_id,omitempty"`
	Inputs    []string `json:"input_names,omitempty"`
	// Reverts is the rollout that this one takes back, and RevertedBy the last one that takes this one back.
	Reverts    string `json:"rollback_of,omitempty"`
	RevertedBy string `json:"rolled_back_by,omitempty"`

	Concurrency int `json:"concurrency"`
	// Canaries counts the first members, which must succeed before any other begins.
	Canaries int `json:"canaries"`
	// MaxFailures is -1 for no bound.
	MaxFailures  int          `json:"max_failures"`
	SuccessGroup string       `json:"success_group_id"`
	FailureGroup string       `json:"failed_group_id"`
	Members      MemberCounts `json:"members"`
	// Executions is set only in the reply to a request for one group.
	Executions []string `json:"execution_ids,omitzero"`
	EndedAt    Time     `json:"ended_at"`
	Origin
}

// MemberCounts counts an execution group's members by their states.
type MemberCounts struct {
	Total     int `json:"total"`
	Waiting   int `json:"waiting"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
	Skipped   int `json:"skipped"`
}

// ExecutionGroupMember is one deployment's part in an execution group.
type ExecutionGroupMember struct {
	Deployment string `json:"deployment_id"`
	Canary     bool   `json:"canary"`
	// State is one of those of MemberCounts, and Reason tells why it failed or was skipped.
	State  string `json:"state"`
	Reason string `json:"reason"`
	// Execution is "" until one has been started.
	Execution string `json:"execution_id"`
}

// Pace says how fast an execution group goes and when it stops. Nil stands for the default, or for no change.
type Pace struct {
	// Concurrency is how many members run at once, by default 5. With 0 the group is paused.
	Concurrency *int `json:"concurrency,omitempty"`
	// MaxFailures is how many may fail before no more are started, or -1 for any number.
	MaxFailures *int `json:"max_failures,omitempty"`
}

// NewExecutionGroup asks for a workflow to be run on the members of a group. By default failures do not stop it.
type NewExecutionGroup struct {
	Group    string `json:"deployment_group_id"`
	Workflow string `json:"workflow_id"`
	// MemberParameters are laid over Parameters, by deployment.
	Parameters            value.Map            `json:"default_parameters,omitempty"`
	MemberParameters      map[string]value.Map `json:"parameters,omitempty"`
	AllowCustomParameters Flag                 `json:"allow_custom_parameters,omitempty"`
	Force                 Flag                 `json:"force,omitempty"`
	// Preview and Digest are as in RolloutTerms. With no digest, each member is planned as it stands at its turn.
	Preview Flag   `json:"preview,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Pace
	Patience
}

// Stop has an execution group start no more members, and lets the running ones finish.
const Stop Action = "stop"

// GroupSteering is the request for an Action on an execution group.
type GroupSteering struct {
	Action Action `json:"action"`
	// SkipFailed has a resume leave the members that have failed, and count them no longer against the bound.
	SkipFailed Flag `json:"skip_failed,omitempty"`
	// Pace goes only with a resume.
	Pace
}

// ExecutionGroupChange leaves as it is whatever is zero in it.
type ExecutionGroupChange struct {
	// SuccessGroup and FailureGroup are the deployment groups that members join as they end, or have ended.
	SuccessGroup string `json:"success_group_id,omitempty"`
	FailureGroup string `json:"failure_group_id,omitempty"`
	Pace
}

// StartExecutionGroup previews a workflow on a group, and unless that is all it is asked, starts it and returns.
func (c *Client) StartExecutionGroup(ctx context.Context, g NewExecutionGroup) (*Rollout, error) {
	return submit[Rollout](ctx, c, http.MethodPost, "/execution-groups", g)
}

// SteerExecutionGroup stops, cancels or resumes an execution group or a rollout.
func (c *Client) SteerExecutionGroup(ctx context.Context, id string, s GroupSteering) (*ExecutionGroup, error) {
	return submit[ExecutionGroup](ctx, c, http.MethodPost, route("execution-groups", id), s)
}

// ChangeExecutionGroup changes an execution group or a rollout.
func (c *Client) ChangeExecutionGroup(
	ctx context.Context, id string, change ExecutionGroupChange,
) (*ExecutionGroup, error) {
	return submit[ExecutionGroup](ctx, c, http.MethodPatch, route("execution-groups", id), change)
}

// ExecutionGroup returns one execution group or rollout.
func (c *Client) ExecutionGroup(ctx context.Context, id string) (*ExecutionGroup, error) {
	return get[ExecutionGroup](ctx, c, route("execution-groups", id), nil)
}

// ExecutionGroups lists execution groups and rollouts.
func (c *Client) ExecutionGroups(ctx context.Context, query url.Values) (*List[ExecutionGroup], error) {
	return get[List[ExecutionGroup]](ctx, c, "/execution-groups", query)
}

// ExecutionGroupMembers lists an execution group's members in the order of their starts. Its query takes state, _offset
// and _size.
func (c *Client) ExecutionGroupMembers(
	ctx context.Context, id string, query url.Values,
) (*List[ExecutionGroupMember], error) {
	return get[List[ExecutionGroupMember]](ctx, c, route("execution-groups", id, "members"), query)
}
