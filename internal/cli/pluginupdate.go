package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func updatePluginsCommand(a *app) *cobra.Command {
	var request client.NewPluginUpdate
	var flags runFlags
	run := func(ctx context.Context, args []string) error {
		request.Patience = flags.patience()
		update, err := a.api.StartPluginUpdate(ctx, args[0], request)
		if err != nil {
			return err
		}
		if request.Preview {
			return conclude(a, update, "%s", describeMoves(update))
		}
		a.tell("%s", describeMoves(update))
		return followPluginUpdate(ctx, a, update, flags.followFlags)
	}
	command := a.online("update BLUEPRINT",
		"Move a blueprint and its deployments to the newest versions of plugins that it allows", oneArgument, run)
	flags.registerPatience(a, command)
	set := command.Flags()
	set.BoolVar((*bool)(&request.Preview), "preview", false, "print what would change, and change nothing")
	set.StringArrayVar(&request.Only, "plugin-name", nil, "move only this `package`")
	set.StringArrayVar(&request.ToMinor, "to-minor", nil, "keep this `package` at its major version")
	set.BoolVar((*bool)(&request.AllToMinor), "all-to-minor", false, "keep each package at its major version")
	set.StringArrayVar(&request.ToLatest, "to-latest", nil, "exempt this `package` from --all-to-minor")
	set.Bool("all-to-latest", true, "this is what happens without --all-to-minor")
	command.MarkFlagsMutuallyExclusive("all-to-minor", "all-to-latest")
	return command
}

func describeMoves(update *client.PluginUpdate) string {
	var lines []string
	for _, move := range update.Moves {
		subject := "Deployment " + move.Deployment
		if move.Deployment == "" {
			subject = "Blueprint " + update.Blueprint
		}
		lines = append(lines, fmt.Sprintf("%s: %s %s -> %s", subject, move.Package, cmp.Or(move.From, "(none)"), move.To))
	}
	for _, one := range update.Updates {
		if len(one.Graph.Changes) > 0 {
			lines = append(lines, describeUpdate(&one))
		}
		for _, warning := range one.Warnings {
			lines = append(lines, fmt.Sprintf("Deployment %s: %s", one.Deployment, warning))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "No plugin has a newer version that is allowed.")
}

// followPluginUpdate follows all the updates, as one that fails does not stop the others.
func followPluginUpdate(ctx context.Context, a *app, update *client.PluginUpdate, flags followFlags) error {
	for i, one := range update.Updates {
		ended, err := follow(ctx, a, &client.Execution{ID: one.Execution}, 0, flags)
		if ended == nil {
			return err
		}
		if update.Updates[i].State = "successful"; err != nil {
			a.warn("%v", err)
		}
	}
	outcome, err := a.api.PluginUpdate(ctx, update.ID)
	if err != nil {
		return err
	}
	if outcome.Error != "" {
		return fmt.Errorf("%s\nRepeat the command to try again, or go back with \"cfy-go deployments rollback\"",
			outcome.Error)
	}
	update.State = outcome.State
	return conclude(a, update, "The plugins of blueprint %s are up to date", update.Blueprint)
}
