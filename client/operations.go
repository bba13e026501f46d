package client

import (
	"context"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// TasksGraph is an execution's one graph. It has the execution's id, and the workflow's name.
type TasksGraph struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Execution string `json:"execution_id"`
	CreatedAt Time   `json:"created_at"`
}

// Operation is one of an execution's.
type Operation struct {
	// ID is the execution's, a dot, and the task_number of its events.
	ID        string `json:"id"`
	Execution string `json:"execution_id"`
	Graph     string `json:"graph_id"`
	// Name is as in a Step.
	Name string `json:"name"`
	// Type is always "operation".
	Type string `json:"type"`
	// State is "pending", "started", "rescheduled", "succeeded" or "failed".
	State string `json:"state"`
	// Instance is the source if Target is set.
	Instance  string `json:"node_instance_id"`
	Target    string `json:"target_id,omitempty"`
	Operation string `json:"operation"`
	// Message is that of its last event.
	Message   string `json:"message"`
	Retries   int    `json:"retries"`
	StartedAt Time   `json:"started_at"`
	EndedAt   Time   `json:"ended_at"`
	// Manager and Agent are always null. Cloudify's command line reads the keys.
	Manager *string `json:"manager_name"`
	Agent   *string `json:"agent_name"`
}

// Modification is a run of the workflow scale. It has its execution's id.
type Modification struct {
	ID         string `json:"id"`
	Execution  string `json:"execution_id"`
	Workflow   string `json:"workflow_id"`
	Deployment string `json:"deployment_id"`
	Blueprint  string `json:"blueprint_id"`
	// Status is "finished", "rolledback", or for any other "started".
	Status string `json:"status"`
	// Nodes has the delta under the name of the node or group.
	Nodes   value.Map `json:"modified_nodes"`
	EndedAt Time      `json:"ended_at"`
	Origin
	// Context and Instances are always null, and Availability is the Visibility. Cloudify's command line reads the keys.
	Context      *value.Map `json:"context"`
	Instances    *value.Map `json:"node_instances"`
	Availability string     `json:"resource_availability"`
}

// TasksGraphs lists the graph of the query's execution_id.
func (c *Client) TasksGraphs(ctx context.Context, query url.Values) (*List[TasksGraph], error) {
	return get[List[TasksGraph]](ctx, c, "/tasks_graphs", query)
}

// Operations lists those of the query's execution_id, in the order of its graph.
func (c *Client) Operations(ctx context.Context, query url.Values) (*List[Operation], error) {
	return get[List[Operation]](ctx, c, "/operations", query)
}

// Operation returns one operation.
func (c *Client) Operation(ctx context.Context, id string) (*Operation, error) {
	return get[Operation](ctx, c, route("operations", id), nil)
}

// Modifications lists modifications.
func (c *Client) Modifications(ctx context.Context, query url.Values) (*List[Modification], error) {
	return get[List[Modification]](ctx, c, "/deployment-modifications", query)
}

// Modification returns one modification.
func (c *Client) Modification(ctx context.Context, id string) (*Modification, error) {
	return get[Modification](ctx, c, route("deployment-modifications", id), nil)
}
