package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/workflow/planner"
)

func exportCommand(a *app) *cobra.Command {
	run := func(ctx context.Context, args []string) error {
		exported, err := a.api.ExportDeployment(ctx, args[0])
		if err != nil {
			return err
		}
		return printJSON(a, exported)
	}
	return a.online("export ID", "Print a template's deployment as Heat's adopt takes it, secrets included",
		oneArgument, run)
}

func abandonCommand(a *app) *cobra.Command {
	r := &removal{app: a, workflow: planner.Abandon, builtIn: true}
	run := func(ctx context.Context, args []string) error {
		if err := r.remove(ctx, args); err != nil {
			return err
		}
		return conclude(a, map[string]string{"deployment_id": args[0]}, "Abandoned deployment %s", args[0])
	}
	command := a.online("abandon ID", "Delete a deployment, and leave its resources without our marks",
		oneArgument, run)
	r.run.registerPatience(a, command)
	return command
}
