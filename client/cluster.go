package client

import "context"

// ClusterStatus is how the managers, their database and their bus stand.
type ClusterStatus struct {
	// Status is "OK" or "Fail", here and in each service.
	Status string `json:"status"`
	// Services has "manager", "db" and "broker".
	Services map[string]ClusterService `json:"services"`
}

// ClusterService is one part of a cluster.
type ClusterService struct {
	Status string `json:"status"`
	// External tells that it is within no manager.
	External bool `json:"is_external"`
	// Nodes has the managers that it is within, by name.
	Nodes map[string]ClusterNode `json:"nodes"`
}

// ClusterNode is a manager that runs now.
type ClusterNode struct {
	PrivateIP string `json:"private_ip"`
}

// ClusterStatus tells that of a lone manager too.
func (c *Client) ClusterStatus(ctx context.Context) (*ClusterStatus, error) {
	return get[ClusterStatus](ctx, c, "/cluster-status", nil)
}
