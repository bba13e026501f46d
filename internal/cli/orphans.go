package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func orphansCommand(a *app) *cobra.Command {
	command := listOrphansCommand(a, "orphans")
	command.AddCommand(listOrphansCommand(a, "list"), deleteOrphansCommand(a))
	return command
}

func findOrphans(ctx context.Context, a *app) ([]client.Orphan, error) {
	page, err := a.api.Orphans(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range page.Metadata.Warnings {
		a.warn("%s", warning)
	}
	return page.Items, nil
}

func listOrphansCommand(a *app, name string) *cobra.Command {
	table := listing[client.Orphan]{
		noun: "orphans", columns: "kind id name place",
		row: func(o client.Orphan) []string { return []string{o.Kind, o.ID, o.Name, o.Place} },
	}
	run := func(ctx context.Context, _ []string) error {
		orphans, err := findOrphans(ctx, a)
		if err != nil {
			return err
		}
		return table.print(a, orphans, len(orphans))
	}
	return a.online(name, "List cloud resources that carry this manager's mark and belong to no instance",
		cobra.NoArgs, run)
}

func deleteOrphansCommand(a *app) *cobra.Command {
	var all bool
	run := func(ctx context.Context, ids []string) error {
		if all == (len(ids) > 0) {
			return usagef("give either ids or --all")
		}
		if all {
			orphans, err := findOrphans(ctx, a)
			if err != nil {
				return err
			}
			ids = a.withoutData(orphans)
		}
		deleted, err := a.api.DeleteOrphans(ctx, ids)
		if err != nil {
			return err
		}
		return conclude(a, deleted, "Deleted %s", plural(len(deleted), "orphan"))
	}
	command := a.online("delete ID...", "Delete orphans", cobra.ArbitraryArgs, run)
	command.Flags().BoolVar(&all, "all", false, "every one but those that can hold data, and what they use")
	return command
}

// withoutData returns the ids of the orphans that can go with no loss, and names
// the others. They may have been left on purpose, and nothing records that.
func (c *console) withoutData(orphans []client.Orphan) (ids []string) {
	users := map[string]client.Orphan{}
	for _, orphan := range orphans {
		if orphan.Data != "" {
			for _, id := range orphan.Uses {
				users[id] = orphan
			}
		}
	}
	for _, orphan := range orphans {
		switch user, used := users[orphan.ID]; {
		case orphan.Data != "":
			c.tell("Left %s: deleting it destroys %s", describeOrphan(orphan), orphan.Data)
		case used:
			c.tell("Left %s: %s uses it", describeOrphan(orphan), describeOrphan(user))
		default:
			ids = append(ids, orphan.ID)
		}
	}
	if len(ids) < len(orphans) {
		c.tell("What can hold data is deleted only by its id: \"cfy-go orphans delete ID...\"")
	}
	return ids
}

func describeOrphan(o client.Orphan) string {
	if o.Name == "" {
		return o.Kind + " " + o.ID
	}
	return o.Kind + " " + o.ID + " (" + o.Name + ")"
}
