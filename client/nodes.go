package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Node is a node template of a deployment. Secrets in it are redacted.
type Node struct {
	plan.NodeDocument
	Deployment string `json:"deployment_id"`
	Blueprint  string `json:"blueprint_id"`
	// Count is per container, and Actual in the whole deployment.
	Count  int `json:"number_of_instances"`
	Min    int `json:"min_number_of_instances"`
	Max    int `json:"max_number_of_instances"`
	Actual int `json:"actual_number_of_instances"`
	// Default is the count at first. The planned ones equal Count and Actual.
	Default       int `json:"deploy_number_of_instances"`
	Planned       int `json:"planned_number_of_instances"`
	ActualPlanned int `json:"actual_planned_number_of_instances"`
	// Drifted and Unavailable count the instances in which the last checks found drift, or a fault.
	Drifted     int `json:"drifted_instances"`
	Unavailable int `json:"unavailable_instances"`
	// Origin is the deployment's.
	Origin
}

// NodeInstance is one copy of a node. Secrets in it are redacted.
type NodeInstance struct {
	plan.InstanceDocument
	Deployment string    `json:"deployment_id"`
	State      string    `json:"state"`
	Version    int       `json:"version"`
	Runtime    value.Map `json:"runtime_properties"`
	// Retired marks a generation that an unfinished update has replaced or removed.
	Retired bool `json:"retired,omitempty"`
	// Broken and Drift are what the last checks found, until it is mended.
	Broken string  `json:"broken,omitempty"`
	Drift  []Drift `json:"drift,omitempty"`
	// Setback is nil unless a workflow has failed or stopped at it.
	Setback *Setback `json:"setback,omitempty"`
	// Origin is the deployment's.
	Origin
}

// Setback is what keeps an instance from going on.
type Setback struct {
	// State is "failed", "retrying", or "interrupted" if its execution ended first.
	State string `json:"state"`
	// These are "" for an instance that was interrupted with no failure of its own.
	Execution string `json:"execution_id,omitempty"`
	Operation string `json:"operation,omitempty"`
	Target    string `json:"target_id,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// Drift is one way in which a resource is not as its node says.
type Drift struct {
	// Field is "" if Actual speaks of the whole resource.
	Field  string `json:"field"`
	Wanted string `json:"wanted"`
	Actual string `json:"actual"`
}

// InstanceUpdate changes an instance of an idle deployment.
type InstanceUpdate struct {
	// Version is the one that was read. If it is stale the update is refused.
	Version int `json:"version"`
	// Runtime, unless nil, replaces the runtime properties. One that is sent
	// back as it was shown keeps its secrets.
	Runtime value.Map `json:"runtime_properties"`
	State   string    `json:"state,omitempty"`
}

// Nodes lists nodes.
func (c *Client) Nodes(ctx context.Context, query url.Values) (*List[Node], error) {
	return get[List[Node]](ctx, c, "/nodes", query)
}

// NodeInstances lists node instances.
func (c *Client) NodeInstances(ctx context.Context, query url.Values) (*List[NodeInstance], error) {
	return get[List[NodeInstance]](ctx, c, "/node-instances", query)
}

// NodeInstance returns one node instance.
func (c *Client) NodeInstance(ctx context.Context, id string) (*NodeInstance, error) {
	return get[NodeInstance](ctx, c, route("node-instances", id), nil)
}

// UpdateNodeInstance changes an instance's state or runtime properties.
func (c *Client) UpdateNodeInstance(ctx context.Context, id string, update InstanceUpdate) (*NodeInstance, error) {
	return submit[NodeInstance](ctx, c, http.MethodPatch, route("node-instances", id), update)
}
