package manager

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// agents lists those of a deployment that exists, or with "" of all.
func (a *Access) agents(ctx context.Context, deployment string) ([]hub.Agent, error) {
	if deployment != "" {
		if _, err := a.deploymentRecord(ctx, deployment); err != nil {
			return nil, err
		}
	}
	agents, err := a.manager.config.Hub.Agents(ctx, a.tenant, deployment)
	if err != nil {
		return nil, err
	}
	return withoutPrivate(ctx, a, agents, func(agent hub.Agent) string { return agent.Deployment })
}

// Agents lists the agents of a deployment, or with "" all of them.
func (a *Access) Agents(ctx context.Context, deployment string) ([]client.Agent, error) {
	agents, err := a.agents(ctx, deployment)
	return mapSlice(agents, func(agent hub.Agent) client.Agent {
		return client.Agent{
			ID: agent.Name, Host: string(agent.Instance), Node: string(agent.Node), Deployment: agent.Deployment, Tenant: agent.Tenant,
			IP: agent.IP, InstallMethod: agent.Method, Version: agent.Version, State: string(agent.State),
			LastContact: client.Time{Time: agent.LastContact}, CreatedAt: client.Time{Time: agent.Created},
		}
	}), err
}

// Metrics lists what a deployment's agents have lately reported: those on the
// given hosts, or with none given all.
func (a *Access) Metrics(ctx context.Context, deployment string, hosts []string) (metrics []client.Metric, err error) {
	if deployment == "" {
		return nil, fault.New(fault.Invalid, "metrics are listed for one deployment: give its id")
	}
	agents, err := a.agents(ctx, deployment)
	for _, agent := range agents {
		if len(hosts) > 0 && !slices.Contains(hosts, string(agent.Instance)) {
			continue
		}
		for _, series := range a.manager.config.Hub.Metrics(agent.Host) {
			points := mapSlice(series.Points, func(p hub.Point) client.Point {
				return client.Point{Time: client.Time{Time: time.UnixMilli(p.UnixMilli)}, Value: p.Value}
			})
			metrics = append(metrics, client.Metric{
				ID: series.Name, Deployment: deployment, Host: string(agent.Instance), Node: string(series.Node), Instance: string(series.Instance),
				Point: points[len(points)-1], Points: points,
			})
		}
	}
	return metrics, err
}

// AgentScript issues a token for a host's agent, within the script that uses it.
func (a *Access) AgentScript(ctx context.Context, host string, of client.AgentHost) (client.AgentScript, error) {
	if err := a.checkVisible(ctx, of.Deployment); err != nil {
		return client.AgentScript{}, err
	}
	script, err := a.manager.config.Hub.Script(ctx, hub.Host{Tenant: a.tenant, Deployment: of.Deployment, Instance: plan.InstanceID(host)})
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.NotFound, "deployment %q has no host %q whose agent has been created", of.Deployment, host)
	}
	return client.AgentScript{Script: script}, err
}
