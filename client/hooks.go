package client

import (
	"context"
	"net/http"
)

// Hook is a point at which an execution has paused for an instance, such as "pre-update".
type Hook struct {
	Deployment string `json:"deployment_id"`
	Execution  string `json:"execution_id"`
	Node       string `json:"node_id"`
	Instance   string `json:"node_instance_id"`
	Hook       string `json:"hook"`
	ReachedAt  Time   `json:"reached_at"`
}

// HookChoice selects hooks. What is empty selects any.
type HookChoice struct {
	Node string `json:"node_id,omitempty"`
	Hook string `json:"hook,omitempty"`
}

// Hooks is some of one deployment's.
type Hooks struct {
	Items []Hook `json:"items"`
}

// Hooks lists those at which a deployment's latest execution waits.
func (c *Client) Hooks(ctx context.Context, deployment string) (*Hooks, error) {
	return get[Hooks](ctx, c, route("deployments", deployment, "hooks"), nil)
}

// ClearHooks lets the execution go on past the chosen ones, and returns them.
func (c *Client) ClearHooks(ctx context.Context, deployment string, chosen HookChoice) (*Hooks, error) {
	return submit[Hooks](ctx, c, http.MethodPost, route("deployments", deployment, "hooks", "clear"), chosen)
}
