package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

func sitesCommand(a *app) *cobra.Command {
	list := listing[client.Site]{
		noun: "sites", sortBy: "name", fetch: (*client.Client).Sites, columns: "name location visibility created_at",
		row: func(s client.Site) []string { return []string{s.Name, s.Location, s.Visibility, s.CreatedAt.String()} },
	}
	remove := func(c *client.Client, ctx context.Context, name string, _ bool) error { return c.DeleteSite(ctx, name) }
	var creation, change client.SiteChange
	update := putSiteCommand(a, "update NAME", "Change a site", "Changed", &change, (*client.Client).ChangeSite)
	update.Flags().StringVarP(&change.NewName, "new-name", "n", "", "its new `name`, which its deployments follow")
	return group("sites", "Name the places at which deployments are",
		putSiteCommand(a, "create NAME", "Make a site", "Created", &creation, (*client.Client).CreateSite), update,
		list.command(a), getter(a, "site", (*client.Client).Site), deleter(a, "site", "", remove))
}

func putSiteCommand(
	a *app, use, summary, done string, change *client.SiteChange,
	put func(*client.Client, context.Context, string, client.SiteChange) (*client.Site, error),
) *cobra.Command {
	var location string
	var command *cobra.Command
	command = a.online(use, summary, oneArgument, func(ctx context.Context, args []string) error {
		change.Location = ifGiven(command.Flags(), "location", location)
		site, err := put(a.api, ctx, args[0], *change)
		if err != nil {
			return err
		}
		return conclude(a, site, "%s site %s", done, site.Name)
	})
	command.Flags().StringVar(&location, "location", "", "where it is, as `LATITUDE,LONGITUDE`")
	registerVisibility(command, &change.Visibility)
	return command
}

func setSiteCommand(a *app) *cobra.Command {
	var placement client.SitePlacement
	run := func(ctx context.Context, args []string) error {
		d, err := a.api.SetSite(ctx, args[0], placement)
		if err != nil {
			return err
		} else if d.Site == nil {
			return conclude(a, d, "Deployment %s is at no site", d.ID)
		}
		return conclude(a, d, "Deployment %s is at site %s", d.ID, *d.Site)
	}
	command := a.online("set-site ID", "Put a deployment at a site, or at none", oneArgument, run)
	command.Flags().StringVarP(&placement.Site, "site-name", "s", "", "the site's `name`")
	command.Flags().BoolVarP((*bool)(&placement.Detach), "detach-site", "d", false, "put it at none")
	command.MarkFlagsOneRequired("site-name", "detach-site")
	return command
}
