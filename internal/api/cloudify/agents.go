package cloudify

import (
	"context"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// agentFilters has the field for each of Cloudify's filters, which are not named after them.
var agentFilters = map[string]string{
	"deployment_id":     "deployment",
	"node_ids":          "node",
	"node_instance_ids": "host_id",
	"install_methods":   "install_method",
}

func addAgents(r *router, agents *manager.Agents) {
	routeList(r, auth.View, "/agents", func(ctx context.Context, c caller) ([]client.Agent, error) {
		rename(c.query, agentFilters)
		found, err := agents.List(ctx, c.principal, sole(c.query["deployment"]))
		return describeAll(found, describeAgent), err
	})
	routeList(r, auth.View, "/agent-metrics", func(ctx context.Context, c caller) ([]client.Metric, error) {
		found, err := agents.Metrics(ctx, c.principal, c.query.Get("deployment_id"), c.query["host_id"])
		return describeAll(found, describeMetric), err
	})
	route(r, auth.Operate, "POST /agents/{id}/script", http.StatusOK,
		func(ctx context.Context, c caller, in *withBody[client.AgentHost]) (client.AgentScript, error) {
			script, err := agents.Script(ctx, c.principal, in.Body.Deployment, plan.InstanceID(in.ID))
			return client.AgentScript{Script: script}, err
		})
}

func describeAgent(a hub.Agent) client.Agent {
	return client.Agent{
		ID: a.Name, Host: string(a.Instance), Node: string(a.Node), Deployment: a.Deployment, Tenant: a.Tenant,
		IP: a.IP, InstallMethod: a.Method, Version: a.Version, State: string(a.State),
		LastContact: timeOf(a.LastContact), CreatedAt: timeOf(a.Created),
	}
}

func describeMetric(m manager.Metric) client.Metric {
	points := describeAll(m.Points, func(p hub.Point) client.Point {
		return client.Point{Time: timeOf(time.UnixMilli(p.UnixMilli)), Value: p.Value}
	})
	return client.Metric{
		ID: m.Name, Deployment: m.Host.Deployment, Host: string(m.Host.Instance),
		Node: string(m.Node), Instance: string(m.Instance), Point: points[len(points)-1], Points: points,
	}
}
