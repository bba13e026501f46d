package client

import (
	"context"
	"net/url"
)

// Policy is one policy of a group, as the manager that was asked sees it.
type Policy struct {
	ID         string `json:"id"`
	Group      string `json:"group"`
	Deployment string `json:"deployment_id"`
	Type       string `json:"type"`
	// State is "watching", "held" or "not evaluated".
	State string `json:"state"`
	// Reason explains the last two, or a trigger that was refused.
	Reason string `json:"reason"`
	// Instances counts those that have reported a metric that the policy reads.
	Instances       int    `json:"instances"`
	FiredAt         Time   `json:"fired_at"`
	LatestExecution string `json:"latest_execution"`
}

// Policies lists the policies of the query's deployment_id.
func (c *Client) Policies(ctx context.Context, query url.Values) (*List[Policy], error) {
	return get[List[Policy]](ctx, c, "/policies", query)
}
