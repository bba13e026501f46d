package client

import (
	"context"
	"net/http"
	"net/url"
)

// Agent is the agent of one host.
type Agent struct {
	// ID is the agent's name, which by default is its host's id.
	ID            string `json:"id"`
	Host          string `json:"host_id"`
	Node          string `json:"node"`
	Deployment    string `json:"deployment"`
	IP            string `json:"ip"`
	InstallMethod string `json:"install_method"`
	Version       string `json:"version"`
	State         string `json:"state"`
	LastContact   Time   `json:"last_contact"`
	CreatedAt     Time   `json:"created_at"`
	Tenant        string `json:"tenant_name"`
	// System is always null. Cloudify's client asks for the key before 7.0.
	System *string `json:"system"`
}

// Metric is a series that an agent reports for an instance on its host.
type Metric struct {
	// ID is the metric's name, such as cpu.total.user.
	ID         string `json:"id"`
	Deployment string `json:"deployment_id"`
	Host       string `json:"host_id"`
	Node       string `json:"node_id"`
	Instance   string `json:"node_instance_id"`
	// Point is the last of Points.
	Point
	Points []Point `json:"points"`
}

// Point is one value of a metric.
type Point struct {
	Time  Time    `json:"time"`
	Value float64 `json:"value"`
}

// AgentScript installs a host's agent. It holds a token that works once.
type AgentScript struct {
	Script string `json:"script"`
}

// AgentHost names the deployment of the host in a request's path.
type AgentHost struct {
	Deployment string `json:"deployment_id"`
}

// Agents lists agents. The query may have deployment_id too.
func (c *Client) Agents(ctx context.Context, query url.Values) (*List[Agent], error) {
	return get[List[Agent]](ctx, c, "/agents", query)
}

// Metrics lists the recent metrics of the query's deployment_id.
func (c *Client) Metrics(ctx context.Context, query url.Values) (*List[Metric], error) {
	return get[List[Metric]](ctx, c, "/agent-metrics", query)
}

// AgentScript returns the script that installs a host's agent.
func (c *Client) AgentScript(ctx context.Context, deployment, host string) (*AgentScript, error) {
	return submit[AgentScript](ctx, c, http.MethodPost, route("agents", host, "script"), AgentHost{deployment})
}
