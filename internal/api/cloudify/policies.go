package cloudify

import (
	"context"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addPolicies(r *router, policies *manager.Policies) {
	routeList(r, auth.View, "/policies", func(ctx context.Context, c caller) ([]client.Policy, error) {
		found, err := policies.List(ctx, c.principal, c.query.Get("deployment_id"))
		return describeAll(found, describePolicy), err
	})
}

func describePolicy(p manager.Policy) client.Policy {
	return client.Policy{
		ID: p.Name, Group: p.Group, Deployment: p.Deployment, Type: p.Type, State: string(p.State), Reason: p.Reason,
		Instances: p.Instances, FiredAt: timeOf(p.FiredAt), LatestExecution: string(p.Latest),
	}
}
