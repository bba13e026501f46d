package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func (s *server) addAgents() {
	routeList(s, auth.View, "/agents", func(ctx context.Context, c caller) ([]client.Agent, error) {
		// Cloudify's filters for agents are not named after their fields.
		for filter, field := range map[string]string{
			"deployment_id": "deployment", "node_ids": "node", "node_instance_ids": "host_id", "install_methods": "install_method",
		} {
			if values, given := c.query[filter]; given {
				c.query[field] = values
				delete(c.query, filter)
			}
		}
		if len(c.query["deployment"]) == 1 {
			return c.Agents(ctx, c.query.Get("deployment"))
		}
		return c.Agents(ctx, "")
	})
	routeList(s, auth.View, "/agent-metrics", func(ctx context.Context, c caller) ([]client.Metric, error) {
		return c.Metrics(ctx, c.query.Get("deployment_id"), c.query["host_id"])
	})
	routeChange(s, auth.Operate, "POST /agents/{id}/script", http.StatusOK, (*manager.Access).AgentScript)
}
