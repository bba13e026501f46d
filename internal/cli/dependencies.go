package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func dependenciesCommand(a *app) *cobra.Command {
	list := listing[client.Dependency]{
		noun: "dependencies", sortBy: "source_deployment_id", fetch: (*client.Client).Dependencies,
		filters: []filter{{"source_deployment_id", "of", ""}, {"target_deployment_id", "on", ""}},
		columns: "deployment needs reason",
		row:     func(d client.Dependency) []string { return []string{d.Consumer, d.Provider, d.Reason} },
	}
	var reason string
	claim := func(args []string) client.DependencyClaim {
		return client.DependencyClaim{Consumer: args[0], Provider: args[1], Reason: reason}
	}
	add := a.online("add ID NEEDED", "Keep a deployment from being uninstalled while another is there", cobra.ExactArgs(2),
		func(ctx context.Context, args []string) error {
			d, err := a.api.DeclareDependency(ctx, claim(args))
			if err != nil {
				return err
			}
			return conclude(a, d, "Deployment %s needs %s", d.Consumer, d.Provider)
		})
	remove := a.online("delete ID NEEDED", "Take a dependency back", cobra.ExactArgs(2),
		func(ctx context.Context, args []string) error {
			if err := a.api.WithdrawDependency(ctx, claim(args)); err != nil {
				return err
			}
			return conclude(a, claim(args), "Deployment %s no longer needs %s for the reason %q", args[0], args[1], reason)
		})
	for _, command := range []*cobra.Command{add, remove} {
		command.Flags().StringVar(&reason, "reason", "declared", "a `text` that tells it from others between the two")
	}
	return group("dependencies", "See and declare which deployments need which", list.command(a), add, remove)
}
