package manager

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// Agents shows the agents on the hosts of deployments.
type Agents struct {
	records
	hub *hub.Hub
}

// Metric is a series that the agent of a host reports.
type Metric struct {
	Host hub.Host
	hub.Series
}

// List lists the agents of a deployment that exists, or with "" of all.
func (s *Agents) List(ctx context.Context, who auth.Principal, deployment string) ([]hub.Agent, error) {
	if deployment != "" {
		if _, err := s.deploymentRecord(ctx, who, deployment); err != nil {
			return nil, err
		}
	}
	agents, err := s.hub.Agents(ctx, who.Tenant, deployment)
	if err != nil {
		return nil, err
	}
	return withoutPrivate(ctx, s.store, who, agents, func(agent hub.Agent) string { return agent.Deployment })
}

// Metrics lists what a deployment's agents have lately reported: those on the
// given hosts, or with none given all.
func (s *Agents) Metrics(
	ctx context.Context, who auth.Principal, deployment string, hosts []string,
) (metrics []Metric, err error) {
	if deployment == "" {
		return nil, fault.New(fault.Invalid, "metrics are listed for one deployment: give its id")
	}
	agents, err := s.List(ctx, who, deployment)
	for _, agent := range agents {
		if len(hosts) > 0 && !slices.Contains(hosts, string(agent.Instance)) {
			continue
		}
		for _, series := range s.hub.Metrics(agent.Host) {
			metrics = append(metrics, Metric{agent.Host, series})
		}
	}
	return metrics, err
}

// Script issues a token for a host's agent, within the script that uses it.
func (s *Agents) Script(
	ctx context.Context, who auth.Principal, deployment string, host plan.InstanceID,
) (string, error) {
	if err := who.Require(auth.Operate); err != nil {
		return "", err
	}
	if err := s.checkVisible(ctx, who, deployment); err != nil {
		return "", err
	}
	script, err := s.hub.Script(ctx, hub.Host{Tenant: who.Tenant, Deployment: deployment, Instance: host})
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.NotFound, "deployment %q has no host %q whose agent has been created", deployment, host)
	}
	return script, err
}
