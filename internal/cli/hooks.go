package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func hooksCommand(a *app) *cobra.Command {
	table := listing[client.Hook]{
		noun: "hooks", columns: "node_id hook reached_at",
		row: func(h client.Hook) []string { return []string{h.Node, h.Hook, h.ReachedAt.String()} },
	}
	runList := func(ctx context.Context, args []string) error {
		hooks, err := a.api.Hooks(ctx, args[0])
		if err != nil {
			return err
		}
		return table.print(a, hooks.Items, len(hooks.Items))
	}
	list := a.online("list ID", "List the hooks at which a deployment waits", oneArgument, runList)
	return group("hooks", "See where a template's hooks have paused a workflow, and let it go on",
		list, clearHooksCommand(a))
}

func clearHooksCommand(a *app) *cobra.Command {
	var chosen client.HookChoice
	var all bool
	run := func(ctx context.Context, args []string) error {
		if all == (len(args) > 1) {
			return usagef("give either a node or --all")
		} else if !all && args[1] == "" {
			return usagef("the node's name is empty")
		}
		chosen.Node = cmp.Or(args[1:]...)
		cleared, err := a.api.ClearHooks(ctx, args[0], chosen)
		if err != nil {
			return err
		}
		return conclude(a, cleared.Items, "Cleared %s", plural(len(cleared.Items), "hook"))
	}
	command := a.online("clear ID [NODE]", "Let a workflow go on past a hook", cobra.RangeArgs(1, 2), run)
	command.Flags().StringVar(&chosen.Hook, "hook", "", "only this `hook`, such as pre-update")
	command.Flags().BoolVar(&all, "all", false, "those of all nodes that wait now")
	return command
}
