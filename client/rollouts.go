package client

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// NewRollout asks for an update of each member of a group. It runs as an ExecutionGroup.
type NewRollout struct {
	Group string `json:"deployment_group_id"`
	// MemberInputs are laid over Inputs, by deployment. The other fields are as in NewUpdate.
	MemberInputs   map[string]value.Map `json:"member_inputs,omitempty"`
	Blueprint      string               `json:"blueprint_id,omitempty"`
	Inputs         value.Map            `json:"inputs,omitempty"`
	TextInputs     map[string]string    `json:"text_inputs,omitempty"`
	ResetInputs    []string             `json:"reset_inputs,omitempty"`
	Environments   *Environments        `json:"environments,omitempty"`
	ForceReinstall Flag                 `json:"force_reinstall,omitempty"`
	IgnoreFailure  Flag                 `json:"ignore_failure,omitempty"`
	SkipInstall    Flag                 `json:"skip_install,omitempty"`
	SkipUninstall  Flag                 `json:"skip_uninstall,omitempty"`
	SkipReinstall  Flag                 `json:"skip_reinstall,omitempty"`
	SkipDrift      Flag                 `json:"skip_drift_check,omitempty"`
	RolloutTerms
}

// RolloutTerms is how a rollout or its rollback is carried out. By default a rollout has one canary, and any
// failure stops it.
type RolloutTerms struct {
	// Preview plans, and changes nothing.
	Preview Flag `json:"preview,omitempty"`
	// Digest, from a preview, has the request refused with Conflict if any member's plan has changed since.
	// It does not cover the fields below.
	Digest string `json:"digest,omitempty"`
	// Canaries counts the members that must succeed before any other begins, unless CanaryIDs names them.
	Canaries  *int     `json:"canaries,omitempty"`
	CanaryIDs []string `json:"canary_ids,omitempty"`
	// SkipUnfit leaves out the members that cannot take the update, where they would have it refused.
	SkipUnfit Flag `json:"skip_unfit,omitempty"`
	Pace
	Patience
}

// Rollout is a rollout or another execution group as it starts, with its preview.
// A mere preview has no ID and no Status.
type Rollout struct {
	ExecutionGroup
	Digest string `json:"digest"`
	// ChangeSets has the largest first.
	ChangeSets []ChangeSet `json:"change_sets"`
	CanaryIDs  []string    `json:"canary_ids"`
	// Unchanged are the members that are up to date, and Unfit those that cannot take the update.
	Unchanged []string `json:"unchanged"`
	Unfit     []Remark `json:"unfit"`
	Warnings  []Remark `json:"warnings"`
}

// ChangeSet is what some deployments have in common: the same things happen to the same nodes, for the same causes.
type ChangeSet struct {
	Deployments  []string      `json:"deployment_ids"`
	OldBlueprint string        `json:"old_blueprint_id"`
	NewBlueprint string        `json:"new_blueprint_id"`
	Inputs       []SharedCause `json:"input_changes"`
	Changes      []NodeChange  `json:"changes"`
	// Operations counts those of all its deployments.
	Operations int `json:"operations"`
}

// NodeChange is a Change of Instances of a node, counted over all the deployments of a ChangeSet.
type NodeChange struct {
	Node       string        `json:"node_id"`
	Action     string        `json:"action"`
	Instances  int           `json:"instances"`
	Causes     []SharedCause `json:"causes"`
	Destroys   string        `json:"destroys,omitempty"`
	Unexpanded bool          `json:"unexpanded,omitempty"`
}

// SharedCause has no Old or no New where that differs from one deployment or instance to the next.
type SharedCause struct {
	Cause
	OldVaries bool `json:"old_varies,omitempty"`
	NewVaries bool `json:"new_varies,omitempty"`
}

// Remark is a text that holds for some deployments, or with none for the whole.
type Remark struct {
	Text        string   `json:"message"`
	Deployments []string `json:"deployment_ids"`
}

// StartRollout previews each member's update, and unless that is all it is asked, starts them and returns.
func (c *Client) StartRollout(ctx context.Context, r NewRollout) (*Rollout, error) {
	return submit[Rollout](ctx, c, http.MethodPost, "/rollouts", r)
}

// RollBack is StartRollout that takes each deployment which a rollout has touched back to the revision that it had.
func (c *Client) RollBack(ctx context.Context, id string, terms RolloutTerms) (*Rollout, error) {
	return submit[Rollout](ctx, c, http.MethodPost, route("rollouts", id, "rollback"), terms)
}
