package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func (a *app) orphans() *cobra.Command {
	command := a.listOrphans("orphans")
	command.AddCommand(a.listOrphans("list"), a.deleteOrphans())
	return command
}

func (a *app) listOrphans(name string) *cobra.Command {
	table := listing[client.Orphan]{
		noun: "orphans", columns: "kind id name place",
		row: func(o client.Orphan) []string { return []string{o.Kind, o.ID, o.Name, o.Place} },
	}
	return a.online(name, "List cloud resources that carry this manager's mark and belong to no instance", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		page, err := a.api.Orphans(ctx)
		if err != nil {
			return err
		}
		return table.print(a, page.Items, len(page.Items))
	})
}

func (a *app) deleteOrphans() *cobra.Command {
	var all bool
	command := a.online("delete ID...", "Delete orphans", cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		if all == (len(ids) > 0) {
			return usagef("give either ids or --all")
		}
		if all {
			page, err := a.api.Orphans(ctx)
			if err != nil {
				return err
			}
			for _, orphan := range page.Items {
				ids = append(ids, orphan.ID)
			}
		}
		deleted, err := a.api.DeleteOrphans(ctx, ids)
		if err != nil {
			return err
		}
		return conclude(a, deleted, "Deleted %s", plural(len(deleted), "orphan"))
	})
	command.Flags().BoolVar(&all, "all", false, "every one, those that were retained on purpose too")
	return command
}
