package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// DeploymentGroup is a set of deployments that are changed together. It has only the members that the caller sees.
type DeploymentGroup struct {
	ID          string  `json:"id"`
	Description string  `json:"description"`
	Labels      []Label `json:"labels"`
	// Blueprint and Inputs are those of the members that are made for it. Hidden inputs are redacted.
	Blueprint string    `json:"default_blueprint_id"`
	Inputs    value.Map `json:"default_inputs"`
	Members   []string  `json:"deployment_ids"`
	// Statuses counts the members by their DeploymentStatus.
	Statuses  map[string]int `json:"deployment_statuses"`
	UpdatedAt Time           `json:"updated_at"`
	Origin
}

// Selection is the deployments that any of its parts finds. A filter that matches nothing is refused.
type Selection struct {
	IDs []string `json:"deployment_ids,omitzero"`
	// Filter is a stored one.
	Filter string       `json:"filter_id,omitempty"`
	Rules  []FilterRule `json:"filter_rules,omitempty"`
	Group  string       `json:"deployments_from_group,omitempty"`
}

// Joining is who joins a group: deployments that there are, and new ones of its blueprint.
type Joining struct {
	Selection
	New []NewMember `json:"new_deployments,omitempty"`
}

// MaxNewMembers is how many deployments one request may make for a group.
const MaxNewMembers = 10_000

// NewMember asks for a deployment of a group's blueprint. ID and DisplayName may hold {group_id}, {blueprint_id},
// {site_name}, {count} and {uuid}.
type NewMember struct {
	// ID is "" for the blueprint's id_template, or else "{group_id}-{uuid}".
	ID          string `json:"id,omitempty"`
	DisplayName string `json:"display_name,omitempty"`
	Site        string `json:"site_name,omitempty"`
	// Inputs and TextInputs are laid over the group's.
	Inputs     value.Map           `json:"inputs,omitempty"`
	TextInputs map[string]string   `json:"text_inputs,omitempty"`
	Labels     []map[string]string `json:"labels,omitempty"`
}

// GroupSettings makes or changes a group. It leaves as it is whatever is zero in it.
type GroupSettings struct {
	Description *string `json:"description,omitempty"`
	// Visibility is "private" or "tenant", and can only widen.
	Visibility string `json:"visibility,omitempty"`
	// Labels that come or go do so on each member too.
	Labels    []map[string]string `json:"labels,omitzero"`
	Blueprint string              `json:"blueprint_id,omitempty"`
	// Inputs and TextInputs replace the present ones, if either has any.
	Inputs     value.Map         `json:"default_inputs,omitempty"`
	TextInputs map[string]string `json:"default_text_inputs,omitempty"`
	// ClearInputs drops them.
	ClearInputs Flag `json:"clear_default_inputs,omitempty"`
	// A Selection with IDs, a Filter or a Group takes the place of the present members. Rules alone add to them.
	Joining
}

// MemberChange adds members to a group, and removes others.
type MemberChange struct {
	Add    Joining   `json:"add,omitzero"`
	Remove Selection `json:"remove,omitzero"`
}

// PutDeploymentGroup makes a group, or changes it.
func (c *Client) PutDeploymentGroup(ctx context.Context, id string, s GroupSettings) (*DeploymentGroup, error) {
	return submit[DeploymentGroup](ctx, c, http.MethodPut, route("deployment-groups", id), s)
}

// ChangeMembers changes who is in a group.
func (c *Client) ChangeMembers(ctx context.Context, id string, change MemberChange) (*DeploymentGroup, error) {
	return submit[DeploymentGroup](ctx, c, http.MethodPatch, route("deployment-groups", id), change)
}

// DeploymentGroup returns one group.
func (c *Client) DeploymentGroup(ctx context.Context, id string) (*DeploymentGroup, error) {
	return get[DeploymentGroup](ctx, c, route("deployment-groups", id), nil)
}

// DeploymentGroups lists groups. Deployments lists the members of one, with _group_id in its query.
func (c *Client) DeploymentGroups(ctx context.Context, query url.Values) (*List[DeploymentGroup], error) {
	return get[List[DeploymentGroup]](ctx, c, "/deployment-groups", query)
}

// GroupDeletion says what goes with a group.
type GroupDeletion struct {
	// Members has its deployments deleted too, and Force is as for one of them.
	Members, Force bool
}

// DeleteDeploymentGroup removes a group.
func (c *Client) DeleteDeploymentGroup(ctx context.Context, id string, how GroupDeletion) error {
	query := url.Values{"delete_deployments": {strconv.FormatBool(how.Members)}, "force": {strconv.FormatBool(how.Force)}}
	_, err := c.send(ctx, request{method: http.MethodDelete, path: route("deployment-groups", id), query: query})
	return err
}
