package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// NewUpdate asks for a deployment to be changed with the least work.
type NewUpdate struct {
	// Blueprint is "" for the present one. With Files it is the id to store them under.
	Blueprint string `json:"blueprint_id,omitempty"`
	// Files bring a blueprint along. It is stored only if the update begins.
	Files *Files `json:"files,omitempty"`
	// Inputs and TextInputs are laid over the present inputs.
	Inputs     value.Map         `json:"inputs,omitempty"`
	TextInputs map[string]string `json:"text_inputs,omitempty"`
	// ResetInputs names those that return to their defaults.
	ResetInputs []string `json:"reset_inputs,omitempty"`
	// Environments, unless nil, replace those that were given for this deployment alone. Empty ones remove them.
	Environments *Environments `json:"environments,omitempty"`
	// Rollback returns to Revision, or with 0, to the one before the last update.
	Rollback Flag `json:"rollback,omitempty"`
	Revision int  `json:"revision,omitempty"`

	// Preview plans, and changes nothing.
	Preview Flag `json:"preview,omitempty"`
	// Digest, from a preview, has the request refused with Conflict if the plan has changed since.
	Digest string `json:"digest,omitempty"`
	// Workflow is refused unless it is "" or "update".
	Workflow string `json:"workflow_id,omitempty"`
	// Reinstall names instances to replace, changed or not.
	Reinstall      []string `json:"reinstall_list,omitempty"`
	ForceReinstall Flag     `json:"force_reinstall,omitempty"`
	IgnoreFailure  Flag     `json:"ignore_failure,omitempty"`
	SkipInstall    Flag     `json:"skip_install,omitempty"`
	SkipUninstall  Flag     `json:"skip_uninstall,omitempty"`
	SkipReinstall  Flag     `json:"skip_reinstall,omitempty"`
	// Install installs the deployment if nothing of it is installed.
	Install Flag `json:"install,omitempty"`
	// SkipDrift leaves unrepaired what the last check of drift found.
	SkipDrift Flag `json:"skip_drift_check,omitempty"`
	Patience
}

// Files is an Upload that travels within JSON, unless it has Content.
type Files struct {
	Upload
	Archive []byte `json:"archive,omitempty"`
}

// Update is one change of a deployment, or its preview. Secrets in it are redacted.
type Update struct {
	// ID is that of its execution. Both are "" for a preview.
	ID         string `json:"id"`
	Execution  string `json:"execution_id"`
	Deployment string `json:"deployment_id"`
	// State is "preview", "updating", "successful" or "failed".
	State        string       `json:"state"`
	OldBlueprint string       `json:"old_blueprint_id"`
	NewBlueprint string       `json:"new_blueprint_id"`
	OldInputs    value.Map    `json:"old_inputs"`
	NewInputs    value.Map    `json:"new_inputs"`
	Steps        []UpdateStep `json:"steps"`
	// Returns is the revision that a rollback goes back to.
	Returns int `json:"returns_to_revision,omitempty"`
	// Digest is that of a preview, or the one that an update was given.
	Digest string `json:"digest,omitempty"`
	// Dependents is always null. Cloudify's command line reads the key.
	Dependents []string `json:"recursive_dependencies"`
	Origin

	// The fields below are set in the reply that starts it.

	// Inputs lists those that change, hidden ones too.
	Inputs   []Cause  `json:"input_changes,omitzero"`
	Graph    *Graph   `json:"graph,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// UpdateStep is Cloudify's summary of a change to one node.
type UpdateStep struct {
	// Action is "add", "remove" or "modify".
	Action string `json:"action"`
	// EntityType is "node", and Entity has "nodes" and its name.
	EntityType string   `json:"entity_type"`
	Entity     []string `json:"entity_id"`
}

// Change is what a Graph does to one instance.
type Change struct {
	Instance string `json:"node_instance_id"`
	Node     string `json:"node_id"`
	// Action is "add", "remove", "update", "replace", "restore", "relink", or "perhaps" if
	// it depends on a value that is known only later.
	Action string  `json:"action"`
	Causes []Cause `json:"causes"`
	// Destroys names the data that is lost, if any.
	Destroys string `json:"destroys,omitempty"`
	// Unexpanded tells that the instance's children are planned when it is reached.
	Unexpanded bool `json:"unexpanded,omitempty"`
}

// Cause is a value that goes from Old to New, or else what Note says of it.
type Cause struct {
	Path string    `json:"path"`
	Old  value.Box `json:"old"`
	New  value.Box `json:"new"`
	Note string    `json:"note,omitempty"`
	// Later tells that New is an expression whose value is known only in the run.
	Later bool `json:"known_later,omitempty"`
	// Forces tells that this cause needs a replacement.
	Forces bool `json:"forces_replacement,omitempty"`
}

// Revision is one of the plans that a deployment has had.
type Revision struct {
	Number    int       `json:"revision"`
	Blueprint string    `json:"blueprint_id"`
	Inputs    value.Map `json:"inputs"`
	// Execution is the update that brought it, and Status how that stands. Both
	// are "" for the first revision.
	Execution string `json:"execution_id"`
	Status    Status `json:"status"`
	// Environments names the files that were given for this deployment alone.
	Environments []string `json:"environments,omitempty"`
	// Expired tells that its files have been deleted for their age, so that no rollback can return to it.
	Expired bool `json:"expired,omitempty"`
	// InputChanges and Steps tell how it differs from the one before, and Returns is as in Update.
	InputChanges []Cause      `json:"input_changes,omitempty"`
	Steps        []UpdateStep `json:"steps,omitempty"`
	Returns      int          `json:"returns_to_revision,omitempty"`
	Origin
}

// StartUpdate starts an update and returns at once.
func (c *Client) StartUpdate(ctx context.Context, deployment string, u NewUpdate) (*Update, error) {
	if u.Files != nil && u.Files.Content != nil {
		path := route("deployment-updates", deployment, "update", "upload")
		return submitForm[Update](ctx, c, http.MethodPost, path, u, u.Files.Content)
	}
	return submit[Update](ctx, c, http.MethodPost, route("deployment-updates", deployment, "update", "initiate"), u)
}

// Update returns one update.
func (c *Client) Update(ctx context.Context, id string) (*Update, error) {
	return get[Update](ctx, c, route("deployment-updates", id), nil)
}

// Updates lists updates.
func (c *Client) Updates(ctx context.Context, query url.Values) (*List[Update], error) {
	return get[List[Update]](ctx, c, "/deployment-updates", query)
}

// Revisions lists a deployment's revisions, oldest first.
func (c *Client) Revisions(ctx context.Context, deployment string) (*List[Revision], error) {
	return get[List[Revision]](ctx, c, route("deployments", deployment, "revisions"),
		url.Values{"_get_all_results": {"true"}})
}
