package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addDependencies(r *router, dependencies *manager.Dependencies) {
	const path = "/deployments/inter-deployment-dependencies"
	routeList(r, auth.View, path, func(ctx context.Context, c caller) ([]client.Dependency, error) {
		all, err := dependencies.List(ctx, c.principal,
			sole(c.query["source_deployment_id"]), sole(c.query["target_deployment_id"]))
		return describeAll(all, describeDependency), err
	})
	route(r, auth.Operate, "PUT "+path, http.StatusOK,
		func(ctx context.Context, c caller, in *bodyOnly[client.DependencyClaim]) (client.Dependency, error) {
			d, err := dependencies.Declare(ctx, c.principal, dependencyOf(c, in.Body))
			return describeDependency(d), err
		})
	routeEmpty(r, auth.Operate, "DELETE "+path,
		func(ctx context.Context, c caller, in *bodyOnly[client.DependencyClaim]) error {
			return dependencies.Withdraw(ctx, c.principal, dependencyOf(c, in.Body))
		})
	// Only the named dependency goes, whoever is being deleted.
	passOver[client.DependencyClaim](r, idle{"is_component_deletion": whatever})
}

func dependencyOf(c caller, d client.DependencyClaim) manager.Dependency {
	c.note("%s on %s", d.Consumer, d.Provider)
	return manager.Dependency{Consumer: d.Consumer, Provider: d.Provider, Reason: d.Reason}
}

func describeDependency(d manager.Dependency) client.Dependency {
	return client.Dependency{
		ID: d.Consumer + ":" + d.Provider + ":" + d.Reason, Consumer: d.Consumer, Provider: d.Provider, Reason: d.Reason,
		Origin: describeOrigin(d.Origin),
	}
}
