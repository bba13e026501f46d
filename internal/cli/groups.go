package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
)

func deploymentGroupsCommand(a *app) *cobra.Command {
	list := listing[client.DeploymentGroup]{
		noun: "groups", sortBy: "id", fetch: (*client.Client).DeploymentGroups,
		columns: "id deployments requires_attention default_blueprint_id description",
		row: func(g client.DeploymentGroup) []string {
			return []string{
				g.ID, fmt.Sprint(len(g.Members)), fmt.Sprint(g.Statuses["requires_attention"]), g.Blueprint,
				clip(g.Description, 50),
			}
		},
	}
	update := startRolloutCommand(a)
	update.Use, update.Short = "update-deployments GROUP", "The same as \"rollouts start\""
	return group("groups", "Gather deployments that are changed together",
		putGroupCommand(a, true), putGroupCommand(a, false), extendGroupCommand(a), shrinkGroupCommand(a), update,
		list.command(a), getter(a, "group", (*client.Client).DeploymentGroup), deleteGroupCommand(a),
		groupLabelsCommand(a))
}

func groupLabelsCommand(a *app) *cobra.Command {
	change := func(
		c *client.Client, ctx context.Context, id string, d client.DetailsChange,
	) (*client.DeploymentGroup, error) {
		return c.PutDeploymentGroup(ctx, id, client.GroupSettings{Labels: d.Labels})
	}
	command := labelsCommand(a, "group", (*client.Client).DeploymentGroup, change,
		func(g *client.DeploymentGroup) []client.Label { return g.Labels })
	keys, _, _ := command.Find([]string{"keys"}) // it is there
	command.RemoveCommand(keys)                  // a group's labels are listed with those of its members
	return command
}

func putGroupCommand(a *app, creates bool) *cobra.Command {
	var settings client.GroupSettings
	var arguments, labels []string
	var description string
	var command *cobra.Command
	run := func(ctx context.Context, args []string) error {
		inputs, badInputs := dsl.ParseArguments(arguments)
		given, badLabels := readLabels(labels)
		existing, err := a.api.DeploymentGroup(ctx, args[0])
		if creates && existing != nil {
			err = fmt.Errorf("group %q exists already: change it with \"cfy-go deployments groups update\"", args[0])
		} else if creates && client.NotFound.Is(err) {
			err = nil
		}
		if err := cmp.Or(badInputs, badLabels, err); err != nil {
			return err
		}
		if command.Flags().Changed("labels") {
			settings.Labels = []map[string]string{}
		}
		for _, label := range given {
			settings.Labels = append(settings.Labels, map[string]string{label.Key: label.Value})
		}
		settings.Inputs, settings.TextInputs = inputs.Values, inputs.Text
		settings.Description = ifGiven(command.Flags(), "description", description)
		g, err := a.api.PutDeploymentGroup(ctx, args[0], settings)
		return concludeGroup(a, g, err)
	}
	if creates {
		command = a.online("create GROUP", "Make a group with no members", oneArgument, run)
	} else {
		command = a.online("update GROUP", "Change a group's own settings", oneArgument, run)
		command.Flags().BoolVar((*bool)(&settings.ClearInputs), "clear-inputs", false, "drop its default inputs")
	}
	flags := command.Flags()
	flags.StringVarP(&settings.Blueprint, "default-blueprint", "b", "", "the `blueprint` of the members made for it")
	flags.StringArrayVarP(&arguments, "inputs", "i", nil, "all their inputs, as `K=V`, JSON or a YAML file")
	flags.StringVar(&description, "description", "", "a `text` for people")
	flags.StringSliceVar(&labels, "labels", nil, "all its labels, which each member gets too, as `KEY:VALUE`,...")
	flags.StringVarP(&settings.Visibility, "visibility", "l", "", "who sees it: private or tenant (the default)")
	return command
}

func concludeGroup(a *app, g *client.DeploymentGroup, err error) error {
	if err != nil {
		return err
	}
	return conclude(a, g, "Group %s has %s", g.ID, plural(len(g.Members), "deployment"))
}

// selectionFlags name the deployments that any of them finds.
type selectionFlags struct {
	client.Selection
	rules ruleFlags
}

func (f *selectionFlags) register(command *cobra.Command, others ...string) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.IDs, "deployment-id", "d", nil, "the deployment with this `id`")
	flags.StringVar(&f.Filter, "filter-id", "", "those that the stored filter with this `id` keeps")
	flags.StringVar(&f.Group, "from-group", "", "the members of this `group`")
	f.rules.register(command)
	command.MarkFlagsOneRequired(
		append(others, "deployment-id", "filter-id", "from-group", "labels-rule", "attrs-rule")...)
}

func extendGroupCommand(a *app) *cobra.Command {
	var flags selectionFlags
	var count int
	var made client.NewMember
	run := func(ctx context.Context, args []string) (err error) {
		if flags.Rules, err = flags.rules.read(); err != nil {
			return err
		} else if count < 0 || count > client.MaxNewMembers {
			return usagef("--count must be from 1 to %d", client.MaxNewMembers)
		} else if count == 0 && made.ID+made.Site != "" {
			return usagef("--id-template and --site-name go only with --count")
		}
		joining := client.Joining{Selection: flags.Selection, New: slices.Repeat([]client.NewMember{made}, count)}
		g, err := a.api.ChangeMembers(ctx, args[0], client.MemberChange{Add: joining})
		return concludeGroup(a, g, err)
	}
	command := a.online("extend GROUP", "Add deployments to a group, or make new ones for it", oneArgument, run)
	command.Flags().IntVar(&count, "count", 0, "make this `number` of new deployments of the group's blueprint")
	command.Flags().StringVar(&made.ID, "id-template", "",
		"their `ids`, with {count} or {uuid} in it (default: the blueprint's, or {group_id}-{uuid})")
	command.Flags().StringVarP(&made.Site, "site-name", "s", "", "their `site`")
	flags.register(command, "count")
	return command
}

func shrinkGroupCommand(a *app) *cobra.Command {
	var flags selectionFlags
	run := func(ctx context.Context, args []string) (err error) {
		if flags.Rules, err = flags.rules.read(); err != nil {
			return err
		}
		g, err := a.api.ChangeMembers(ctx, args[0], client.MemberChange{Remove: flags.Selection})
		return concludeGroup(a, g, err)
	}
	command := a.online("shrink GROUP", "Take deployments out of a group, and leave them as they are", oneArgument, run)
	flags.register(command)
	return command
}

func deleteGroupCommand(a *app) *cobra.Command {
	var members bool
	command := deleter(a, "group", "with deployments that are installed, and leave their resources",
		func(c *client.Client, ctx context.Context, id string, force bool) error {
			return c.DeleteDeploymentGroup(ctx, id, client.GroupDeletion{Members: members, Force: force})
		})
	command.Flags().BoolVar(&members, "delete-deployments", false, "delete its deployments too")
	return command
}
